"""One look at a workflow: what is wrong with it now, and when to look again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlmodel import Session

from bot import clock, uptime
from bot.readings.latest import Latest
from bot.spec import ScheduleSpec, WorkflowSpec
from bot.status.freshness import freshness
from storage.tables import Alarm, AlarmKind, Outage, Workflow


class Facts(BaseModel):
    """What an alarm's message says. Its kind decides which of these are known."""

    since: datetime | None = None
    expected: datetime | None = None
    allowed: timedelta | None = None
    value: float | None = None
    count: int = 0
    detail: str | None = None
    doubted: float | None = None
    # One of several routes, expected only because it once ran.
    retirable: bool = False


def facts_of(alarm: Alarm) -> Facts:
    return Facts.model_validate_json(alarm.facts)


class HeardRoute(NamedTuple):
    heard_at: datetime
    # Its last run succeeded and none has started since, so its runs need no closer look.
    calm: bool


@dataclass
class Survey:
    tx: Session
    workflow: Workflow
    spec: WorkflowSpec
    outages: Sequence[Outage]
    # Those that are open or ended in the last day, oldest first.
    alarms: list[Alarm] = field(default_factory=list)
    metrics: dict[str, Latest] = field(default_factory=dict)
    routes: dict[str, HeardRoute] = field(default_factory=dict)
    # By kind and subject, which is a metric or a route.
    open: dict[tuple[AlarmKind, str], Alarm] = field(default_factory=dict)
    found: dict[tuple[AlarmKind, str], Facts] = field(default_factory=dict)
    deadlines: list[datetime] = field(default_factory=list)

    def passed(self, deadline: datetime | None) -> bool:
        """A deadline still to come is kept, as a time to look again."""
        if deadline and deadline > clock.now():
            self.deadlines.append(deadline)
        return deadline is not None and deadline <= clock.now()

    def silent_for(self, allowed: timedelta, since: datetime, schedules: Sequence[ScheduleSpec] = ()) -> bool:
        """Time that the goal was paused, or that Pulse was down, is not the workflow's silence."""
        start = clock.latest(since, self.workflow.resumed_at)
        deadline = uptime.moved_by(self.outages_since(start), start, start + allowed)
        # However short the outage, a scheduled report that fell into it is made good only by the next.
        for outage in self.outages_since(start) if schedules else ():
            due = uptime.next_heard(outage, schedules, self.workflow.timezone)
            if due and outage.began_at < deadline:
                deadline = max(deadline, due + max(each.grace for each in schedules))
        return self.passed(deadline)

    def fresh_for(self, metric: str) -> timedelta:
        return freshness(self.spec, metric, ZoneInfo(self.workflow.timezone))

    def outages_since(self, moment: datetime) -> list[Outage]:
        return [each for each in self.outages if each.ended_at > moment]

    def before_resuming(self, moment: datetime) -> bool:
        """What went wrong before or during a pause is not raised when the pause ends."""
        return self.workflow.resumed_at is not None and moment < self.workflow.resumed_at
