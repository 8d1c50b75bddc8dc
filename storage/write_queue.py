"""The writes that wait for the one writer, and whose turn it is."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from sqlmodel import Session

from storage.tables.replicas import Lease

WRITES_PER_COMMIT = 64
# For how long the writer is kept free after a write of a flood or a backlog, since the next is on its way.
KEPT_FREE_SECONDS = 0.01
# A write that gives way gets its turn after this long, so that nothing is kept waiting for ever.
GIVES_WAY_SECONDS = 0.05
# Such writes then rest for so many times as long as they took, up to a limit.
REST_TIMES, LONGEST_REST_SECONDS = 9, 1


class Rank(IntEnum):
    """The most urgent first."""

    # Someone is waiting for the answer.
    REQUEST = 0
    # Reports that arrived together.
    FLOOD = 1
    # An urgent job that has more to do.
    BACKLOG = 2
    JOB = 3


_rank: ContextVar[Rank] = ContextVar("rank", default=Rank.REQUEST)


@contextmanager
def ranked(rank: Rank) -> Iterator[None]:
    """Gives the present task's writes that rank."""
    outside = _rank.set(rank)
    try:
        yield
    finally:
        _rank.reset(outside)


def seconds() -> float:
    return asyncio.get_running_loop().time()


@dataclass(eq=False)
class Write:
    work: Callable[[Session], Any]
    done: asyncio.Future[Any]
    lease: Lease | None
    rank: Rank = field(default_factory=_rank.get)
    arrived: float = field(default_factory=seconds)
    begun: bool = False
    result: Any = None
    error: BaseException | None = None
    signals: set[str] = field(default_factory=set)


class WriteQueue:
    """Writes go by rank, and within a rank in order. The lower ranks keep a tenth of the writer's time."""

    def __init__(self) -> None:
        self._waiting: list[Write] = []
        self._arrival = asyncio.Event()
        self._kept_free = dict.fromkeys((Rank.FLOOD, Rank.BACKLOG), 0.0)
        self._rested_at = 0.0
        # When the present turn began, if it went ahead of a higher rank.
        self._went_ahead_at: float | None = None

    def add(self, write: Write) -> None:
        self._waiting.append(write)
        self._arrival.set()

    async def next_turn(self) -> list[Write]:
        """The writes that may share the next commit, all of one rank. They stay here until `remove`."""
        while self._waiting:
            now = seconds()
            expected = [rank for rank, until in self._kept_free.items() if until > now]
            rank = min([*expected, *(each.rank for each in self._waiting)])
            lower = next((each for each in self._waiting if each.rank > rank), None)
            self._went_ahead_at = None
            if lower and now >= max(self._rested_at, lower.arrived + GIVES_WAY_SECONDS):
                rank, self._went_ahead_at = lower.rank, now
            if turn := [each for each in self._waiting if each.rank is rank]:
                return turn[:WRITES_PER_COMMIT]
            self._arrival.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._kept_free[rank]):
                    await self._arrival.wait()
        return []

    def remove(self, ended: list[Write]) -> None:
        now, gone = seconds(), set(ended)
        self._waiting = [each for each in self._waiting if each not in gone]
        if ended[0].rank in self._kept_free:
            self._kept_free[ended[0].rank] = now + KEPT_FREE_SECONDS
        if self._went_ahead_at is not None:
            self._rested_at = now + min(REST_TIMES * (now - self._went_ahead_at), LONGEST_REST_SECONDS)
