"""Whether this server can do its work: with Slack, with the database, and with what is due."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import BaseModel
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, func, select

from bot.config.settings import Settings
from bot.lib import clock
from bot.workflows import uptime
from jobs.background import Background
from jobs.job import Job
from jobs.slack.web_api import BAD_TOKEN, RATE_LIMITED, Rejected, SlackApi, Unavailable
from storage.database import Database

logger = logging.getLogger(__name__)

OK, UNKNOWN, SILENT = "ok", "unknown", "not answering"
CONNECTED, OVER_HTTP = "connected", "expected over HTTP"
SLACK_FRESH_FOR = timedelta(seconds=30)
STORE_FRESH_FOR = timedelta(seconds=5)
# Shorter than what `pulse doctor` and most probes allow.
PATIENCE_SECONDS = 1.5
SILENT_AFTER = timedelta(seconds=10)
LONG_OVERDUE = 15 * clock.MINUTE


@dataclass(frozen=True)
class Backlog:
    due: int
    longest_wait: timedelta


class HealthView(BaseModel):
    ok: bool
    slack: str
    database: str
    queues: str

    @property
    def parts(self) -> dict[str, bool]:
        return {
            "slack": self.slack in (CONNECTED, OVER_HTTP),
            "database": self.database == OK,
            "queues": self.queues == OK,
        }

    @property
    def trouble(self) -> str:
        """What is wrong, as a clause for a person."""
        ill = [f"{part}: {getattr(self, part)}" for part, well in self.parts.items() if not well]
        return f"it is not healthy ({'; '.join(ill)})"


class _Probe:
    """One check of health. Anyone may ask, so its result is kept for a while and nobody waits long for it."""

    def __init__(self, look: Callable[[], Awaitable[str]], fresh_for: timedelta, tasks: Background) -> None:
        self._look, self._fresh_for, self._tasks = look, fresh_for, tasks
        self._found = SILENT
        self._began: datetime | None = None
        self._done = asyncio.Event()

    async def result(self) -> str:
        now = clock.now()
        if self._began is None or (self._done.is_set() and abs(now - self._began) >= self._fresh_for):
            self._began = now
            self._done.clear()
            self._tasks.start(self._refresh())
        try:
            await asyncio.wait_for(self._done.wait(), PATIENCE_SECONDS)
        except TimeoutError:
            if now - self._began >= SILENT_AFTER:
                self._found = SILENT
        return self._found

    async def _refresh(self) -> None:
        found = UNKNOWN
        try:
            found = await self._look()
        finally:
            self._found = found
            self._done.set()


class Vitals:
    def __init__(self, settings: Settings, database: Database, slack: SlackApi, tasks: Background) -> None:
        self.jobs: Sequence[Job] = ()
        # As of the last look; empty while the database cannot be read.
        self.backlogs: dict[str, Backlog] = {}
        self._clock_is_behind = False
        self._by_socket = settings.slack_app_token is not None
        self._database, self._slack = database, slack
        self._token = _Probe(self._ask_slack, SLACK_FRESH_FOR, tasks)
        self._store = _Probe(self._use_the_store, STORE_FRESH_FOR, tasks)

    async def examine(self, *, hears: bool) -> HealthView:
        slack, database = await asyncio.gather(self._token.result(), self._store.result())
        if slack == OK and self._by_socket:
            slack = CONNECTED if hears else "reconnecting"
        elif slack == OK:
            slack = OVER_HTTP
        view = HealthView(ok=False, slack=slack, database=database, queues=self._queues())
        view.ok = all(view.parts.values())
        return view

    def _queues(self) -> str:
        if self._clock_is_behind:
            return "the clock is behind"
        if late := [name for name, each in self.backlogs.items() if each.longest_wait >= LONG_OVERDUE]:
            return f"overdue: {', '.join(late)}"
        return OK if self.backlogs else UNKNOWN

    async def _ask_slack(self) -> str:
        """Tries the bot token. A socket stays open after that is revoked, and HTTP mode has no socket."""
        try:
            await self._slack.call("auth.test")
        except (Rejected, Unavailable) as trouble:
            if trouble.error in RATE_LIMITED:
                return OK
            logger.warning("Slack fails the health check: %s", trouble)
            return "token refused" if isinstance(trouble, Rejected) or trouble.error in BAD_TOKEN else SILENT
        return OK

    async def _use_the_store(self) -> str:
        try:
            self.backlogs = await self._database.read(_backlogs, self.jobs)
            self._clock_is_behind = bool(await self._database.read(uptime.clock_is_behind_by))
        except DatabaseError as trouble:
            logger.warning("The database cannot be read: %s", trouble)
            self.backlogs = {}
            return "cannot read"
        try:
            await self._database.write(uptime.sign, uptime.PROBED)
        except DatabaseError as trouble:
            logger.warning("The database cannot be written: %s", trouble)
            return "cannot write"
        return OK


def _backlogs(tx: Session, jobs: Sequence[Job]) -> dict[str, Backlog]:
    """What waits in each queue. What fell due while Pulse was down has waited only since it came back."""
    now, back_at = clock.now(), uptime.last_came_back(tx)
    found = {}
    for job in jobs:
        since = job.deadline if job.waiting_since is None else job.waiting_since
        waiting = job.deadline.is_not(None), job.key.is_not(None), since <= now, *job.only
        due, oldest = tx.exec(select(func.count(), func.min(since)).where(*waiting)).one()
        found[job.topic] = Backlog(due, now - clock.latest(oldest, back_at) if due else timedelta(0))
    return found
