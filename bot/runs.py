"""Runs, as workflows report them. Starts and ends may arrive late, twice or in the wrong order."""

import secrets
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator
from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot import clock, concerns
from bot.agent import waking
from bot.errors import Conflict
from bot.goals.lookup import look_at_alarms, spec_of
from bot.learning import reflection
from bot.reports import Amount, Body, Key, Moment, cleaned
from bot.spec.names import Name
from bot.validation import shown
from bot.workflows import after_run
from storage.queries import count, first, insert, rows
from storage.tables import Launch, Route, Run, RunStatus, Workflow

LOG_KEPT = 10_000
ERROR_KEPT = 2_000
UNPAIRED = "ping-"
MOST_ROUTES = 100
ROUTE_COUNTS_FOR = 30 * clock.DAY

# Masked before it is cut, so that half a secret is never left.
Log = Annotated[str, AfterValidator(lambda text: cleaned(text)[-LOG_KEPT:])]
Error = Annotated[str, AfterValidator(lambda text: cleaned(text)[:ERROR_KEPT])]

LATEST_FIRST = col(Run.started_at).desc(), col(Run.id).desc()
_ITS_RUNS = select(Run).where(col(Run.workflow_id) == bindparam("workflow"))
_WITH_KEY = _ITS_RUNS.where(col(Run.key) == bindparam("key"))
_LATEST = _ITS_RUNS.where(col(Run.route) == bindparam("route")).order_by(*LATEST_FIRST).limit(1)
_ITS_LAUNCH = select(Launch.id).where(col(Launch.run_id) == bindparam("run"))
_ROUTE = select(Route).where(
    col(Route.workflow_id) == bindparam("workflow"), col(Route.name) == bindparam("name")
)


class StepReport(Body):
    name: Name
    status: RunStatus
    error: Error | None = None
    cost_usd: Annotated[Amount, Field(ge=0)] | None = None


class RunReport(Body):
    id: Key = Field(description="the same for a run's start and its end")
    status: RunStatus = Field(description="started, succeeded, failed or interrupted")
    route: Name | None = None
    step: Name | None = Field(default=None, description="which webhook step of a run that Pulse started")
    started_at: Moment | None = None
    ended_at: Moment | None = None
    error: Error | None = Field(default=None, description=f"the first {ERROR_KEPT:,} characters are kept")
    log: Log | None = Field(default=None, description=f"the last {LOG_KEPT:,} characters are kept")
    cost_usd: Annotated[Amount, Field(ge=0)] | None = None
    steps: list[StepReport] = Field(default=[], max_length=200)
    concerns: list[Error] = Field(default=[], max_length=50, description="bare ones, a line each")

    @model_validator(mode="after")
    def _times_agree(self) -> Self:
        if self.ended_at and self.status is RunStatus.STARTED:
            raise ValueError("ended_at cannot go with the status started; remove it, or say how it ended.")
        if self.started_at and self.ended_at and self.ended_at < self.started_at:
            raise ValueError("ended_at is before started_at; correct one of them.")
        return self


def record(tx: Session, workflow: Workflow, report: RunReport, *, quietly: bool = False) -> Run:
    """A run that is taken `quietly` counts for alarms, but is no news: nothing follows its end."""
    now = clock.now()
    # A clock that runs ahead must not put off the next alarm.
    ended_at = None if report.status is RunStatus.STARTED else min(report.ended_at or now, now)
    started_at = min(report.started_at or ended_at or now, now)
    run = by_key(tx, workflow, report.id)
    # What became of a run that Pulse started is for Pulse to say.
    if run and rows(tx, _ITS_LAUNCH, run=run.id):
        return run
    had_ended = bool(run and run.ended_at)
    was_on = run.route if run else report.route or only_route(workflow)
    if run is None:
        run = Run(
            workflow_id=workflow.id, key=report.id, route=was_on, status=report.status, started_at=started_at
        )
        _fill(run, report)
        run.ended_at = ended_at
        insert(tx, run)
    elif run.ended_at is None and ended_at:
        _fill(run, report)
        run.status, run.ended_at = report.status, ended_at
        run.started_at = min(started_at if report.started_at else run.started_at, ended_at)
    elif run.ended_at and not ended_at and (started_at < run.started_at or (report.route and not run.route)):
        # The start came after the end, and knows two things that the end may not have.
        run.started_at, run.route = min(started_at, run.started_at), run.route or report.route or ""
    else:
        return run
    hear(tx, workflow, run)
    if run.route != was_on:
        _forget_if_unused(tx, workflow, was_on)
    if ended_at and not (had_ended or quietly):
        after_run.follow(tx, workflow, run)
        for summary in report.concerns:
            concerns.raise_bare(tx, workflow, summary, run.key, None)
        for step in report.steps if ended_at > now - clock.DAY else ():
            reflection.step_ended(tx, workflow, run, step.name, step.status, run.log or "")
        if run.status is not RunStatus.SUCCEEDED:
            waking.run_failed(tx, workflow, run)
    look_at_alarms(tx, workflow)
    return run


