"""Notices that the running process stood still for a while, or that its clock was changed."""

import asyncio
import threading
import time

SHORTEST_SECONDS = 60


class Absence:
    """Counts absences. The tick and the database's writer both look, since either may run first after one."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._looking = threading.Lock()
        self._last = self._clocks()
        self._noticed = 0

    def how_many(self) -> int:
        """So far. A sleeping machine stops the monotonic clock alone; a paused process loses time on both."""
        with self._looking:
            (wall_before, awake_before, loop_before), self._last = self._last, self._clocks()
            wall, awake, loop = self._last
            leap, paused = (wall - wall_before) - (awake - awake_before), loop - loop_before
            self._noticed += abs(leap) + paused >= SHORTEST_SECONDS
            return self._noticed

    def _clocks(self) -> tuple[float, float, float]:
        return time.time(), time.monotonic(), self._loop.time()
