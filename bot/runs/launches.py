"""The queue of runs that Pulse starts: one at a time for each workflow, in order, and sources beside them."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.spec import WorkflowSpec
from bot.spec.plan import fingerprint, steps_of
from bot.spec.source_steps import PREFIX, is_source, source_routes
from bot.workflows.queries import spec_of
from pulse.errors import Conflict
from storage.queries import insert
from storage.tables import Authority, Launch, LaunchState, Workflow

OF_A_SOURCE = col(Launch.name).startswith(PREFIX)


def unfinished(tx: Session, workflow: Workflow) -> Sequence[Launch]:
    """Those that stand in the workflow's line, which no source does."""
    return [each for each in all_unfinished(tx, workflow) if not is_source(each.name)]


def all_unfinished(tx: Session, workflow: Workflow) -> Sequence[Launch]:
    waiting = col(Launch.state).in_([LaunchState.QUEUED, LaunchState.RUNNING, LaunchState.WAITING])
    return tx.exec(
        select(Launch).where(Launch.workflow_id == workflow.id, waiting).order_by(col(Launch.id))
    ).all()


def leftovers(tx: Session, workflow: Workflow) -> Sequence[Launch]:
    """Runs that a crash cut off, whose last step may still be running."""
    ended = select(Launch).where(Launch.workflow_id == workflow.id, Launch.state == LaunchState.ENDED)
    return tx.exec(ended.where(col(Launch.due_at).is_not(None))).all()


def is_busy(tx: Session, workflow: Workflow) -> bool:
    return bool(unfinished(tx, workflow) or leftovers(tx, workflow))


def of_name(tx: Session, workflow: Workflow, name: str) -> list[Launch]:
    """The launches of a route or step that are queued or running, and have not been stopped."""
    return [each for each in all_unfinished(tx, workflow) if each.name == name and not each.stopping]


def require_not_under_way(tx: Session, workflow: Workflow, name: str) -> None:
    if of_name(tx, workflow, name):
        raise Conflict(f"A run of {name} is already under way; wait for it, or `stop` it.")


def queue(tx: Session, workflow: Workflow, name: str, authority: Authority) -> Launch:
    steps_of(spec_of(workflow), name)
    return enqueue(tx, draft(workflow, name, authority))


def fetch_changed(tx: Session, workflow: Workflow, before: WorkflowSpec | None) -> None:
    """Fetches at once each source that is new, or differs from what it was."""
    spec = spec_of(workflow)
    for route in source_routes(spec):
        if not before or fingerprint(before, route) != fingerprint(spec, route):
            fetch_now(tx, workflow, route)


def fetch_now(tx: Session, workflow: Workflow, route: str) -> None:
    if not (workflow.held_at or workflow.paused_at or workflow.archived_at):
        queue(tx, workflow, route, Authority.SCHEDULE)


def enqueue(tx: Session, launch: Launch) -> Launch:
    launch.due_at = clock.now()
    return insert(tx, launch)


def draft(workflow: Workflow, name: str, authority: Authority) -> Launch:
    return Launch(
        workflow_id=workflow.id,
        at=clock.now(),
        name=name,
        fingerprint=fingerprint(spec_of(workflow), name),
        plan_revision=workflow.plan_revision,
        authority=authority,
    )


def look_at(tx: Session, workflow: Workflow, when: datetime) -> None:
    """Sets when all unfinished launches are next due, since those behind one that waits wait with it."""
    for launch in unfinished(tx, workflow):
        launch.due_at = when


def stop(tx: Session, workflow: Workflow, because: str) -> int:
    """Ends the step that is running, and lets no other begin. Gives how many runs that was."""
    stopping = [launch for launch in all_unfinished(tx, workflow) if not launch.stopping]
    for launch in stopping:
        launch.stopping, launch.reason, launch.due_at = True, because, clock.now()
    for launch in leftovers(tx, workflow):
        launch.step_ends_at = launch.due_at = clock.now()
        stopping.append(launch)
    return len(stopping)
