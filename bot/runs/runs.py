"""The record of runs: each is made by `begin` and ended by `end`, whether Pulse starts it or is told of it.

Reports of a start and an end may arrive late, twice or in the wrong order.
"""

import secrets
from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, or_, select

from bot.lib import clock
from bot.memory import concerns, reflection
from bot.runs import after_run, run_warnings
from bot.runs.run_outcomes import BAD, Outcome
from bot.runs.run_reports import RunReport as RunReport
from bot.runs.run_reports import as_name
from bot.spec.bodies import cleaned
from bot.wakeups import agent_queue
from bot.workflows.queries import spec_of
from pulse.command_output import LOG_KEPT
from pulse.masking import mask_known
from storage.queries import count, first
from storage.tables import Route, Run, RunStatus, Workflow
from storage.tables.runs import COMPARED, FailureState, RunOrigin

MOST_ROUTES = 100
ROUTE_COUNTS_FOR = 30 * clock.DAY
OTHER_ROUTES = "other-routes"
FAILURE_STANDS = "It was also reported as a success, and the failure stands; give each try its own id."

LATEST_FIRST = col(Run.started_at).desc(), col(Run.id).desc()
_ITS_RUNS = select(Run).where(col(Run.workflow_id) == bindparam("workflow"))
_WITH_KEY = _ITS_RUNS.where(col(Run.key) == bindparam("key"))
_LATEST = _ITS_RUNS.where(col(Run.route) == bindparam("route")).order_by(*LATEST_FIRST).limit(1)
_ROUTE = select(Route).where(
    col(Route.workflow_id) == bindparam("workflow"), col(Route.name) == bindparam("name")
)


def begin(tx: Session, workflow: Workflow, key: str, origin: RunOrigin, route: str, at: datetime) -> Run:
    """Adds a run that has started. Only the routine pings' batch writes runs by itself, for speed."""
    run = Run(
        workflow_id=workflow.id, key=key, origin=origin, route=route, status=RunStatus.STARTED, started_at=at
    )
    tx.add(run)
    return run


def end(
    tx: Session, workflow: Workflow, run: Run, outcome: Outcome, at: datetime, *, quietly: bool = False
) -> None:
    """Ends a run, or corrects how it ended. Ended `quietly`, it counts for alarms but no chore follows."""
    run.status, run.error, run.ended_at = outcome.status, outcome.error, at
    run.stopped = outcome.stopped
    # A success that turns out to be a failure has yet to be told.
    if run.failure_state in COMPARED:
        run.failure_state = FailureState.NEW
    hear(tx, workflow, run)
    if not quietly:
        after_run.follow(tx, workflow, run)


def record(tx: Session, workflow: Workflow, report: RunReport, *, quietly: bool = False) -> Run:
    """Stores a report of a run. One taken `quietly` counts for alarms, but is no news."""
    warnings = list(report.warnings)
    route = _stored_route(tx, workflow, report.route, warnings)
    run = _merge(tx, workflow, report.model_copy(update={"route": route}), quietly=quietly)
    if run.status in BAD and report.outcome(run.steps).status is RunStatus.SUCCEEDED:
        warnings.append(FAILURE_STANDS)
    run_warnings.warn(tx, workflow, run, warnings)
    return run


def _merge(tx: Session, workflow: Workflow, report: RunReport, *, quietly: bool) -> Run:
    now = clock.now()
    # A clock that runs ahead must not put off the next alarm.
    ended_at = None if report.status is RunStatus.STARTED else min(report.ended_at or now, now)
    started_at = min(report.started_at or ended_at or now, now)
    run = _meant_by(tx, workflow, report)
    had_ended = bool(run and run.ended_at)
    was_on = run.route if run else report.route or only_route(workflow)
    if run is None:
        origin = RunOrigin.REPORT if report.id else RunOrigin.UNPAIRED
        run = begin(tx, workflow, report.id or unpaired_key(), origin, was_on, started_at)
        _fill(run, report)
    elif run.ended_at is None and ended_at:
        _fill(run, report)
        run.started_at = min(started_at if report.started_at else run.started_at, ended_at)
    elif run.status is RunStatus.SUCCEEDED and ended_at and report.outcome([]).status in BAD:
        # The first end stands, unless it was a success and this one is not.
        _fill(run, report)
    elif run.ended_at and not ended_at and (started_at < run.started_at or (report.route and not run.route)):
        # The start came after the end, and knows two things that the end may not have.
        run.started_at, run.route = min(started_at, run.started_at), run.route or report.route or ""
    else:
        return run
    if ended_at:
        said = report.outcome(run.steps)
        outcome = Outcome(said.status, said.error or run.error)
        end(tx, workflow, run, outcome, clock.latest(ended_at, run.ended_at), quietly=quietly)
    else:
        hear(tx, workflow, run)
    if run.route != was_on:
        _forget_if_unused(tx, workflow, was_on)
    if ended_at and not quietly:
        for summary in report.concerns:
            concerns.raise_bare(tx, workflow, summary, run.key, None)
        for step in report.steps if ended_at > now - clock.DAY and not had_ended else ():
            reflection.step_ended(tx, workflow, run, step.name, step.status, run.log or "")
        if run.status is not RunStatus.SUCCEEDED:
            agent_queue.run_failed(tx, workflow, run)
    return run


