"""Works through whatever an indexed deadline says is due. One item's fault never stops the others."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from sqlalchemy import Integer, String, bindparam, cast
from sqlalchemy.orm import Mapped
from sqlmodel import Session, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.lib import clock
from jobs.background import Background
from jobs.replicas.lease_holder import CutOff, Leasing, Overtaken
from jobs.slack.web_api import Unavailable
from storage import leases
from storage.database import Database
from storage.disk import waiting_for_room
from storage.postgres import Unreachable
from storage.queries import rows

logger = logging.getLogger(__name__)

AT_ONCE = 16
LONGEST_BACKOFF = 5 * clock.MINUTE


def backoff(failures: int) -> timedelta:
    return min(LONGEST_BACKOFF, timedelta(seconds=2 ** min(failures - 1, 16)))


@dataclass(frozen=True)
class Job:
    """`work` gets one key at a time. It must move that key's deadline on, or raise.

    Among replicas, a key is leased to one at a time. Work whose lease is lost is cancelled, and none of its
    later writes is stored. Jobs with one topic share their leases.
    """

    # The signal that wakes it before the next tick.
    topic: str
    key: Mapped[Any]
    deadline: Mapped[Any]
    work: Callable[[Any], Awaitable[object]]
    # It can take minutes, and goes on from the store after a restart, so stopping does not wait long for it.
    slow: bool = False
    # It sends something and then records that, so like slow work it waits out a full disk in mid-course.
    sends: bool = False
    # `work` gets a list of up to this many keys. It is one write, which checks that they are due and so
    # needs no lease.
    batch: int = 0
    # It takes only what is at least this late.
    overdue_by: timedelta = timedelta(0)
    # Among replicas: whether this one is fit to take the key.
    suits: Callable[[Session, Any], bool] | None = None
    # Among replicas: makes a key due again whose work moved its deadline on, and then did not finish.
    cut_off: CutOff | None = None

    @property
    def due_keys(self) -> SelectOfScalar[Any]:
        return select(self.key).where(self.deadline <= bindparam("now"), self.key.is_not(None))


class Queue:
    def __init__(self, job: Job, database: Database, leasing: Leasing, background: Background) -> None:
        self.job = job
        self._database = database
        self._leasing = leasing
        self._background = background
        self._running: set[object] = set()
        self._failing: dict[object, tuple[int, datetime]] = {}
        self._looking = False
        self._woken = False
        self._next_keys = job.due_keys.where(job.key.not_in(bindparam("passed_over"))).order_by(job.deadline)
        if database.shared:
            unleased = cast(job.key, String).not_in(leases.keys_taken(job.topic))
            self._next_keys = self._next_keys.where(unleased)
        self._suits = job.suits if database.shared else None
        self._first_keys = self._next_keys.limit(bindparam("limit", type_=Integer))
        self._is_due = job.due_keys.where(job.key == bindparam("key")).limit(1)

    def wake(self) -> None:
        self._woken = True
        if not self._looking:
            self._looking = True
            self._background.start(self._start_due())

    def forget_failures(self) -> None:
        """Their waits were reckoned by a clock that may since have changed."""
        self._failing.clear()

    async def _start_due(self) -> None:
        try:
            while self._woken and (room := self._room):
                self._woken = False
                resting = {key for key, (_, until) in self._failing.items() if until > clock.now()}
                found = await self._database.read(self._due, [*self._running, *resting], room)
                # Several rows may have one key, so there can be both room and more to do.
                self._woken |= len(found) == room
                keys = list(dict.fromkeys(found))
                self._running.update(keys)
                if self.job.batch and len(keys) > 1:
                    self._background.start(self._work_on_all(keys))
                else:
                    for key in keys:
                        self._background.start(self._work_on(key))
        finally:
            self._looking = False

    @property
    def _room(self) -> int:
        if self.job.batch:
            return 0 if self._running else self.job.batch
        return AT_ONCE - len(self._running)

    def _due(self, tx: Session, passed_over: list[object], limit: int) -> list[object]:
        which = {"now": clock.now() - self.job.overdue_by, "passed_over": passed_over}
        if suits := self._suits:
            keys = dict.fromkeys(key for (key,) in rows(tx, self._next_keys, **which))
            return list(islice((key for key in keys if suits(tx, key)), limit))
        return [key for (key,) in rows(tx, self._first_keys, limit=limit, **which)]

    async def _work_on_all(self, keys: list[object]) -> None:
        try:
            await self.job.work(keys)
        except Exception:
            # This finds whose fault it is, and logs it.
            for key in keys:
                await self._work_on(key)
        else:
            for key in keys:
                self._failing.pop(key, None)
            self._running.difference_update(keys)
            self.wake()

    async def _work_alone(self, key: object) -> None:
        job = self.job

        def still_due(tx: Session) -> bool:
            """Another replica may have done it since this one looked."""
            return bool(rows(tx, self._is_due, key=key, now=clock.now() - job.overdue_by))

        if job.batch:
            await job.work([key])
        elif self._database.shared:
            await self._leasing.under_lease(job.topic, str(key), still_due, lambda: job.work(key))
        else:
            await job.work(key)

    async def _work_on(self, key: object) -> None:
        try:
            with waiting_for_room(self.job.slow or self.job.sends):
                await self._work_alone(key)
            self._failing.pop(key, None)
        except Exception as error:
            failures = self._failing[key][0] + 1 if key in self._failing else 1
            expected = isinstance(error, Unavailable | Unreachable | Overtaken)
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
