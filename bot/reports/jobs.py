"""A goal's jobs, and how each stands. A job is a source, or a route that is scheduled or has run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

import sqlalchemy
from sqlalchemy import bindparam, union_all
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from bot.alarms.kinds import RUN_ALARMS
from bot.alarms.ledger import open_alarms
from bot.lib import clock
from bot.runs.run_outcomes import BAD
from bot.runs.runs import LATEST_FIRST
from bot.spec import ScheduleSpec
from bot.spec.plan import own_schedules
from bot.spec.source_steps import source_schedules
from bot.workflows.queries import rescheduled_at, spec_of
from storage.queries import rows
from storage.tables import Alarm, AlarmKind, Route, Run, RunStatus, Workflow
from storage.tables.runs import NEVER_HEARD, FailureState

RECENT_RUNS = 10


class JobState(Enum):
    """In the order of the list: the troubled first."""

    FAILING = auto()
    STUCK = auto()
    QUIET = auto()
    UNUSUAL = auto()
    # Its last run failed, which was too little for an alarm.
    FAILED = auto()
    PAUSED = auto()
    NEW = auto()
    WORKING = auto()


_ALARMED = {
    AlarmKind.FAILING: JobState.FAILING,
    AlarmKind.STUCK: JobState.STUCK,
    AlarmKind.NO_RUN: JobState.QUIET,
    AlarmKind.UNUSUAL_RUN: JobState.UNUSUAL,
}


class RunResult(NamedTuple):
    """A run without its log."""

    id: int
    status: RunStatus
    started_at: datetime
    ended_at: datetime | None
    stopped: bool
    failure_state: FailureState

    @classmethod
    def of(cls, run: Run) -> "RunResult":
        return cls(*(getattr(run, name) for name in cls._fields))

    @property
    def has_failed(self) -> bool:
        return self.status in BAD and not self.stopped

    @property
    def is_odd(self) -> bool:
        return self.failure_state in (FailureState.ODD, FailureState.ODD_TOLD)

    @property
    def took(self) -> timedelta | None:
        """Unknown for a run that reported only its end."""
        return self.ended_at - self.started_at if self.ended_at and self.ended_at > self.started_at else None


@dataclass
class Job:
    route: str
    schedules: Sequence[ScheduleSpec]
    heard_at: datetime | None = None
    paused_at: datetime | None = None
    resumed_at: datetime | None = None
    # The last run whose result is known.
    last: RunResult | None = None
    alarms: list[Alarm] = field(default_factory=list)
    # Newest first. `add_recent_runs` fills it.
    recent: list[RunResult] = field(default_factory=list)

    @property
    def state(self) -> JobState:
        if self.paused_at:
            return JobState.PAUSED
        if self.alarms:
            return min((_ALARMED[each.kind] for each in self.alarms), key=lambda state: state.value)
        if self.last is None:
            return JobState.NEW
        return JobState.FAILED if self.last.has_failed else JobState.WORKING

    @property
    def running_since(self) -> datetime | None:
        return next((run.started_at for run in self.recent[:1] if run.status is RunStatus.STARTED), None)


_LAST = aliased(Run)
_LAST_ID = (
    select(Run.id)
    .where(Run.workflow_id == Route.workflow_id, Run.route == Route.name, Run.status != RunStatus.STARTED)
    .order_by(*LATEST_FIRST)
    .limit(1)
    .correlate(Route)
)
_ROUTES = (
    sqlalchemy.select(col(Route.name), col(Route.heard_at), col(Route.paused_at), col(Route.resumed_at))
    .add_columns(*(getattr(_LAST, name) for name in RunResult._fields))
    .select_from(Route)
    .outerjoin(_LAST, col(_LAST.id) == _LAST_ID.scalar_subquery())
    .where(col(Route.workflow_id) == bindparam("workflow"))
)


def jobs_of(tx: Session, workflow: Workflow) -> list[Job]:
    """Every job, the troubled first."""
    spec, jobs = spec_of(workflow), dict[str, Job]()
    scheduled = {each.route for each in spec.schedules}
    for name, heard_at, paused_at, resumed_at, *last in rows(tx, _ROUTES, workflow=workflow.id):
        result = RunResult(*last) if last[0] else None
        heard_at = None if heard_at == NEVER_HEARD else heard_at
        if heard_at or paused_at or name in scheduled:
            jobs[name] = Job(name, spec.schedules_of(name), heard_at, paused_at, resumed_at, result)
    sources = [_source(tx, workflow, each) for each in source_schedules(spec)]
    if not (jobs or scheduled or sources):
        return []
    alarms = [each for each in open_alarms(tx, workflow) if each.kind in RUN_ALARMS]
    # A schedule that names no route is shown with the routes that meet it, unless it has an alarm of its own.
    if jobs.keys() - scheduled and all(each.subject for each in alarms):
        scheduled.discard("")
    for name in scheduled - jobs.keys():
        jobs[name] = Job(name, spec.schedules_of(name))
    for alarm in alarms:
        if alarm.subject in jobs:
            jobs[alarm.subject].alarms.append(alarm)
    return sorted(
        [*jobs.values(), *sources], key=lambda job: (job.state.value, job.route.casefold(), job.route)
    )


def _source(tx: Session, workflow: Workflow, schedule: ScheduleSpec) -> Job:
    last = next(map(RunResult.of, runs_of(tx, workflow, schedule.route, 0, 1)), None)
    return Job(schedule.route, [schedule], last.started_at if last else None, last=last)


def add_recent_runs(tx: Session, workflow: Workflow, jobs: Sequence[Job]) -> None:
    """Reads the last few runs of a page of jobs, in one query that the index answers."""
    columns = col(Run.route), *(getattr(Run, name) for name in RunResult._fields)
    newest = sqlalchemy.select(*columns).where(col(Run.workflow_id) == workflow.id).order_by(*LATEST_FIRST)
    by_route = {job.route: job for job in jobs if job.heard_at}
    if not by_route:
        return
    parts = (newest.where(col(Run.route) == name).limit(RECENT_RUNS).subquery().select() for name in by_route)
    for route, *run in tx.connection().execute(union_all(*parts)):
        by_route[route].recent.append(RunResult(*run))
    for job in jobs:
        job.recent.sort(key=lambda run: (run.started_at, run.id), reverse=True)


def next_due(workflow: Workflow, job: Job) -> datetime | None:
    """When its schedules next expect a run. That is past for a run that is late, but within its grace."""
    if job.paused_at or workflow.paused_at:
        return None
    return min((_next_due(workflow, job, each) for each in job.schedules), default=None)


def _next_due(workflow: Workflow, job: Job, schedule: ScheduleSpec) -> datetime:
    is_own = schedule in own_schedules(spec_of(workflow))
    # Runs that fell due before these are excused, and those past their grace are an alarm's to tell.
    begins = clock.latest(workflow.created_at, rescheduled_at(workflow, schedule.route), job.resumed_at)
    after = clock.now() if is_own else max(begins, clock.now() - schedule.grace)
    if schedule.every and not is_own:
        schedule = schedule.counted_from(job.heard_at or begins)
        after = clock.latest(after, job.heard_at)
    elif job.heard_at and not is_own:
        after = max(after, job.heard_at + min(clock.SKEW, schedule.grace))
    return schedule.next_occurrence(after, workflow.timezone)


def runs_of(tx: Session, workflow: Workflow, route: str, skip: int, limit: int) -> Sequence[Run]:
    query = select(Run).where(Run.workflow_id == workflow.id, Run.route == route)
    return tx.exec(query.order_by(*LATEST_FIRST).offset(skip).limit(limit)).all()