def require_room_for_route(tx: Session, workflow: Workflow, name: str | None) -> None:
    """Each route is watched and can alarm, so a date or an id in its name must not make them without end."""
    spec = spec_of(workflow)
    planned = {*spec.routes, *spec.steps, *(schedule.route for schedule in spec.schedules)}
    if not name or name in planned or _route(tx, workflow, name):
        return
    routes = select(Route.id).where(Route.workflow_id == workflow.id)
    if count(tx, routes.where(Route.heard_at > clock.now() - ROUTE_COUNTS_FOR)) >= MOST_ROUTES:
        mend = "name the job and not the run, or add the route to workflow.yml"
        raise Conflict(
            f"route {shown(name)} would make more than {MOST_ROUTES} routes; {mend}.", field="route"
        )


def add_to_log(run: Run, text: str) -> None:
    run.log = log_with(run.log, text)


def log_with(log: str | None, text: str) -> str:
    return f"{log or ''}\n{cleaned(text)}".strip()[-LOG_KEPT:]


def by_key(tx: Session, workflow: Workflow, key: str) -> Run | None:
    return tx.exec(_WITH_KEY, params={"workflow": workflow.id, "key": key}).first()


def latest(tx: Session, workflow: Workflow, route: str | None) -> Run | None:
    return tx.exec(_LATEST, params={"workflow": workflow.id, "route": route or only_route(workflow)}).first()


def key_for_ping(tx: Session, workflow: Workflow, route: str | None, status: RunStatus) -> str:
    """A ping with no run id ends the run that the last such ping started."""
    last = None if status is RunStatus.STARTED else latest(tx, workflow, route)
    if last and last.ended_at is None and last.key.startswith(UNPAIRED):
        return last.key
    return unpaired_key()


def unpaired_key() -> str:
    return UNPAIRED + secrets.token_hex(8)


def _fill(run: Run, report: RunReport) -> None:
    run.route = run.route or report.route or ""
    run.error = report.error or run.error
    run.cost_usd = run.cost_usd if report.cost_usd is None else report.cost_usd
    run.steps = [step.model_dump(mode="json") for step in report.steps] or run.steps
    if report.log:
        add_to_log(run, report.log)


def only_route(workflow: Workflow) -> str:
    """Where one route is scheduled, a run that names none is taken to be that one."""
    routes = {schedule.route for schedule in spec_of(workflow).schedules}
    return routes.pop() if len(routes) == 1 else ""


def hear(tx: Session, workflow: Workflow, run: Run) -> None:
    heard_at = run.ended_at or run.started_at
    if route := _route(tx, workflow, run.route):
        route.heard_at = max(route.heard_at, heard_at)
    else:
        tx.add(Route(workflow_id=workflow.id, name=run.route, heard_at=heard_at))


def _route(tx: Session, workflow: Workflow, name: str) -> Route | None:
    return tx.exec(_ROUTE, params={"workflow": workflow.id, "name": name}).first()


def _forget_if_unused(tx: Session, workflow: Workflow, name: str) -> None:
    """A run that learns its route late must not leave the unnamed route expected for ever."""
    route = _route(tx, workflow, name)
    if route and not first(tx, select(Run.id).where(Run.workflow_id == workflow.id, Run.route == name)):
        tx.delete(route)
