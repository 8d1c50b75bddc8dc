"""What a crash leaves behind: a run that is still marked as running, and perhaps its step's process."""

from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, col, select

from bot.execution.builder import commands
from bot.lib import clock
from bot.runs import launch_end, launches
from bot.workflows import tokens
from storage.tables import Launch, LaunchState, Run, RunStatus, Workflow

CHECKED_EVERY = timedelta(seconds=5)


@dataclass(frozen=True)
class Leftover:
    # The process group to end, now that it has had its time.
    overdue: int | None = None
    # The group is gone. What still holds the lock has left it, as a daemon does, and is no run.
    escaped: bool = False


def all_clear(tx: Session, workflow_id: int) -> None:
    """Clears up after a crash. The caller holds the workflow's lock, so no process is left."""
    workflow = tx.get_one(Workflow, workflow_id)
    _give_up_running(tx, workflow)
    for launch in launches.leftovers(tx, workflow):
        # The system will give that number to another process.
        launch.process_group = launch.due_at = None


def wait_for_leftover(tx: Session, workflow_id: int) -> Leftover:
    """Decides what to do about a process that holds the workflow's lock, though this Pulse runs none."""
    workflow = tx.get_one(Workflow, workflow_id)
    _give_up_running(tx, workflow)
    soon = clock.now() + CHECKED_EVERY
    launches.look_at(tx, workflow, soon)
    left = next(iter(launches.leftovers(tx, workflow)), None)
    if left and left.step_ends_at and left.step_ends_at > clock.now():
        left.due_at = min(soon, left.step_ends_at)
        return Leftover()
    if left and left.process_group:
        overdue, left.process_group, left.due_at = left.process_group, None, soon
        return Leftover(overdue=overdue)
    return Leftover(escaped=True)


def _give_up_running(tx: Session, workflow: Workflow) -> None:
    """Ends the runs that were cut off. Their steps may have done their work, so none is run again."""
    running = select(Launch).where(Launch.workflow_id == workflow.id, Launch.state == LaunchState.RUNNING)
    for launch in tx.exec(running.order_by(col(Launch.id))).all():
        if launch.builder_task_id:
            commands.give_up(tx, workflow, launch)
            launch.due_at = clock.now()
            continue
        run = tx.get_one(Run, launch.run_id)
        tokens.revoke_for_run(tx, workflow, run.key)
        cut_off = {"status": RunStatus.INTERRUPTED}
        run.steps = [step | cut_off if step["status"] == RunStatus.STARTED else step for step in run.steps]
        if launch.stopping:
            # It was being stopped, and gets no more time.
            launch.step_ends_at = clock.now()
        launch_end.end(tx, workflow, launch, RunStatus.INTERRUPTED, launch_end.CRASHED, in_doubt=True)
        launch.due_at = clock.now()
