"""One look at a workflow: what is wrong with it now, and when to look again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlmodel import Session

from bot.alarms.recent_runs import EVER as EVER
from bot.alarms.recent_runs import BriefRun, RecentRuns
from bot.decisions.waits import waited_until
from bot.lib import clock
from bot.metrics.anomaly_text import Stretch
from bot.metrics.readings import bad_readings
from bot.metrics.readings.latest import Latest
from bot.metrics.status.freshness import freshness
from bot.runs.usual_runs import Oddity
from bot.spec import ScheduleSpec, WorkflowSpec
from bot.spec.actions import SetScheduleZone
from bot.workflows import uptime
from storage.tables import Alarm, AlarmKind, Anomaly, Decision, Outage, Run, Workflow
from storage.tables.alarms import Pause
from storage.tables.runs import FailureState

# How many of a route's last runs a check looks at.
RUNS_COMPARED = 20
# How the id of a card about a schedule's time zone starts.
ZONE_CARD = "schedule-zone-"

# A kind and a subject, which is a metric or a route.
Key = tuple[AlarmKind, str]


class Facts(BaseModel):
    """What an alarm's message says. Its kind decides which of these are known."""

    since: datetime | None = None
    expected: datetime | None = None
    allowed: timedelta | None = None
    value: float | None = None
    count: int = 0
    # Of how many runs `count` failed, if not in a row.
    among: int = 0
    detail: str | None = None
    doubted: float | None = None
    anomaly: Stretch | None = None
    # Of the last of `count` odd runs, the first of which ended at `since`.
    oddities: list[Oddity] = []
    # One of several routes, expected only because it once ran.
    retirable: bool = False
    # Pulse was down when the missing report was due.
    down: bool = False
    # When that run would have reported, if a person can vouch for it.
    lost_at: datetime | None = None
    # It was over before an alarm could open.
    past: bool = False
    # A step that was run by itself, and is not expected again.
    alone: bool = False
    # The reply to the owner's own `run` told of it, so it has no message of its own.
    replied: bool = False
    # It is the metric's source that could not be read.
    fetched: bool = False


def facts_of(alarm: Alarm) -> Facts:
    return Facts.model_validate_json(alarm.facts)


class KnownRoute(NamedTuple):
    heard_at: datetime
    # It may have a new run to compare with the usual.
    to_compare: bool
    usual_from: datetime | None


class Shift(NamedTuple):
    """A route's runs keep its schedule by the clock of another zone."""

    zone: str
    late_by: timedelta


class ZoneCard(NamedTuple):
    decision: Decision
    action: SetScheduleZone


class Failure(NamedTuple):
    """A failed run that the owner has not been told of."""

    run_id: int
    route: str
    state: FailureState


