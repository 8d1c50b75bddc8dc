"""A run that Pulse starts, step by step. Whether it may go on is asked afresh before every step."""

import secrets
from datetime import timedelta
from pathlib import Path

from sqlmodel import Session

from bot.actions.approvals import ask_again_if_void
from bot.decisions import drafts
from bot.decisions.waits import waited_until
from bot.execution import broken_plans
from bot.execution.builder import commands
from bot.lib import clock
from bot.memory import concerns, learnings, reflection
from bot.policy.permissions import joint, of_steps, unmet
from bot.policy.schedules import is_sanctioned
from bot.runs import launches, plan_review, run_readings, run_warnings, runs
from bot.runs.launch_end import approval_of, end, update_log
from bot.runs.run_outcomes import BAD
from bot.runs.step_orders import StepOrder, StepResult
from bot.spec.plan import can_start, fingerprint, steps_of
from bot.spec.source_steps import is_source
from bot.workflows import tokens
from bot.workflows.budget import past_budget
from bot.workflows.queries import spec_of
from pulse.command_output import as_reading
from storage.tables import Authority, Launch, LaunchState, Run, RunStatus, Workflow
from storage.tables.runs import RunOrigin


def next_launch(tx: Session, workflow_id: int) -> int | None:
    workflow = tx.get_one(Workflow, workflow_id)
    launch = next(iter(launches.unfinished(tx, workflow)), None)
    return launch.id if launch and not plan_review.holds_back(tx, workflow, launch) else None


def next_step(tx: Session, launch_id: int) -> StepOrder | None:
    """Prepares the launch's next step. None once the run is over, for whatever reason."""
    launch = tx.get_one(Launch, launch_id)
    workflow = tx.get_one(Workflow, launch.workflow_id)
    if launch.state not in (LaunchState.QUEUED, LaunchState.RUNNING):
        return None
    if launch.builder_task_id:
        return commands.order(tx, workflow, launch)
    run = tx.get(Run, launch.run_id) if launch.run_id else None
    if run is None and _stopped_by_review(tx, workflow, launch):
        return None
    if run and run.error:
        end(tx, workflow, launch, RunStatus.FAILED, run.error)
        return None
    done = len(run.steps) if run else 0
    reason = launch.reason if launch.stopping else None
    # An approved run may have waited behind another, while the plan changed or the budget ran out.
    if not (launch.stopping or run) and (approval := approval_of(tx, launch)):
        reason = ask_again_if_void(tx, workflow, approval)
    if reason := reason or why_not(tx, workflow, launch, done):
        end(tx, workflow, launch, RunStatus.INTERRUPTED, reason)
        return None
    run, spec = run or _begin(tx, workflow, launch), spec_of(workflow)
    remaining = steps_of(spec, launch.name)[done:]
    name = remaining[0][0]
    order = StepOrder(
        name=name,
        still_to_run=[step for _, step in remaining],
        spec=spec,
        folder=Path(workflow.folder or ""),
        run=run.key,
        route=run.route,
        token=tokens.issue_for_step(tx, workflow, run.key, name),
        learned=learnings.handed_to(tx, workflow, name),
        draft=_approved_draft(tx, launch) if remaining[0][1].draft else "",
    )
    run.steps = [*run.steps, {"name": name, "status": RunStatus.STARTED}]
    launch.unmeasured = dict.fromkeys(order.step.measures, "")
    launch.step_ends_at = clock.now() + order.time_limit
    return order


def note_process(tx: Session, launch_id: int, process_group: int) -> None:
    tx.get_one(Launch, launch_id).process_group = process_group


def is_stopped(tx: Session, launch_id: int) -> bool:
    launch = tx.get_one(Launch, launch_id)
    return launch.stopping or launch.state is LaunchState.ENDED


def time_left(tx: Session, launch_id: int, limit: timedelta) -> timedelta:
    """Extra time for a step at its limit: one that asked its owner has it all again from the answer."""
    launch = tx.get_one(Launch, launch_id)
    if not (waited := launch.run_id and waited_until(tx, tx.get_one(Run, launch.run_id))):
        return timedelta(0)
    launch.step_ends_at = waited + limit
    return max(timedelta(0), launch.step_ends_at - clock.now())


def finish_step(tx: Session, launch_id: int, order: StepOrder, result: StepResult) -> None:
    launch = tx.get_one(Launch, launch_id)
    workflow = tx.get_one(Workflow, launch.workflow_id)
    if launch.builder_task_id:
        commands.finish(tx, workflow, launch, result)
        return
    run = tx.get_one(Run, launch.run_id)
    launch.process_group = None
    tokens.revoke_for_run(tx, workflow, run.key)
    keep_result(tx, launch, order, result)
    if result.status is not RunStatus.SUCCEEDED:
        where = "" if order.name == launch.name else f"at the step {order.name}, "
        stopped = launch.stopping and result.status is RunStatus.INTERRUPTED
        reason = launch.reason if stopped else f"{where}{result.error}"
        end(tx, workflow, launch, result.status, reason, in_doubt=result.in_doubt)
    elif run.error:
        end(tx, workflow, launch, RunStatus.FAILED, run.error)
    elif len(order.still_to_run) == 1:
        end(tx, workflow, launch, RunStatus.SUCCEEDED, None)


