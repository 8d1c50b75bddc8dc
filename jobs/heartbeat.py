"""Tells a monitor elsewhere that Pulse is healthy, so that its own death is noticed."""

import logging
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from yarl import URL

from bot.lib import clock
from jobs.connectors import http
from jobs.services import Services

logger = logging.getLogger(__name__)

# It is asked every half a minute, give or take. A whole minute would now and then put it off by a half.
AT_LEAST_APART = timedelta(seconds=45)


class Heartbeat:
    def __init__(self, services: Services, hears: Callable[[], Awaitable[bool]]) -> None:
        self._services, self._hears = services, hears
        self._last: datetime | None = None

    def beat_if_due(self) -> None:
        url = self._services.settings.pulse_heartbeat_url
        if url and (self._last is None or abs(clock.now() - self._last) >= AT_LEAST_APART):
            self._last = clock.now()
            self._services.slow_work.start(self._beat(url.get_secret_value()))

    async def _beat(self, url: str) -> None:
        health = await self._services.vitals.examine(hears=await self._hears())
        if not health.ok:
            logger.warning("No heartbeat is sent, as %s.", health.trouble)
            return
        try:
            async with http.request("GET", URL(url, encoded=True), {}) as reply:
                cause = None if http.is_success(reply.status) else http.answered(reply.status)
        except http.NoReply as trouble:
            cause = str(trouble)
        if cause:
            logger.warning("PULSE_HEARTBEAT_URL did not take the heartbeat: %s.", cause)