@dataclass
class Survey:
    tx: Session
    workflow: Workflow
    spec: WorkflowSpec
    outages: Sequence[Outage]
    # Those that are open, untold, vouched for or ended in the last day, oldest first.
    alarms: list[Alarm] = field(default_factory=list)
    pauses: list[Pause] = field(default_factory=list)
    untold_lapses: dict[bad_readings.Group, bool] = field(default_factory=dict)
    metrics: dict[str, Latest] = field(default_factory=dict)
    # Those that are open, and that nobody has answered for.
    anomalies: list[Anomaly] = field(default_factory=list)
    routes: dict[str, KnownRoute] = field(default_factory=dict)
    # Of the routes that need a closer look: one has failed or is awaited, or its alarm is open.
    runs: dict[str, RecentRuns] = field(default_factory=dict)
    # Whether the workflow has ever asked a question that blocks a run.
    may_have_waited: bool = False
    # By route: when its last pause ended.
    resumed: dict[str, datetime] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    # Those that are open or were answered, oldest first.
    zone_cards: list[ZoneCard] = field(default_factory=list)
    # By the route that a schedule names.
    shifts: dict[str, Shift] = field(default_factory=dict)
    open: dict[Key, Alarm] = field(default_factory=dict)
    found: dict[Key, Facts] = field(default_factory=dict)
    # What went wrong since the last survey and is already over. It is told all the same.
    past: dict[Key, Facts] = field(default_factory=dict)
    # By route: what becomes of its failures.
    failure_states: dict[str, FailureState] = field(default_factory=dict)
    # By id: what was made of the runs that succeeded.
    compared: dict[int, FailureState] = field(default_factory=dict)
    # How many kinds of bad reading raised no alarm, and wait for a daily message.
    tolerated_lapses: int = 0
    deadlines: list[datetime] = field(default_factory=list)

    def passed(self, deadline: datetime | None) -> bool:
        """Whether the deadline has passed. One still to come is kept, as a time to look again."""
        if deadline and deadline > clock.now():
            self.deadlines.append(deadline)
        return deadline is not None and deadline <= clock.now()

    def is_unmended(self, heard_at: datetime | None, *keys: Key) -> bool:
        """Whether nothing has come since that alarm opened. What would have put it off cannot end it."""
        alarms = (self.open[key] for key in keys if key in self.open)
        return any(heard_at is None or heard_at < alarm.opened_at for alarm in alarms)

    def silent_for(
        self, allowed: timedelta, since: datetime, *keys: Key, schedules: Sequence[ScheduleSpec] = ()
    ) -> bool:
        """Whether the silence has lasted too long. Pauses and Pulse's downtime do not count."""
        if self.is_unmended(since, *keys):
            return self.passed(since + allowed)
        return self.passed(self.deadline(since, allowed, schedules))

    def deadline(self, start: datetime, allowed: timedelta, schedules: Sequence[ScheduleSpec]) -> datetime:
        """When `allowed` runs out, less pauses and downtime. After a lost report, it awaits one due soon."""
        outages = self.outages_since(start)
        deadline = uptime.moved_by([*outages, *self.pauses], start, start + allowed)
        for outage in outages if schedules else ():
            if outage.began_at < start + allowed:
                due = uptime.next_heard(outage, schedules, self.workflow.timezone)
                if due and due <= outage.ended_at + clock.HOUR:
                    deadline = max(deadline, due + max(each.grace for each in schedules))
        return deadline

    def lost_run(self, schedule: ScheduleSpec, since: datetime) -> datetime | None:
        """When the schedule's last overdue run was due, if Pulse was down while it could have reported."""
        if not (outages := self.outages_since(since)):
            return None
        before = clock.now() - schedule.grace + timedelta(seconds=1)
        due = schedule.last_occurrence(before, self.workflow.timezone)
        down = any(each.began_at < due + schedule.grace and due < each.ended_at for each in outages)
        return due if down and due > since else None

    def came_back_at(self, start: datetime, end: datetime) -> datetime | None:
        """When Pulse came back, if it was down at some time between these."""
        return next((each.ended_at for each in self.outages_since(start) if each.began_at < end), None)

    def last_busy(self, run: BriefRun) -> datetime:
        """When a run started, or last stopped waiting for its owner."""
        waited = waited_until(self.tx, self.tx.get_one(Run, run.id)) if self.may_have_waited else None
        return clock.latest(run.started_at, waited)

    def runs_compared(self, route: str) -> int:
        return max(RUNS_COMPARED, self.spec.fail_after_of(route) or 0)

    def failures_of(self, route: str, state: FailureState) -> list[int]:
        return [each.run_id for each in self.failures if (each.route, each.state) == (route, state)]

    @property
    def is_silenced(self) -> bool:
        return is_silenced(self.workflow)

    def fresh_for(self, metric: str) -> timedelta:
        return freshness(self.spec, metric, ZoneInfo(self.workflow.timezone))

    def outages_since(self, moment: datetime) -> list[Outage]:
        return [each for each in self.outages if each.ended_at > moment]


def is_silenced(workflow: Workflow) -> bool:
    return bool(workflow.paused_at or workflow.archived_at)
