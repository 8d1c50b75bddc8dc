"""Limits on how often and how many at once. Replicas share the first kind while Redis answers."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from bot.lib import clock

# Takes a turn as `Limiter.take` does. Gives how long to wait, or None if it could not tell.
SharedLimit = Callable[[str, timedelta, int], Awaitable[timedelta | None]]

TIDIED_PAST = 1_000


class Limiter:
    def __init__(self) -> None:
        self.shared: SharedLimit | None = None
        # When each name's whole burst is available again.
        self._rested_at: dict[str, datetime] = {}
        self._places: dict[str, asyncio.Semaphore] = {}
        self._wanting = Counter[str]()

    @asynccontextmanager
    async def place(self, name: str, at_once: int) -> AsyncIterator[None]:
        """Waits, first come first served, for one of the places that `name` has in this process."""
        self._wanting[name] += 1
        try:
            async with self._places.setdefault(name, asyncio.Semaphore(at_once)):
                yield
        finally:
            self._wanting[name] -= 1
            if not self._wanting[name]:
                del self._wanting[name], self._places[name]

    def wanting(self, name: str) -> int:
        """How many hold a place, or wait for one."""
        return self._wanting[name]

    async def take(self, name: str, every: timedelta, burst: int) -> datetime | None:
        """Takes one of `burst` turns and gives None, or gives when one is free. One comes back `every`."""
        wait = await self.shared(name, every, burst) if self.shared else None
        now = clock.now()
        rested_at = max(now, self._rested_at.get(name, now))
        # No turn is that far off, unless the clock has been set back since.
        if rested_at > now + burst * every + clock.SKEW:
            rested_at = now
        if wait is None:
            wait = rested_at - (burst - 1) * every - now
        if wait > timedelta(0):
            return now + wait
        if len(self._rested_at) > TIDIED_PAST:
            self._rested_at = {each: at for each, at in self._rested_at.items() if at > now}
        # Counted here too, so that losing Redis grants no fresh burst.
        self._rested_at[name] = rested_at + every
        return None
