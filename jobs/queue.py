"""Works through whatever an indexed deadline says is due. One item's fault never stops the others."""

import logging
from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import Integer, String, bindparam, cast
from sqlmodel import Session

from bot.lib import clock
from jobs.job import Job
from jobs.replicas.lease_holder import Overtaken
from jobs.services import Services
from jobs.slack.web_api import Unavailable
from storage import leases
from storage.disk import waiting_for_room
from storage.postgres import Unreachable
from storage.queries import rows
from storage.write_queue import Rank, ranked

logger = logging.getLogger(__name__)

# Extra, for items with a priority: a morning's checks cannot fill the places of people who wait.
KEPT_PLACES = 16


class Queue:
    def __init__(self, job: Job, services: Services) -> None:
        self.job = job
        self._work = job.worker(services)
        self._database = database = services.database
        self._leasing = services.leasing
        self._background = services.slow_work if job.slow else services.background
        self._running: set[object] = set()
        self._failing: dict[object, tuple[int, datetime]] = {}
        self._looking = False
        self._woken = False
        self._next_keys = job.due_keys.where(job.key.not_in(bindparam("passed_over")))
        if job.priority is not None:
            eligible = job.priority >= bindparam("least_priority")
            self._next_keys = self._next_keys.where(eligible).order_by(job.priority.desc())
        self._next_keys = self._next_keys.order_by(job.deadline)
        if database.shared:
            unleased = cast(job.key, String).not_in(leases.keys_taken(job.topic))
            self._next_keys = self._next_keys.where(unleased)
        self._suits = job.suits(services) if job.suits and database.shared else None
        self._first_keys = self._next_keys.limit(bindparam("limit", type_=Integer))
        self._is_due = job.due_keys.where(job.key == bindparam("key")).limit(1)

    def wake(self) -> None:
        self._woken = True
        if not self._looking:
            self._looking = True
            self._background.start(self._start_due())

    def forget_failures(self) -> None:
        """Ends the waits after failures, which were reckoned by a clock that may since have changed."""
        self._failing.clear()

    async def _start_due(self) -> None:
        try:
            while self._woken and (room := self._room):
                self._woken = False
                resting = {key for key, (_, until) in self._failing.items() if until > clock.now()}
                least_priority = int(len(self._running) >= self.job.at_once)
                found = await self._database.read(self._due, [*self._running, *resting], least_priority, room)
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
        free = self.job.at_once - len(self._running)
        return free if free > 0 or self.job.priority is None else free + KEPT_PLACES

    def _due(self, tx: Session, passed_over: list[object], least_priority: int, limit: int) -> list[object]:
        which = {"now": clock.now(), "passed_over": passed_over, "least_priority": least_priority}
        if suits := self._suits:
            keys = dict.fromkeys(key for (key,) in rows(tx, self._next_keys, **which))
            return list(islice((key for key in keys if suits(tx, key)), limit))
        return [key for (key,) in rows(tx, self._first_keys, limit=limit, **which)]

    async def _work_on_all(self, keys: list[object]) -> None:
        try:
            with ranked(Rank.BACKLOG if self.job.urgent and len(keys) == self.job.batch else Rank.JOB):
                await self._work(keys)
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
            return bool(rows(tx, self._is_due, key=key, now=clock.now()))

        if job.batch:
            await self._work([key])
        elif self._database.shared:
            await self._leasing.under_lease(job.topic, str(key), still_due, lambda: self._work(key))
        else:
            await self._work(key)

    async def _work_on(self, key: object) -> None:
        try:
            with waiting_for_room(self.job.slow or self.job.sends), ranked(Rank.JOB):
                await self._work_alone(key)
            self._failing.pop(key, None)
        except Exception as error:
            failures = self._failing[key][0] + 1 if key in self._failing else 1
            expected = isinstance(error, Unavailable | Unreachable | Overtaken)
            asked_for = error.retry_after if isinstance(error, Unavailable) else timedelta(0)
            wait = self.job.retry.wait(failures, asked_for)
            self._failing[key] = failures, clock.now() + wait
            logger.warning(
                "%s of %s is put off by %s: %s", self.job.topic, key, wait, error, exc_info=not expected
            )
        finally:
            self._running.discard(key)
            self.wake()
