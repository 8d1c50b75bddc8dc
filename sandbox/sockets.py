"""Slack's end of Socket Mode."""

import asyncio
import secrets
import uuid

from aiohttp import WSMsgType, web

from sandbox.errors import NotConnected
from sandbox.kit.tree import Json
from sandbox.workspace import Workspace


class Sockets:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.refusing = False
        self.turned_away = 0
        self.open: list[web.WebSocketResponse] = []
        self._retiring: set[web.WebSocketResponse] = set()
        self._tickets: set[str] = set()
        self._acks: dict[str, asyncio.Future[Json]] = {}

    def new_url(self) -> str:
        ticket = secrets.token_hex(16)
        self._tickets.add(ticket)
        return f"{self.workspace.origin.replace('http', 'ws', 1)}/link/{ticket}"

    def expire_urls(self) -> None:
        """Slack honours an address only for a short while."""
        self._tickets.clear()

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if self.refusing:
            self.turned_away += 1
            self.workspace.changed()
            raise web.HTTPServiceUnavailable
        if (ticket := request.match_info["ticket"]) not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse(timeout=1, autoping=False)
        await socket.prepare(request)
        await socket.send_json(
            {
                "type": "hello",
                "num_connections": len(self.open) + 1,
                "connection_info": {"app_id": self.workspace.app_id},
                "debug_info": {"approximate_connection_time": 3600},
            }
        )
        self.open.append(socket)
        self.workspace.changed()
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    self._acknowledge(frame.json())
                elif frame.type is WSMsgType.PING and socket in self.open:
                    await socket.pong(frame.data)
        finally:
            self.open = [other for other in self.open if other is not socket]
            self._retiring.discard(socket)
            self.workspace.changed()
        return socket

    def _acknowledge(self, ack: Json) -> None:
        waiting = self._acks.get(ack.get("envelope_id", ""))
        if waiting and not waiting.done():
            waiting.set_result(ack.get("payload") or {})

    async def send(self, kind: str, payload: Json, attempt: int) -> Json:
        """Sends an envelope over the newest connection, and returns the payload of its ack."""
        if not self.open:
            raise NotConnected("The app has no socket open.")
        id = str(uuid.uuid4())
        is_event = kind == "events_api"
        envelope = {
            "envelope_id": id,
            "type": kind,
            "payload": payload,
            "accepts_response_payload": not is_event,
        }
        if is_event:
            envelope |= {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
        self._acks[id] = asyncio.get_running_loop().create_future()
        try:
            await self.open[-1].send_json(envelope)
            return await self._acks[id]
        except ConnectionError as lost:
            raise NotConnected("The app's socket closed.") from lost
        finally:
            del self._acks[id]

    async def refresh(self) -> None:
        asked, self.open = self.open, []
        self._retiring.update(asked)
        for socket in asked:
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    def deafen(self) -> None:
        """The sockets stay open, and nothing comes over them: no event, and no answer to a ping."""
        self._retiring.update(self.open)
        self.open = []

    async def cut(self) -> None:
        closing, self.open = [*self.open, *self._retiring], []
        await asyncio.gather(*(socket.close() for socket in closing))
