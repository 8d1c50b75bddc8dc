"""The record of runs: those that Pulse starts, and those that it is told of, by whichever way.

Reports of a start and an end may arrive late, twice or in the wrong order.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, or_, select

from bot.lib import clock
from bot.memory import concerns, reflection
from bot.runs import after_run, run_warnings
from bot.runs.run_batch import LATEST_FIRST as LATEST_FIRST
from bot.runs.run_batch import NewRun, RunBatch
from bot.runs.run_outcomes import BAD, Outcome
from bot.runs.run_reports import RunReport as RunReport
from bot.runs.run_reports import as_name
from bot.spec.bodies import cleaned
from bot.wakeups import agent_queue
from bot.workflows.queries import look_at_alarms, spec_of
from pulse.command_output import LOG_KEPT
from pulse.masking import mask_known
from storage.queries import count, first
from storage.tables import Route, Run, RunStatus, Workflow
from storage.tables.base import as_stored
from storage.tables.runs import COMPARED, FailureState, RunOrigin

MOST_ROUTES = 100
ROUTE_COUNTS_FOR = 30 * clock.DAY
OTHER_ROUTES = "other-routes"
FAILURE_STANDS = "It was also reported as a success, and the failure stands; give each try its own id."

# With no alarm or card open, a run that has only just started or succeeded does nothing but move deadlines.
DEADLINES_MOVED_WITHIN = timedelta(seconds=5)


@dataclass(slots=True)
class _Merged:
    """What a report did to its run."""

    key: str
    warnings: list[str]
    # The end that it gave, if that was taken.
    ended_at: datetime | None = None
    had_ended: bool = False


def begin(tx: Session, workflow: Workflow, key: str, origin: RunOrigin, route: str, at: datetime) -> Run:
    """Adds a run that Pulse itself starts."""
    tx.add(run := Run(**vars(NewRun(workflow.id, key, origin, route, at))))
    return run


def end(
    tx: Session, workflow: Workflow, run: Run, outcome: Outcome, at: datetime, *, quietly: bool = False
) -> None:
    """Ends a run, or corrects how it ended. Ended `quietly`, it counts for alarms but no chore follows."""
    _close(run, outcome, at)
    hear(tx, workflow, run)
    if not quietly:
        after_run.follow(tx, workflow, run)


def hear(tx: Session, workflow: Workflow, run: Run) -> None:
    """Notes that the run's route has been heard from, and so is expected again."""
    _hear(batch := RunBatch(tx), workflow, run)
    batch.save()


def record(tx: Session, workflow: Workflow, report: RunReport, *, quietly: bool = False) -> Run:
    return record_all(tx, [(workflow, report)], quietly=quietly)[0]


def record_all(
    tx: Session, reports: Sequence[tuple[Workflow, RunReport]], *, quietly: bool = False
) -> list[Run]:
    """Stores reports of runs, in order. One taken `quietly` counts for alarms, but is no news."""
    batch = RunBatch(tx)
    batch.read_ahead(
        runs=[(workflow.id, as_stored(report.id)) for workflow, report in reports if report.id],
        routes=[(workflow.id, report.route or only_route(workflow)) for workflow, report in reports],
    )
    merged = [_merge(batch, *each) for each in reports]
    batch.save()
    return [_follow(batch, *each, did, quietly=quietly) for each, did in zip(reports, merged, strict=True)]


def _merge(batch: RunBatch, workflow: Workflow, report: RunReport) -> _Merged:
    now, warnings = clock.now(), list(report.warnings)
    route = _stored_route(batch, workflow, report.route, warnings)
    # A clock that runs ahead must not put off the next alarm.
    ended_at = None if report.status is RunStatus.STARTED else min(report.ended_at or now, now)
    started_at = min(report.started_at or ended_at or now, now)
    its_route = route or only_route(workflow)
    run = _meant_by(batch, workflow, report, its_route)
    had_ended = bool(run and run.ended_at)
    was_on, was_started = (run.route, run.started_at) if run else (its_route, started_at)
    if run is None:
        origin = RunOrigin.REPORT if report.id else RunOrigin.UNPAIRED
        key = as_stored(report.id) if report.id else f"ping-{secrets.token_hex(8)}"
        batch.add(run := NewRun(workflow.id, key, origin, its_route, started_at))
        _fill(run, report, route)
    elif run.ended_at is None and ended_at:
        _fill(run, report, route)
        run.started_at = min(started_at if report.started_at else run.started_at, ended_at)
    elif run.status is RunStatus.SUCCEEDED and ended_at and report.outcome([]).status in BAD:
        # The first end stands, unless it was a success and this one is not.
        _fill(run, report, route)
    elif run.ended_at and not ended_at and (started_at < run.started_at or (route and not run.route)):
        # The start came after the end, and knows two things that the end may not have.
        run.started_at, run.route = min(started_at, run.started_at), run.route or route or ""
    else:
        if run.status in BAD and report.outcome(run.steps).status is RunStatus.SUCCEEDED:
            warnings.append(FAILURE_STANDS)
        return _Merged(run.key, warnings)
    if ended_at:
        said = report.outcome(run.steps)
        _close(run, Outcome(said.status, said.error or run.error), clock.latest(ended_at, run.ended_at))
    _hear(batch, workflow, run)
    if (run.route, run.started_at) != (was_on, was_started):
        batch.save()
    if run.route != was_on:
        _forget_if_unused(batch.tx, workflow, was_on)
    return _Merged(run.key, warnings, ended_at, had_ended)