def _meant_by(tx: Session, workflow: Workflow, report: RunReport) -> Run | None:
    """Finds the run that a report is about. An end with no id belongs to the last start with none."""
    if report.id:
        return by_key(tx, workflow, report.id)
    last = None if report.status is RunStatus.STARTED else latest(tx, workflow, report.route)
    return last if last and last.ended_at is None and last.origin is RunOrigin.UNPAIRED else None


def _stored_route(tx: Session, workflow: Workflow, name: str | None, warnings: list[str]) -> str | None:
    """The route under which a reported one counts. A new name is masked, and must find room."""
    spec = spec_of(workflow)
    planned = {*spec.routes, *spec.steps, *(each.route for each in spec.schedules), *spec.watched_routes}
    if not name or name in planned or _route(tx, workflow, name):
        return name
    if (masked := mask_known(name)) != name:
        name = as_name(masked, "route", warnings)
    # Each route is watched and can alarm, so a date or an id in its name must not make them without end.
    since = clock.now() - ROUTE_COUNTS_FOR
    recent = or_(col(Route.heard_at) > since, col(Route.added_at) > since)
    if count(tx, select(Route.id).where(Route.workflow_id == workflow.id, recent)) < MOST_ROUTES:
        return name
    warnings.append(
        f"The route {name} would make more than {MOST_ROUTES} routes, so the run counts under "
        f"{OTHER_ROUTES}; name the job and not the run, or add the route to workflow.yml."
    )
    return OTHER_ROUTES


def add_to_log(run: Run, text: str) -> None:
    run.log = log_with(run.log, text)


def log_with(log: str | None, text: str) -> str:
    return f"{log or ''}\n{cleaned(text)}".strip()[-LOG_KEPT:]


def by_key(tx: Session, workflow: Workflow, key: str) -> Run | None:
    return tx.exec(_WITH_KEY, params={"workflow": workflow.id, "key": key}).first()


def latest(tx: Session, workflow: Workflow, route: str | None) -> Run | None:
    route = _stored_route(tx, workflow, route, []) or only_route(workflow)
    return tx.exec(_LATEST, params={"workflow": workflow.id, "route": route}).first()


def unpaired_key() -> str:
    return f"ping-{secrets.token_hex(8)}"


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
    """Notes that the run's route has been heard from, and so is expected again."""
    if run.origin is RunOrigin.LAUNCH:
        spec = spec_of(workflow)
        if run.route not in (*spec.routes, *(each.route for each in spec.schedules)):
            # One step that was tried alone is not a route.
            return
    heard_at = run.ended_at or run.started_at
    if route := _route(tx, workflow, run.route):
        route.heard_at = max(route.heard_at, heard_at)
    else:
        tx.add(Route(workflow_id=workflow.id, name=run.route, heard_at=heard_at, added_at=clock.now()))


def _route(tx: Session, workflow: Workflow, name: str) -> Route | None:
    return tx.exec(_ROUTE, params={"workflow": workflow.id, "name": name}).first()


def _forget_if_unused(tx: Session, workflow: Workflow, name: str) -> None:
    """Drops a route that has no runs left, or the unnamed one would be expected for ever."""
    route = _route(tx, workflow, name)
    if route and not first(tx, select(Run.id).where(Run.workflow_id == workflow.id, Run.route == name)):
        tx.delete(route)
