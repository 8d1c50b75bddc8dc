"""Pulse's line to Slack: a socket, or signed requests. After any gap in it, what was missed is caught up."""

import asyncio
import logging
from datetime import datetime

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_sdk.signature import SignatureVerifier
from sqlmodel import Session

from blocks.text import Json
from bot.lib import clock
from bot.workflows import uptime
from handlers.slack.catch_up import Progress, catch_up
from handlers.slack.listeners import bolt_app
from jobs.services import Services
from jobs.slack.web_api import Rejected, Unavailable
from storage.postgres import Unreachable

logger = logging.getLogger(__name__)

# A socket can be deaf for most of a minute before its pings give it away.
DEAF_UNNOTICED = 2 * clock.MINUTE
PING_SECONDS = 5
BAD_SIGNATURE = (
    "The request's signature is wrong or too old; check SLACK_SIGNING_SECRET, and this machine's clock."
)


class Connection:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._app = bolt_app(services, self._note_a_gap)
        self._socket: AsyncSocketModeHandler | None = None
        self._connecting: asyncio.Task[None] | None = None
        self._gaps = self._gaps_filled = 0
        self._catching_up = False
        self._progress = Progress()
        self._heard_until: datetime | None = None

    def routes(self) -> list[web.RouteDef]:
        """The route for signed requests. With an app token there is none, so nothing can pass for Slack."""
        return [] if self._services.settings.slack_app_token else [web.post("/slack/events", self._request)]

    def open(self) -> None:
        if not (token := self._services.settings.slack_app_token):
            self.mind_the_gap()
            return
        self._socket = AsyncSocketModeHandler(
            self._app,
            token.get_secret_value(),
            web_client=self._services.slack.client,
            ping_interval=PING_SECONDS,
        )
        self._socket.client.message_listeners.append(self._on_frame)
        self._connecting = asyncio.create_task(self._socket.client.connect())

    async def close(self) -> None:
        if self._connecting:
            self._connecting.cancel()
        if self._socket:
            await self._socket.client.close()

    async def hears(self) -> bool:
        return self._socket is None or await self._socket.client.is_connected()

    async def sign(self) -> None:
        """Records up to when everything has been heard."""
        hears = await self.hears()
        if self._socket and not hears:
            # The SDK would try the same address for ever, though Slack honours one only briefly.
            self._socket.client.wss_uri = None
        if self._gaps_filled < self._gaps:
            self._services.background.start(self._fill_gaps())
        elif self._gaps and hears:
            try:
                await self._services.database.write(uptime.sign, uptime.HEARING)
                self._heard_until = clock.now()
            except Unreachable:
                # What cannot be stored is as good as unheard.
                self.mind_the_gap()

    async def _request(self, request: web.Request) -> web.Response:
        secret = self._services.settings.slack_signing_secret
        stamp = request.headers.get("X-Slack-Request-Timestamp", "")
        signature = request.headers.get("X-Slack-Signature", "")
        body = (await request.read()).decode(errors="replace")
        well_formed = stamp.isdecimal() and len(stamp) < 20 and signature.isascii()
        verifier = SignatureVerifier(secret.get_secret_value()) if secret else None
        if not (verifier and well_formed and verifier.is_valid(body, stamp, signature)):
            return web.json_response({"error": BAD_SIGNATURE}, status=401)
        return await to_aiohttp_response(await self._app.async_dispatch(await to_bolt_request(request)))

    async def _on_frame(self, _client: object, frame: Json, _raw: str | None) -> None:
        if frame.get("type") == "hello":
            self.mind_the_gap()

    def mind_the_gap(self) -> None:
        self._note_a_gap()
        self._services.background.start(self._fill_gaps())

    def _note_a_gap(self) -> None:
        """Counts a gap, which the next call of `sign` starts to read back."""
        self._gaps += 1
        self._progress = Progress()

    async def _fill_gaps(self) -> None:
        if self._catching_up:
            return
        self._catching_up, database = True, self._services.database
        try:
            while (gaps := self._gaps) > self._gaps_filled:
                if since := await database.read(_gap_began, self._heard_until):
                    await catch_up(self._services, since, self._progress)
                await database.write(uptime.hear_again)
                self._gaps_filled, self._heard_until = gaps, clock.now()
        except (Unavailable, Rejected) as trouble:
            logger.warning("Messages typed meanwhile will be caught up later: %s", trouble)
        finally:
            self._catching_up = False


def _gap_began(tx: Session, heard_here: datetime | None) -> datetime | None:
    """When to read back from. An event goes to one replica, so this one's own last hearing counts too."""
    if not (heard := uptime.last_sign(tx, uptime.HEARING)):
        return None
    began = min(heard, heard_here or heard) - DEAF_UNNOTICED
    # What was typed between a backup and its restore may have been obeyed already.
    return clock.latest(began, uptime.last_sign(tx, uptime.RESTORED))
