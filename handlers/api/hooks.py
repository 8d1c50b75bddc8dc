"""What other services post to Pulse."""

import hashlib
import hmac
from contextlib import suppress
from urllib.parse import parse_qs

from aiohttp import web
from pydantic import BaseModel, ValidationError, field_validator
from sqlmodel import Session

from bot.execution.connectors import github
from bot.spec.times import YEARS
from bot.workflows.queries import by_id, by_slug, spec_of
from handlers.api import rate_limits
from handlers.api.calls import Unauthenticated
from jobs.commands.environment import with_secrets
from jobs.services import Services
from pulse.errors import NotFound, Refusal


class RunEvent(BaseModel):
    workflow_run: github.GitHubRun
    repository: github.Repository

    @field_validator("workflow_run")
    @classmethod
    def _times_are_in_range(cls, run: github.GitHubRun) -> github.GitHubRun:
        if any(at.year not in YEARS for at in (run.created_at, run.started_at, run.updated_at)):
            raise ValueError("a time is out of range.")
        return run


def routes(services: Services) -> list[web.RouteDef]:
    async def from_github(request: web.Request) -> web.Response:
        workflow_id, secret = await services.database.read(_hooked, request.match_info["slug"])
        body = await request.read()
        _verify(secret, body, request.headers.get("X-Hub-Signature-256", ""))
        if request.headers.get("X-GitHub-Event") != "workflow_run":
            return web.json_response({"result": "The signature is right. Only workflow runs are recorded."})
        await rate_limits.count_request(services, workflow_id)
        event = _event(body, request.content_type)
        async with rate_limits.turn_at_the_database(services, workflow_id):
            heard = await services.database.write(_hear, workflow_id, event)
        ignored = "Ignored: workflow.yml does not watch this repository, file or branch."
        return web.json_response({"result": "Recorded." if heard else ignored})

    return [web.post("/hooks/github/{slug}", from_github)]


def _hooked(tx: Session, slug: str) -> tuple[int, str]:
    """One refusal for every cause, so that it does not tell which goals there are."""
    workflow = by_slug(tx, slug)
    if workflow and not workflow.archived_at and (watch := spec_of(workflow).github) and watch.hook_secret:
        with suppress(Refusal):
            return workflow.id, with_secrets(watch.hook_secret)
    mend = "give the goal’s workflow.yml a github.hook_secret, and set that secret on the server"
    raise NotFound(f"Pulse has no GitHub hook here; {mend}.")


def _hear(tx: Session, workflow_id: int, event: RunEvent) -> bool:
    return github.hear(tx, by_id(tx, workflow_id), event.repository.full_name, event.workflow_run)


def _verify(secret: str, body: bytes, signature: str) -> None:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    if not (signature.isascii() and hmac.compare_digest(expected, signature)):
        raise Unauthenticated("The signature is missing or wrong; give GitHub’s hook the goal’s hook_secret.")


def _event(body: bytes, content_type: str) -> RunEvent:
    try:
        if content_type == "application/x-www-form-urlencoded":
            return RunEvent.model_validate_json(parse_qs(body.decode())["payload"][0])
        return RunEvent.model_validate_json(body)
    except (ValidationError, UnicodeDecodeError, KeyError):
        raise Refusal("The body is not a workflow_run event; send it as GitHub does.") from None
