"""Serves the page: its files, a socket of snapshots, and one address for what a person does."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from pydantic import ValidationError

from sandbox.errors import Impossible, NotAcknowledged, SlackError
from sandbox.page.gestures import GESTURES
from sandbox.page.guide import Guide
from sandbox.page.snapshot import snapshot, viewer
from sandbox.people import People

STATIC = Path(__file__).parent / "static"
CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
# A burst of changes makes one snapshot.
SECONDS_BETWEEN_SNAPSHOTS = 0.03


@dataclass
class Page:
    people: People
    guide: Guide

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._file),
            web.get("/static/{name}", self._file),
            web.get("/page/live", self._live),
            web.get("/page/files/{id}", self._attachment),
            web.post("/page/gesture", self._gesture),
        ]

    async def _file(self, request: web.Request) -> web.StreamResponse:
        files = {path.name: path for path in STATIC.iterdir() if path.suffix in CONTENT_TYPES}
        if not (path := files.get(request.match_info.get("name", "index.html"))):
            raise web.HTTPNotFound
        return web.FileResponse(path, headers={**HEADERS, "Content-Type": CONTENT_TYPES[path.suffix]})

    async def _attachment(self, request: web.Request) -> web.Response:
        file = self.people.files.get(request.match_info["id"])
        if file is None or file.deleted:
            raise web.HTTPNotFound
        # Never shown as a page, whatever it holds.
        return web.Response(body=file.content, headers={**HEADERS, "Content-Disposition": "attachment"})

    async def _live(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        sending = asyncio.create_task(self._send_snapshots(socket, request.query.get("user", "")))
        try:
            # The page says nothing here, but only reading notices that it has gone.
            await socket.receive()
        finally:
            sending.cancel()
        return socket

    async def _send_snapshots(self, socket: web.WebSocketResponse, wanted: str) -> None:
        with self.people.watching() as change, suppress(ConnectionError):
            while True:
                change.clear()
                if user := viewer(self.people, self.guide, wanted):
                    await socket.send_json(snapshot(self.people, self.guide, user))
                await asyncio.sleep(SECONDS_BETWEEN_SNAPSHOTS)
                await change.wait()

    async def _gesture(self, request: web.Request) -> web.Response:
        try:
            gesture = GESTURES.validate_json(await request.read())
        except ValidationError as invalid:
            raise web.HTTPBadRequest(text=str(invalid)) from None
        try:
            return web.json_response({"errors": await gesture.perform(self.people) or {}})
        except (Impossible, NotAcknowledged) as failure:
            return web.json_response({"problem": str(failure)})
        except SlackError as refusal:
            return web.json_response({"problem": f"Slack would refuse the app's answer: {refusal}"})
