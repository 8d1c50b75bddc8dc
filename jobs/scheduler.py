"""The one tick that asks each job what is due, and the timers for signs of life and for tidying."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import compress
from typing import Protocol

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.interval import IntervalTrigger
from sqlalchemy import select
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session

from bot.admin import clock_changes, retention
from bot.inbox import inbox
from bot.lib import clock
from bot.messages import mailboxes
from bot.workflows import uptime
from jobs.after_run.publish import withdraw_private_pages
from jobs.heartbeat import Heartbeat
from jobs.queue import Queue
from jobs.services import Services
from jobs.slack import outgoing
from jobs.table import JOBS
from storage.postgres import Unreachable
from storage.queries import rows

TICK_SECONDS = 0.5
LAST_SEEN_SECONDS = 30
TIDY_SECONDS = 3_600
TIMERS_CHECKED_SECONDS = 2
SHORTEST_ABSENCE_SECONDS = 60


class _Every(IntervalTrigger):  # type: ignore[misc]
    """An interval counted from now. After a long sleep, APScheduler's own would list each missed run."""

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + timedelta(seconds=self.interval_length)


class _Absence:
    """Counts the times that the process stood still for a while, or that its clock was changed."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        # The tick and the database's writer both look, since either may run first after an absence.
        self._lock = threading.Lock()
        self._last = self._clocks()
        self._noticed = 0

    def how_many(self) -> int:
        with self._lock:
            (wall_before, awake_before, loop_before), self._last = self._last, self._clocks()
            wall, awake, loop = self._last
            # A sleeping machine stops the monotonic clock alone; a paused process loses time on both.
            leap, paused = (wall - wall_before) - (awake - awake_before), loop - loop_before
            self._noticed += abs(leap) + paused >= SHORTEST_ABSENCE_SECONDS
            return self._noticed

    def _clocks(self) -> tuple[float, float, float]:
        return time.time(), time.monotonic(), self._loop.time()


class LineToSlack(Protocol):
    async def hears(self) -> bool: ...

    async def sign(self) -> None: ...

    def mind_the_gap(self) -> None: ...


class Schedule:
    def __init__(self, services: Services, line: LineToSlack) -> None:
        self._services = services
        self._line = line
        self._heartbeat = Heartbeat(services, line.hears)
        self._absence = _Absence()
        # Of the absences so far: how many the tick has met, and how many are on record.
        self._absences_met = self._absences_recorded = 0
        services.database.around_writes = self._at_one_instant
        self._queues = [Queue(job, services) for job in JOBS]
        services.vitals.jobs = JOBS
        self._which_have_work = select(*(job.due_keys.exists() for job in JOBS))
        self._ticked = self._looking_around = self._was_away = False
        self._listening = ExitStack()
        # By default APScheduler skips a run that is a second late.
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})

    async def start(self) -> None:
        signals = self._services.database.signals
        for queue in self._queues:
            self._listening.enter_context(signals.listening(queue.job.topic, queue.wake))
        self._scheduler.add_job(self.tick, _Every(seconds=TICK_SECONDS))
        self._scheduler.add_job(self._begin, _Every(seconds=LAST_SEEN_SECONDS), [self.sign])
        self._scheduler.add_job(self._begin, _Every(seconds=TIDY_SECONDS), [self._tidy])
        self._scheduler.start()
        self._keep_timers_near()
        await self.tick()
        self._services.slow_work.start(self._forget_old_words())

    async def tick(self) -> None:
        self._notice_absence()
        self._ticked = True
        if not self._looking_around:
            self._looking_around = True
            self._services.background.start(self._look_around())

    def _notice_absence(self) -> None:
        if (absences := self._absence.how_many()) > self._absences_met:
            self._absences_met, self._was_away = absences, True
            self._line.mind_the_gap()
            for queue in self._queues:
                queue.forget_failures()

    @contextmanager
    def _at_one_instant(self, tx: Session) -> Iterator[None]:
        """Holds the clock for a write, so it sees either the time before a pause, or the pause on record."""
        with clock.turned_to(clock.now()):
            if self._absence.how_many() > self._absences_recorded or self._was_away:
                clock_changes.come_back(tx)
            yield

    def _keep_timers_near(self) -> None:
        """Brings the timers forward after the wall clock is set back, which APScheduler would wait out."""
        if not self._scheduler.running:
            return
        now = clock.now()
        for job in self._scheduler.get_jobs():
            if job.next_run_time > now + 2 * job.trigger.interval:
                job.modify(next_run_time=now)
        asyncio.get_running_loop().call_later(TIMERS_CHECKED_SECONDS, self._keep_timers_near)

    async def _look_around(self) -> None:
        try:
            while self._ticked:
                self._ticked = False
                await self._wake_those_due()
        except Unreachable:
            self._was_away = True
        finally:
            self._looking_around = False

    async def _wake_those_due(self) -> None:
        """Wakes the queues that have work, once any time asleep or without the database is on record."""
        database = self._services.database
        if self._was_away:
            absences = self._absences_met
            await database.write(clock_changes.come_back)
            self._absences_recorded, self._was_away = absences, absences < self._absences_met
        await self._services.leasing.tidy_up()
        have_work = await database.read(self._look)
        if not self._was_away:
            for queue in compress(self._queues, have_work):
                queue.wake()

    def _look(self, tx: Session) -> Sequence[bool]:
        """The tick's one read. Gives which queues have work."""
        self._services.secrets.refresh(tx)
        [have_work] = rows(tx, self._which_have_work, now=clock.now())
        return list(have_work)

    async def stop(self) -> None:
        self._listening.close()
        self._scheduler.pause()
        with suppress(DatabaseError):
            await self._sign()
        self._scheduler.shutdown(wait=False)

    async def _begin(self, chore: Callable[[], Coroutine[object, object, None]]) -> None:
        """Starts a chore as background work, which gets time to end. APScheduler cancels its own at once."""
        self._services.background.start(chore())

    async def sign(self) -> None:
        self._heartbeat.beat_if_due()
        await self._sign()

    async def _sign(self) -> None:
        self._notice_absence()
        if not self._was_away:
            try:
                await self._services.database.write(clock_changes.sign)
            except Unreachable:
                self._was_away = True
        await self._line.sign()
        if self._services.database.shared:
            await withdraw_private_pages(self._services)

    async def _tidy(self) -> None:
        await self._services.database.write(_forget_old_messages)
        self._services.slow_work.start(self._forget_old_words())

    async def _forget_old_words(self) -> None:
        database = self._services.database
        cutoff = await database.write(uptime.proven_now) - self._services.settings.pulse_retention
        for kind in retention.PERISHABLES:
            after: int | None = 0
            while after is not None:
                ids, after = await database.read(retention.look, kind, cutoff, after)
                if ids:
                    await database.write(retention.forget, kind, cutoff, ids)


def _forget_old_messages(tx: Session) -> None:
    with clock.turned_to(uptime.proven_now(tx)):
        for forget_old in (inbox.forget_old, outgoing.forget_old, mailboxes.forget_old):
            forget_old(tx)
