"""A step that runs elsewhere. Its wait is a row and a deadline, so it outlasts Pulse and holds no worker."""

from datetime import datetime
from pathlib import Path

from sqlmodel import Session

from bot.decisions.waits import waited_until
from bot.execution import progress
from bot.lib import clock, phrases
from bot.runs import launch_end, launches, polls, remote_waits
from bot.runs.launch_end import MAYBE_DONE
from bot.runs.run_outcomes import Outcome
from bot.runs.step_orders import StepOrder, StepResult
from bot.workflows import tokens, uptime
from bot.workflows.queries import spec_of
from storage.queries import insert
from storage.tables import Launch, LaunchState, Run, RunStatus, Workflow
from storage.tables.connectors import RemoteStep, RemoteStepState


def next_step(tx: Session, launch_id: int) -> StepOrder | None:
    """The launch's next step to start. None while another service has the run, and once it is over."""
    launch = tx.get_one(Launch, launch_id)
    workflow = tx.get_one(Workflow, launch.workflow_id)
    if launch.state is LaunchState.WAITING:
        if remote_step := remote_waits.under_way(tx, workflow):
            _wait_on(tx, workflow, launch, remote_step)
            return None
        launch.state = LaunchState.RUNNING
    order = progress.next_step(tx, launch_id)
    if order and not order.step.command:
        _hand_over(tx, workflow, launch, order)
    return order


def sent(
    tx: Session, order: StepOrder, remote_run: int | None, *, confirmed: bool, refusal: str | None
) -> RemoteStep:
    """Stores what came of the request that starts a step. A report that arrived first knows better."""
    remote_step = remote_waits.of_run(tx, order.run)[-1]
    remote_step.confirmed = remote_step.confirmed or confirmed
    remote_step.remote_run = remote_run or remote_step.remote_run
    if refusal and remote_step.state is RemoteStepState.WAITING:
        finish(tx, remote_step, StepResult(RunStatus.FAILED, refusal))
    return remote_step


def finish(tx: Session, remote_step: RemoteStep, result: StepResult) -> None:
    """Ends a step. The first word of its end stands, unless that was a success and this is not."""
    workflow = tx.get_one(Workflow, remote_step.workflow_id)
    was, remote_step.state = remote_step.state, RemoteStepState.ENDED
    if was is RemoteStepState.WAITING:
        progress.finish_step(tx, remote_step.launch_id, _order(tx, workflow, remote_step), result)
        launches.look_at(tx, workflow, clock.now())
    elif was is RemoteStepState.STUCK:
        _correct(tx, workflow, remote_step, result)
    else:
        progress.overturn(tx, tx.get_one(Launch, remote_step.launch_id), remote_step.step, result)


def give_up(tx: Session, remote_step: RemoteStep, cause: str) -> None:
    """Stops waiting for a step. It is never sent again, since it may have done its work."""
    launch = tx.get_one(Launch, remote_step.launch_id)
    if launch.stopping:
        launch.reason = f"{launch.reason}, and {remote_step.step} had not reported, {MAYBE_DONE}"
    finish(tx, remote_step, StepResult(RunStatus.INTERRUPTED, f"{cause}, {MAYBE_DONE}", in_doubt=True))
    remote_step.state = RemoteStepState.STUCK


def _hand_over(tx: Session, workflow: Workflow, launch: Launch, order: StepOrder) -> None:
    """Stores the remote step before it is sent, so that a quick report or a restart finds it."""
    launch.state = LaunchState.WAITING
    remote_step = RemoteStep(
        workflow_id=workflow.id,
        launch_id=launch.id,
        run_id=tx.get_one(Run, launch.run_id).id,
        step=order.name,
        still_to_run=[step.model_dump(mode="json") for step in order.still_to_run],
        token_hash=tokens.hash_of(order.token),
        sent_at=clock.now(),
    )
    insert(tx, remote_step)
    if (remote := order.step.remote) and remote.feed:
        polls.expect(tx, workflow, remote.feed, token=remote.may_name_secrets[0])


def _wait_on(tx: Session, workflow: Workflow, launch: Launch, remote_step: RemoteStep) -> None:
    run, order = tx.get_one(Run, remote_step.run_id), _order(tx, workflow, remote_step)
    if launch.stopping:
        launch_end.withdraw_its_questions(tx, workflow, run)
    deadline = _deadline(tx, run, remote_step, order)
    if deadline > clock.now():
        launches.look_at(tx, workflow, deadline)
    elif (feed := remote_waits.feed_of(remote_step)) and polls.is_behind_on(tx, workflow, feed):
        launches.look_at(tx, workflow, clock.now() + polls.WHILE_A_STEP_WAITS)
    else:
        silent = "its end was not reported" if remote_step.confirmed else "its start was not confirmed"
        down = " (I was down for part of that time)" * bool(uptime.outages_since(tx, remote_step.sent_at))
        give_up(tx, remote_step, f"it is stuck: {silent} within {phrases.exact_span(order.time_limit)}{down}")


def _deadline(tx: Session, run: Run, remote_step: RemoteStep, order: StepOrder) -> datetime:
    """When the step's time is up. Neither a wait for the owner nor Pulse's own downtime counts."""
    start = clock.latest(remote_step.sent_at, waited_until(tx, run))
    return uptime.extended(tx, start, start + order.time_limit)


def _order(tx: Session, workflow: Workflow, remote_step: RemoteStep) -> StepOrder:
    run = tx.get_one(Run, remote_step.run_id)
    return StepOrder(
        name=remote_step.step,
        still_to_run=remote_waits.steps_of(remote_step),
        spec=spec_of(workflow),
        folder=Path(workflow.folder or ""),
        run=run.key,
        route=run.route,
        token="",
    )


def _correct(tx: Session, workflow: Workflow, remote_step: RemoteStep, result: StepResult) -> None:
    """Takes the late report of a step that was given up. It mends the record, and starts no further step."""
    launch = tx.get_one(Launch, remote_step.launch_id)
    progress.keep_result(tx, launch, _order(tx, workflow, remote_step), result)
    outcome = Outcome(result.status, result.error)
    if result.status is RunStatus.SUCCEEDED and len(remote_step.still_to_run) > 1:
        late = f"the step {remote_step.step} succeeded too late for the steps after it to run"
        outcome = Outcome(RunStatus.INTERRUPTED, late, stopped=tx.get_one(Run, remote_step.run_id).stopped)
    launch_end.correct(tx, workflow, launch, outcome)
