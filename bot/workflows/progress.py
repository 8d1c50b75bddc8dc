"""A run that Pulse starts, step by step. Whether it may go on is asked afresh before every step."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from sqlmodel import Session, col, select

from bot import clock, concerns, outbox, phrases, runs, tokens
from bot.actions.approvals import ask_again
from bot.actions.needs import of_steps, past_budget, unmet
from bot.agent import waking
from bot.decisions import cards
from bot.errors import Refusal
from bot.goals.lookup import look_again, spec_of
from bot.outbox import Address
from bot.readings import recording
from bot.shows import Say
from bot.spec import StepSpec
from bot.workflows import launches
from bot.workflows.plan import fingerprint, steps_of
from storage.queries import first, insert
from storage.tables import Authority, Decision, DecisionState, Launch, LaunchState, Run, RunStatus, Workflow

USUAL_TIME_LIMIT = clock.HOUR
LEFTOVER_CHECKED_EVERY = timedelta(seconds=5)
PLAN_CHANGED = "the plan changed"
CRASHED = "Pulse stopped while it was running, so its outcome is unknown"


@dataclass(frozen=True)
class StepOrder:
    name: str
    step: StepSpec
    folder: Path
    time_limit: timedelta
    run: str
    route: str
    token: str


@dataclass(frozen=True)
class StepResult:
    status: RunStatus
    error: str | None = None
    log: str = ""
    cost_usd: float | None = None
    readings: Sequence[tuple[str, float, datetime]] = ()
    concerns: Sequence[str] = ()


def next_step(tx: Session, launch_id: int) -> StepOrder | None:
    """None once the run is over, for whatever reason."""
    launch = tx.get_one(Launch, launch_id)
    workflow = tx.get_one(Workflow, launch.workflow_id)
    if launch.state not in (LaunchState.QUEUED, LaunchState.RUNNING):
        return None
    run = tx.get(Run, launch.run_id) if launch.run_id else None
    if reason := _why_not(tx, workflow, launch, len(run.steps) if run else 0):
        _end(tx, workflow, launch, RunStatus.INTERRUPTED, reason)
        return None
    run = run or _begin(tx, workflow, launch)
    name, step = steps_of(spec_of(workflow), launch.name)[len(run.steps)]
    time_limit = step.timeout or USUAL_TIME_LIMIT
    run.steps = [*run.steps, {"name": name, "status": RunStatus.STARTED}]
    launch.step_ends_at = clock.now() + time_limit
    token = tokens.issue_for_step(tx, workflow, run.key, name)
    return StepOrder(name, step, Path(workflow.folder or ""), time_limit, run.key, run.route, token)


def note_process(tx: Session, launch_id: int, process_group: int) -> None:
    tx.get_one(Launch, launch_id).process_group = process_group


def is_stopped(tx: Session, launch_id: int) -> bool:
    return tx.get_one(Launch, launch_id).reason is not None


def finish_step(tx: Session, launch_id: int, order: StepOrder, result: StepResult) -> None:
    launch = tx.get_one(Launch, launch_id)
    workflow, run = tx.get_one(Workflow, launch.workflow_id), tx.get_one(Run, launch.run_id)
    launch.process_group = None
    tokens.revoke_for_run(tx, workflow, run.key)
    run.steps = [
        *run.steps[:-1],
        {"name": order.name, "status": result.status, "error": result.error, "cost_usd": result.cost_usd},
    ]
    run.cost_usd = run.cost_usd if result.cost_usd is None else (run.cost_usd or 0) + result.cost_usd
    runs.add_to_log(run, f"[{order.name}]\n{result.log}")
    for place, (metric, value, at) in enumerate(result.readings[: recording.MOST_AT_ONCE]):
        try:
            recording.record(
                tx,
                workflow,
                recording.ReadingReport(
                    metric=metric[:200],
                    value=value,
                    at=at,
                    run=run.key,
                    id=f"{run.key}:{len(run.steps)}:{place}",
                ),
            )
        except (Refusal, ValueError) as refusal:
            runs.add_to_log(
                run,
                f"Pulse did not store METRIC: {metric}. {refusal if isinstance(refusal, Refusal) else ''}",
            )
    for summary in result.concerns:
        concerns.raise_bare(tx, workflow, summary, run.key, order.name)
    if result.status is not RunStatus.SUCCEEDED:
        _end(tx, workflow, launch, result.status, launch.reason or f"{order.name}: {result.error}")
    elif len(run.steps) == len(spec_of(workflow).routes.get(launch.name, [launch.name])) and _unchanged(
        workflow, launch
    ):
        _end(tx, workflow, launch, RunStatus.SUCCEEDED, None)


def next_launch(tx: Session, workflow_id: int) -> int | None:
    """Its caller holds the workflow's lock, so a run that is still marked as running was cut off."""
    workflow = tx.get_one(Workflow, workflow_id)
    _give_up_running(tx, workflow)
    return next((launch.id for launch in launches.unfinished(tx, workflow)), None)


