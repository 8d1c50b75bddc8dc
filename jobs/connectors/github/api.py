"""GitHub's API: dispatching a workflow, and polling for its runs."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, ValidationError
from yarl import URL

from bot.lib import clock, phrases
from bot.runs import polls
from bot.runs.step_orders import StepOrder
from bot.spec.github import GitHubSpec
from jobs.commands.environment import with_secrets
from jobs.connectors import http
from jobs.connectors.github.runs import CLOCKS_DIFFER_BY, GitHubRun, RunId, take_pages
from jobs.services import Services
from pulse.errors import Refusal
from pulse.masking import mask
from storage.tables.connectors import Poll

A_PAGE = 50
MOST_PAGES = 20
# GitHub's limits are for an hour at most.
LONGEST_LIMIT_SECONDS = 3_600


class _Page(BaseModel):
    workflow_runs: list[GitHubRun]


class _Said(BaseModel):
    message: str = ""
    workflow_run_id: RunId | None = None


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def said(self) -> _Said:
        with suppress(ValidationError):
            return _Said.model_validate_json(self.body)
        return _Said()

    @property
    def is_limited(self) -> bool:
        spent = self.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in self.headers
        return self.status == 429 or (self.status == 403 and (spent or "rate limit" in self.said.message))

    @property
    def pause_until(self) -> datetime | None:
        """When the rate limit lets calls go on. A good reply has this too, if it used the last call."""
        retry_after, reset = self.headers.get("retry-after", ""), self.headers.get("x-ratelimit-reset", "")
        if retry_after.isdecimal():
            seconds = int(retry_after)
        elif self.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            seconds = int(reset) - int(clock.now().timestamp())
        elif self.is_limited:
            seconds = 0
        else:
            return None
        return clock.now() + timedelta(seconds=min(max(seconds, 60), LONGEST_LIMIT_SECONDS))


@dataclass(frozen=True)
class _File:
    """One workflow file, as one token sees it."""

    api_url: str
    repo: str
    name: str
    token: str

    async def call(self, path: str, *, body: Any = None, etag: str | None = None, **query: int) -> _Reply:
        url = URL(self.api_url) / "repos" / self.repo / "actions/workflows" / self.name / path
        headers = {
            "Authorization": f"Bearer {with_secrets(self.token).strip()}",
            "Accept": "application/vnd.github+json",
        } | ({"If-None-Match": etag} if etag else {})
        method, sent = ("POST", json.dumps(body)) if body else ("GET", None)
        async with http.request(method, url.with_query(query), headers, sent) as reply:
            if reply.status >= 500:
                raise http.NoReply(http.answered(reply.status), maybe_arrived=True)
            return _Reply(reply.status, reply.headers, await reply.read())

    def refusal(self, reply: _Reply, access: str) -> Refusal:
        if reply.is_limited:
            return Refusal(f"The token in {self.token} has used up its rate limit; try again later.")
        said = phrases.one_line(mask(reply.said.message, [with_secrets(self.token).strip()]))
        sentences = {
            301: f"{self.repo} has moved; put its new name in workflow.yml.",
            401: f"GitHub refuses the token in {self.token}; put a new one in the server’s .env.",
            403: f"The token in {self.token} lacks access; let it {access} Actions in {self.repo}.",
            404: f"GitHub shows the token in {self.token} no {self.name} in {self.repo}; check all three.",
        }
        status = 301 if 300 <= reply.status < 400 else reply.status
        return Refusal(sentences.get(status, f"GitHub refused it ({said or reply.status})."))


async def dispatch(services: Services, _: StepOrder, step: GitHubSpec) -> int | None:
    """Starts a workflow, and gives the run's id. An older GitHub does not say it."""
    token = step.token or step.usual_token
    file = _File(services.settings.pulse_github_api_url, step.repo, step.workflow, token)
    body = {"ref": step.ref, "inputs": step.inputs}
    reply = await file.call("dispatches", body=body | {"return_run_details": True})
    # An older server refuses the whole request for that field, and so has started nothing.
    if reply.status == HTTPStatus.UNPROCESSABLE_ENTITY and b"return_run_details" in reply.body:
        reply = await file.call("dispatches", body=body)
    if not http.is_success(reply.status):
        raise file.refusal(reply, "write")
    return reply.said.workflow_run_id


async def poll(services: Services, due: Poll) -> None:
    """Reads a workflow file's runs, newest first, back to those that are known."""
    write = services.database.write
    file = _File(services.settings.pulse_github_api_url, due.repo, due.file, due.token)
    pages: list[list[GitHubRun]] = []
    etag = None
    for number in range(1, MOST_PAGES + 1):
        reply = await file.call("runs", etag=None if pages else due.etag, per_page=A_PAGE, page=number)
        if until := reply.pause_until:
            await write(polls.limited, due.token, until)
        if reply.is_limited:
            raise http.NoReply(f"the token in {due.token} has been over its rate limit")
        if reply.status == HTTPStatus.NOT_MODIFIED:
            return await write(polls.succeeded, due.id)
        if not http.is_success(reply.status):
            raise file.refusal(reply, "read")
        runs = _Page.model_validate_json(reply.body).workflow_runs
        etag = etag if pages else reply.headers.get("etag")
        pages.append(runs)
        if len(runs) < A_PAGE or runs[-1].created_at < due.known_until - CLOCKS_DIFFER_BY:
            break
    return await write(take_pages, due.id, pages, etag)
