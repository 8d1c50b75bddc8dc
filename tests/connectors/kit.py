"""Other services on loopback: one that takes webhooks, and GitHub's API as its documentation has it."""

import asyncio
import hashlib
import hmac
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.work.kit import PATIENCE

DROP = "drop"
HOOK_SECRET = "It's a Secret to Everybody"
REPO = "acme/letter"


@dataclass
class Received:
    path: str
    headers: Any
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


class FarSide:
    """`replies` are used up in order: a status, DROP, or an async function that gives one. Then `usual`."""

    def __init__(self):
        self.received, self.replies, self.usual = [], [], 200
        self._arrived = asyncio.Event()
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        self.server = TestServer(app)

    async def start(self):
        await self.server.start_server(access_log=None)
        self.url = f"http://127.0.0.1:{self.server.port}"

    async def called(self):
        await asyncio.wait_for(self._arrived.wait(), PATIENCE)

    async def _handle(self, request):
        received = Received(request.raw_path, request.headers, await request.read())
        self.received.append(received)
        self._arrived.set()
        return await self._answer(request, received)

    async def _answer(self, request, received):
        reply = self.replies.pop(0) if self.replies else self.usual
        reply = await reply(received) if callable(reply) else reply
        if reply == DROP:
            request.transport.abort()
            return web.Response()
        if isinstance(reply, web.Response):
            return reply
        return web.Response(status=reply, text=received.path, headers={"Location": f"{self.url}/elsewhere"})


class GitHub(FarSide):
    """`replies` decide what a dispatch gets once its run is made. `trouble` is the reply to everything."""

    def __init__(self):
        super().__init__()
        self.runs, self.token, self.trouble, self.old_server = [], "a-good-token", None, False
        self.listings = []

    def add(self, file="nightly.yml", conclusion=None, **more):
        now = stamp()
        run = {
            "id": 30_000_000_000 + len(self.runs),
            "run_attempt": 1,
            "name": "",
            "path": f".github/workflows/{file}",
            "event": "schedule",
            "head_branch": "main",
            "head_repository": {"full_name": REPO},
            "html_url": f"https://github.example/{REPO}/actions/runs/{len(self.runs)}",
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
        }
        self.runs.append(run | {"created_at": now, "run_started_at": now, "updated_at": now} | more)
        return self.runs[-1]

    def end(self, run, conclusion="success"):
        run.update(status="completed", conclusion=conclusion, updated_at=stamp())

    async def _answer(self, request, received):
        if self.trouble:
            return web.json_response({"message": "No."}, **self.trouble)
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return web.json_response({"message": "Bad credentials"}, status=401)
        file, what = request.path.removeprefix(f"/repos/{REPO}/actions/workflows/").split("/")
        if what == "runs":
            return self._list(request, file)
        if self.old_server and "return_run_details" in received.body:
            return web.json_response({"message": '"return_run_details" is not a permitted key.'}, status=422)
        run = self.add(file, event="workflow_dispatch", head_branch=received.body["ref"])
        if self.replies:
            return await super()._answer(request, received)
        return (
            web.Response(status=204) if self.old_server else web.json_response({"workflow_run_id": run["id"]})
        )

    def _list(self, request, file):
        size, page = int(request.query["per_page"]), int(request.query["page"])
        runs = [run for run in reversed(self.runs) if run["path"].endswith(f"/{file}")]
        body = json.dumps({"total_count": len(runs), "workflow_runs": runs[size * (page - 1) : size * page]})
        etag = f'W/"{hashlib.sha256(body.encode()).hexdigest()}"'
        self.listings.append(304 if request.headers.get("If-None-Match") == etag else 200)
        if self.listings[-1] == 304:
            return web.Response(status=304)
        return web.json_response(text=body, headers={"ETag": etag})


def stamp(moment=None):
    return (moment or datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%SZ")


def event_of(run):
    return {"workflow_run": run, "repository": {"full_name": REPO}}


async def hook(world, payload, *, event="workflow_run", secret=HOOK_SECRET, slug="substack", **headers):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    usual = {"X-GitHub-Event": event, "X-Hub-Signature-256": signature, "Content-Type": "application/json"}
    async with world.http.post(f"/hooks/github/{slug}", data=body, headers=usual | headers) as reply:
        return reply.status


async def report(world, start, status="succeeded", *, path="/v1/runs", body=None, **more):
    """As the far side does it, with nothing but what the start carried."""
    sent = start.body
    body = body or {"id": sent["run"], "status": status} | more
    assert sent["pulse_url"] == world.url
    async with world.http.post(
        path, json=body, headers={"Authorization": f"Bearer {sent['token']}"}
    ) as reply:
        return reply.status


async def runs_of(letter):
    await letter.world.settle()
    return (await letter.get("/v1/runs?limit=1000"))["runs"]


async def statuses(letter):
    return [run["status"] for run in await runs_of(letter)]


async def told(world):
    await world.settle()
    return "\n".join(each.shown for each in world.news())


async def signing_secret(world):
    shown = (await world.command("connect substack")).shown
    return next(word for word in shown.split() if word.startswith("whsec_"))


def stored_bytes(world):
    files = b"".join(file.read_bytes() for file in (world.home / "store").glob("pulse.db*"))
    return files + world.stored().encode()