def _follow(batch: RunBatch, workflow: Workflow, report: RunReport, did: _Merged, *, quietly: bool) -> Run:
    """Queues what follows from a report, once its run is stored."""
    tx, run = batch.tx, batch.stored((workflow.id, did.key))
    assert run
    if did.ended_at and not quietly:
        after_run.follow(tx, workflow, run)
        for summary in report.concerns:
            concerns.raise_bare(tx, workflow, summary, run.key, None)
        for step in report.steps if did.ended_at > clock.now() - clock.DAY and not did.had_ended else ():
            reflection.step_ended(tx, workflow, run, step.name, step.status, run.log or "")
        # By the report, since a later one of the batch may have turned its success into a failure.
        if run.status in BAD and report.outcome(run.steps).status in BAD:
            agent_queue.run_failed(tx, workflow, run)
    run_warnings.warn(tx, workflow, run, did.warnings)
    return run


def _close(run: Run | NewRun, outcome: Outcome, at: datetime) -> None:
    run.status, run.error, run.ended_at = outcome.status, outcome.error, at
    run.stopped = outcome.stopped
    # A success that turns out to be a failure has yet to be told.
    if run.failure_state in COMPARED:
        run.failure_state = FailureState.NEW


def _hear(batch: RunBatch, workflow: Workflow, run: Run | NewRun) -> None:
    if run.origin is RunOrigin.LAUNCH:
        spec = spec_of(workflow)
        if run.route not in (*spec.routes, *(each.route for each in spec.schedules)):
            # One step that was tried alone is not a route.
            return
    batch.hear((workflow.id, run.route), run.ended_at or run.started_at)
    is_routine = run.status not in BAD and run.started_at == clock.now() and run.cost_usd is None
    can_wait = is_routine and not (workflow.open_alarms or workflow.open_decisions)
    look_at_alarms(batch.tx, workflow, DEADLINES_MOVED_WITHIN if can_wait else timedelta(0))


def _meant_by(batch: RunBatch, workflow: Workflow, report: RunReport, route: str) -> Run | NewRun | None:
    """Finds the run that a report is about. An end with no id belongs to the last start with none."""
    if report.id:
        return batch.run((workflow.id, as_stored(report.id)))
    last = None if report.status is RunStatus.STARTED else batch.under_way((workflow.id, route))
    return last if last and last.origin is RunOrigin.UNPAIRED else None


def _stored_route(batch: RunBatch, workflow: Workflow, name: str | None, warnings: list[str]) -> str | None:
    """The route under which a reported one counts. A new name is masked, and must find room."""
    if not name or batch.knows((workflow.id, name)):
        return name
    spec = spec_of(workflow)
    if name in {*spec.routes, *spec.steps, *(each.route for each in spec.schedules), *spec.watched_routes}:
        return name
    if (masked := mask_known(name)) != name:
        name = as_name(masked, "route", warnings)
    # Each route is watched and can alarm, so a date or an id in its name must not make them without end.
    since = clock.now() - ROUTE_COUNTS_FOR
    recent = or_(col(Route.heard_at) > since, col(Route.added_at) > since)
    batch.save()
    if count(batch.tx, select(Route.id).where(Route.workflow_id == workflow.id, recent)) < MOST_ROUTES:
        return name
    warnings.append(
        f"The route {name} would make more than {MOST_ROUTES} routes, so the run counts under "
        f"{OTHER_ROUTES}; name the job and not the run, or add the route to workflow.yml."
    )
    return OTHER_ROUTES


def add_to_log(run: Run | NewRun, text: str) -> None:
    run.log = f"{run.log or ''}\n{cleaned(text)}".strip()[-LOG_KEPT:]


def by_key(tx: Session, workflow: Workflow, key: str) -> Run | None:
    return RunBatch(tx).stored((workflow.id, as_stored(key)))


def latest(tx: Session, workflow: Workflow, route: str | None) -> Run | None:
    batch = RunBatch(tx)
    route = _stored_route(batch, workflow, route, []) or only_route(workflow)
    key = batch.latest((workflow.id, route))
    return None if key is None else batch.stored((workflow.id, key))


def _fill(run: Run | NewRun, report: RunReport, route: str | None) -> None:
    run.route = run.route or route or ""
    run.error = report.error or run.error
    run.cost_usd = run.cost_usd if report.cost_usd is None else report.cost_usd
    run.steps = [step.model_dump(mode="json") for step in report.steps] or run.steps
    if report.log:
        add_to_log(run, report.log)


def only_route(workflow: Workflow) -> str:
    """Where one route is scheduled, a run that names none is taken to be that one."""
    routes = {schedule.route for schedule in spec_of(workflow).schedules}
    return routes.pop() if len(routes) == 1 else ""


def _forget_if_unused(tx: Session, workflow: Workflow, name: str) -> None:
    """Drops a route that has no runs left, or the unnamed one would be expected for ever."""
    route = first(tx, select(Route).where(Route.workflow_id == workflow.id, Route.name == name))
    if route and not first(tx, select(Run.id).where(Run.workflow_id == workflow.id, Run.route == name)):
        tx.delete(route)
