"""Notices that the process did not run for a while, though it was never restarted."""

import asyncio
import time

SHORTEST_SECONDS = 60


class Absence:
    def __init__(self) -> None:
        self._last = _clocks()

    def just_ended(self) -> bool:
        """A sleeping machine stops the monotonic clock alone. A paused process misses its turn on both."""
        (wall_before, awake_before, loop_before), self._last = self._last, _clocks()
        wall, awake, loop = self._last
        asleep, paused = (wall - wall_before) - (awake - awake_before), loop - loop_before
        return asleep + paused >= SHORTEST_SECONDS


def _clocks() -> tuple[float, float, float]:
    return time.time(), time.monotonic(), asyncio.get_running_loop().time()