def wait_for_leftover(tx: Session, workflow_id: int) -> int | None:
    """A step has outlived a crash. Gives its process group once that has had its time."""
    workflow = tx.get_one(Workflow, workflow_id)
    _give_up_running(tx, workflow)
    for launch in launches.unfinished(tx, workflow):
        launch.due_at = clock.now() + LEFTOVER_CHECKED_EVERY
    left = select(Launch).where(Launch.workflow_id == workflow_id, col(Launch.process_group).is_not(None))
    if not (last := first(tx, left.order_by(col(Launch.id).desc()))):
        return None
    overdue = last.step_ends_at is None or last.step_ends_at <= clock.now()
    last.due_at = None if overdue else last.step_ends_at
    return last.process_group if overdue else None


def _give_up_running(tx: Session, workflow: Workflow) -> None:
    """A step that was cut off may have done its work, so it is not run again by itself."""
    watched = select(Launch).where(Launch.workflow_id == workflow.id, col(Launch.due_at).is_not(None))
    for launch in tx.exec(watched).all():
        if launch.state is LaunchState.ENDED:
            launch.due_at = None
        elif launch.state is LaunchState.RUNNING:
            run = tx.get_one(Run, launch.run_id)
            tokens.revoke_for_run(tx, workflow, run.key)
            cut_off = {"status": RunStatus.INTERRUPTED}
            run.steps = [
                step | cut_off if step["status"] == RunStatus.STARTED else step for step in run.steps
            ]
            _end(tx, workflow, launch, RunStatus.INTERRUPTED, CRASHED)


def _why_not(tx: Session, workflow: Workflow, launch: Launch, steps_done: int) -> str | None:
    if launch.reason:
        return launch.reason
    if workflow.held_at or workflow.paused_at or workflow.archived_at:
        return "the workflow was put on hold, paused or archived"
    revised = launch.authority is Authority.APPROVAL and launch.plan_revision != workflow.plan_revision
    if not _unchanged(workflow, launch) or (revised and not steps_done):
        return PLAN_CHANGED
    if (
        launch.authority in (Authority.AUTONOMY, Authority.SCHEDULE)
        and not steps_done
        and past_budget(tx, workflow)
    ):
        return "the month’s budget was used up"
    still_to_run = [step for _, step in steps_of(spec_of(workflow), launch.name)[steps_done:]]
    if launch.authority is Authority.AUTONOMY and unmet(workflow, of_steps(still_to_run)):
        return "the owner no longer allows it without asking"
    return None


def _unchanged(workflow: Workflow, launch: Launch) -> bool:
    return launch.fingerprint == fingerprint(spec_of(workflow), launch.name)


def _begin(tx: Session, workflow: Workflow, launch: Launch) -> Run:
    key = f"pulse-{launch.id}-{secrets.token_hex(3)}"
    run = insert(
        tx,
        Run(
            workflow_id=workflow.id,
            key=key,
            route=launch.name,
            status=RunStatus.STARTED,
            started_at=clock.now(),
        ),
    )
    launch.state, launch.run_id = LaunchState.RUNNING, run.id
    _count_for_alarms(tx, workflow, run)
    return run


def _count_for_alarms(tx: Session, workflow: Workflow, run: Run) -> None:
    """One step that was tried alone is not a route to expect again."""
    spec = spec_of(workflow)
    if run.route in (*spec.routes, *(each.route for each in spec.schedules)):
        runs.hear(tx, workflow, run)
    look_again(tx, workflow)


def _end(tx: Session, workflow: Workflow, launch: Launch, status: RunStatus, reason: str | None) -> None:
    run = tx.get(Run, launch.run_id) if launch.run_id else None
    on_purpose = launch.reason is not None
    launch.state, launch.due_at, launch.reason = (
        LaunchState.ENDED if run else LaunchState.SKIPPED,
        None,
        reason,
    )
    how = {RunStatus.SUCCEEDED: "succeeded", RunStatus.FAILED: "failed"}.get(
        status, "was cut short" if run else "did not start"
    )
    told = f"The run of {launch.name} {how}" + (
        f": {phrases.one_line(reason, 400).rstrip('.')}." if reason else "."
    )
    if run:
        run.status, run.ended_at, run.error = status, clock.now(), reason
        _count_for_alarms(tx, workflow, run)
    if decision := tx.get(Decision, launch.decision_id) if launch.decision_id else None:
        if reason == PLAN_CHANGED and not run:
            ask_again(tx, workflow, decision, "The plan changed before the run began")
        else:
            failed = DecisionState.UNKNOWN if reason == CRASHED else DecisionState.FAILED
            cards.close(tx, workflow, decision, failed if reason else DecisionState.APPLIED, told)
    if launch.address and launch.person:
        outbox.post(tx, Say(text=told, goal=workflow.id), Address.read(launch.address))
    waking.run_ended(tx, workflow, launch, run, told, on_purpose=on_purpose)
    if not launches.unfinished(tx, workflow):
        waking.workflow_is_free(tx, workflow)
