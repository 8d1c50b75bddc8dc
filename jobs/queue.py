"""Works through whatever an indexed deadline says is due. One item's fault never stops the others."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy.orm import Mapped
from sqlmodel import Session, select

from bot import clock
from jobs.background import Background
from jobs.slack_api import Unavailable
from storage.database import Database

logger = logging.getLogger(__name__)

AT_ONCE = 16
LONGEST_BACKOFF = 5 * clock.MINUTE


def backoff(failures: int) -> timedelta:
    return min(LONGEST_BACKOFF, timedelta(seconds=2 ** min(failures - 1, 16)))


@dataclass(frozen=True)
class Job:
    """`work` gets one key at a time. It must move that key's deadline on, or raise."""

    # The signal that wakes it before the next tick.
    topic: str
    key: Mapped[Any]
    deadline: Mapped[Any]
    work: Callable[[Any], Awaitable[object]]
    # It can take minutes, and goes on from the store after a restart, so stopping does not wait long for it.
    slow: bool = False
    # It takes only what is at least this late.
    overdue_by: timedelta = timedelta(0)


class Queue:
    def __init__(self, job: Job, database: Database, background: Background) -> None:
        self.job = job
        self._database = database
        self._background = background
        self._running: set[object] = set()
        self._failing: dict[object, tuple[int, datetime]] = {}
        self._looking = False
        self._woken = False

    def wake(self) -> None:
        self._woken = True
        if not self._looking:
            self._looking = True
            self._background.start(self._start_due())

    async def _start_due(self) -> None:
        try:
            while self._woken and (room := AT_ONCE - len(self._running)):
                self._woken = False
                resting = {key for key, (_, until) in self._failing.items() if until > clock.now()}
                for key in await self._database.read(self._due, self._running | resting, room):
                    self._running.add(key)
                    self._background.start(self._work_on(key))
                    self._woken = True
        finally:
            self._looking = False

    def _due(self, tx: Session, passed_over: set[object], limit: int) -> list[object]:
        key, deadline = self.job.key, self.job.deadline
        due_by = clock.now() - self.job.overdue_by
        query = select(key).where(deadline <= due_by, key.is_not(None), key.not_in(passed_over))
        return list(dict.fromkeys(tx.exec(query.order_by(deadline).limit(limit))))

    async def _work_on(self, key: object) -> None:
        try:
            await self.job.work(key)
            self._failing.pop(key, None)
        except Exception as error:
            failures = self._failing[key][0] + 1 if key in self._failing else 1
            expected = isinstance(error, Unavailable)
            wait = backoff(failures)
            if isinstance(error, Unavailable):
                wait = max(wait, error.retry_after)
            self._failing[key] = failures, clock.now() + wait
            logger.warning(
                "%s of %s is put off by %s: %s", self.job.topic, key, wait, error, exc_info=not expected
            )
        finally:
            self._running.discard(key)
            self.wake()