def overturn(tx: Session, launch: Launch, step: str | None, result: StepResult) -> None:
    """Records a reported failure of a step that seemed to go well. No further step starts."""
    run = tx.get_one(Run, launch.run_id)
    if result.status not in BAD or run.status in BAD or run.error:
        return
    failed = {"status": result.status, "error": result.error}
    run.steps = [each | failed if each["name"] == step else each for each in run.steps]
    runs.add_to_log(run, result.log)
    run.error = result.error if step in (None, launch.name) else f"at the step {step}, {result.error}"
    if run.ended_at:
        end(tx, tx.get_one(Workflow, launch.workflow_id), launch, result.status, run.error)


def keep_interim(tx: Session, workflow: Workflow, run: Run, step: str, result: StepResult) -> None:
    """Keeps what a step on another service reports before its end is known."""
    if result.cost_usd is not None:
        run.steps = [*run.steps[:-1], run.steps[-1] | {"cost_usd": result.cost_usd}]
    runs.add_to_log(run, result.log)
    run_warnings.keep(run, result.warnings)
    for summary in result.concerns:
        concerns.raise_bare(tx, workflow, summary, run.key, step)


def keep_result(tx: Session, launch: Launch, order: StepOrder, result: StepResult) -> None:
    workflow, run, step = tx.get_one(Workflow, launch.workflow_id), tx.get_one(Run, launch.run_id), order.name
    cost = run.steps[-1].get("cost_usd") if result.cost_usd is None else result.cost_usd
    run.steps = [
        *run.steps[:-1],
        {"name": step, "status": result.status, "error": result.error, "cost_usd": cost},
    ]
    if cost is not None:
        run.cost_usd = sum(each.get("cost_usd") or 0 for each in run.steps)
    printed = enumerate(result.readings)
    readings = [as_reading(each, run.key, f"{run.key}:{len(run.steps)}:{place}") for place, each in printed]
    receipt = run_readings.store(tx, workflow, readings, step)
    faults = run_warnings.presentable([*result.warnings, *receipt.left_out])
    if result.status is RunStatus.SUCCEEDED:
        faults[:0] = run_readings.require_measured(tx, workflow, launch, order, faults)
    run_warnings.keep(run, faults)
    runs.add_to_log(run, "\n".join(filter(None, [f"[{step}]", result.log, *receipt.remarks, *faults])))
    for summary in result.concerns:
        concerns.raise_bare(tx, workflow, summary, run.key, step)
    reflection.step_ended(tx, workflow, run, step, result.status, result.log)


def _stopped_by_review(tx: Session, workflow: Workflow, launch: Launch) -> bool:
    if launch.stopping or workflow.held_at or workflow.paused_at or workflow.archived_at:
        return False
    present = fingerprint(spec_of(workflow), launch.name)
    if launch.awaited_review and launch.fingerprint != present and launch.authority is not Authority.APPROVAL:
        # It goes on as the review left it, but only as far as its schedule or Pulse could start that unasked.
        standing = launch.authority is Authority.SCHEDULE and is_sanctioned(workflow, launch.name)
        launch.fingerprint, launch.authority = present, Authority.SCHEDULE if standing else Authority.AUTONOMY
    if not (broken := broken_plans.stopping(tx, workflow, launch)):
        return False
    # A failed run, so that a schedule which keeps meeting the break raises the alarm.
    _begin(tx, workflow, launch)
    launch.stopping = True
    end(tx, workflow, launch, RunStatus.FAILED, f"no step was started. {broken}")
    return True


def why_not(tx: Session, workflow: Workflow, launch: Launch, steps_done: int) -> str | None:
    spec = spec_of(workflow)
    if workflow.held_at or workflow.paused_at or workflow.archived_at:
        return "the workflow was put on hold, paused or archived"
    if launch.fingerprint != fingerprint(spec, launch.name) or not can_start(spec, launch.name):
        return "the plan changed"
    unasked = launch.authority in (Authority.AUTONOMY, Authority.SCHEDULE)
    if unasked and not steps_done and not is_source(launch.name) and past_budget(tx, workflow):
        return "the month’s budget was used up"
    still_to_run = [step for _, step in steps_of(spec, launch.name)[steps_done:]]
    if any(step.draft for step in still_to_run) and not _approved_draft(tx, launch):
        return "it publishes a draft, and none was approved"
    if launch.authority is Authority.AUTONOMY and unmet(tx, workflow, of_steps(still_to_run)):
        return "the owner no longer allows it without asking"
    if (
        launch.authority is not Authority.APPROVAL
        and not is_source(launch.name)
        and joint(tx, of_steps(still_to_run))
    ):
        return "it now takes several people’s agreement"
    return None


def _approved_draft(tx: Session, launch: Launch) -> str:
    approval = approval_of(tx, launch)
    draft = drafts.present(tx, approval) if approval else None
    return draft.text if draft else ""


def _begin(tx: Session, workflow: Workflow, launch: Launch) -> Run:
    key = f"pulse-{launch.id}-{secrets.token_hex(3)}"
    run = runs.begin(tx, workflow, key, RunOrigin.LAUNCH, launch.name, clock.now())
    tx.flush()
    launch.run_id = run.id
    launch.state = LaunchState.RUNNING
    runs.hear(tx, workflow, run)
    update_log(tx, launch, run)
    return run
