"""The doctor's own socket, for when no server runs to hear the click.

Slack gives each payload to any one connection. So this one acknowledges nothing but the doctor's button, and
Slack treats the rest as it does while Pulse is down. It leaves as soon as there is another connection.
"""

import asyncio
import logging
from logging.handlers import BufferingHandler

from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.response import SocketModeResponse

from blocks.text import Json
from handlers.doctor import button
from handlers.doctor.findings import Finding, Health
from handlers.doctor.live.visit import Stopped, Visit

ABOUT = "Click"
CONNECT_SECONDS = 10
NOT_ALONE = (
    "Another program is connected with SLACK_APP_TOKEN, and takes part of Pulse’s events; stop it, or give "
    "each Pulse its own app. If you have only just stopped Pulse, try again in a minute."
)


class StandBy:
    def __init__(self, visit: Visit, token: str) -> None:
        self._visit = visit
        # The library only logs why it cannot connect.
        self._complaints = BufferingHandler(capacity=1_000)
        logger = logging.Logger(__name__, logging.WARNING)
        logger.addHandler(self._complaints)
        self._client = SocketModeClient(token, logger, web_client=visit.services.slack.client)
        self._client.message_listeners.append(self._on_frame)
        self._hellos: asyncio.Queue[Json] = asyncio.Queue()

    async def open(self) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await self._client.connect()
                hello = await self._hellos.get()
        except TimeoutError:
            words = next((each.getMessage() for each in self._complaints.buffer), "no answer")
            mend = "check SLACK_APP_TOKEN, and let WebSockets through to Slack, or use HTTP mode"
            says = f"Slack’s socket did not open: {self._visit.quoted(words)}; {mend}."
            raise Stopped(Finding(ABOUT, Health.BROKEN, says)) from None
        if hello.get("num_connections", 1) > 1:
            raise Stopped(Finding(ABOUT, Health.BROKEN, NOT_ALONE))

    async def close(self) -> None:
        await self._client.close()

    async def _on_frame(self, _client: object, frame: Json, _raw: str | None) -> None:
        if frame.get("type") == "hello":
            self._hellos.put_nowait(frame)
        elif button.is_clicked_in(frame.get("payload") or {}):
            # First, since the socket closes once the click is stored.
            await self._client.send_socket_mode_response(SocketModeResponse(frame["envelope_id"]))
            await button.respond(self._visit.services, frame["payload"])
