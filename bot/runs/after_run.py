"""What follows a run, by code alone: which chores are owed, and what became of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, select, update

from bot.lib import clock
from bot.spec import ScheduleSpec
from bot.workflows import log
from bot.workflows.queries import spec_of
from storage.queries import first
from storage.tables import Launch, Run, Workflow
from storage.tables.after_run import Chore, ChoreKind, ChoreState

# A report this late, or this soon after another, may be one of a backlog. Its chores wait as long for more.
LULL = timedelta(seconds=30)
LONGEST_WAIT = 5 * clock.MINUTE
# A run that another machine starts on the minute can be dated a moment before it.
EARLY = timedelta(seconds=10)
NAMES = {
    ChoreKind.BACKUP: "The backup",
    ChoreKind.PUBLISH: "Publishing the dashboard",
    ChoreKind.NOTIFY: "The run message",
}
TROUBLES = {ChoreState.FAILED: "failed", ChoreState.PARTIAL: "is incomplete"}


@dataclass(frozen=True)
class Outcome:
    state: ChoreState = ChoreState.DONE
    reason: str | None = None


def follow(tx: Session, workflow: Workflow, run: Run) -> None:
    """Queues the chores that follow a run. Called once for each run, as it ends."""
    if workflow.archived_at or not any(schedule.after for schedule in spec_of(workflow).schedules):
        return
    asked = {kind for schedule in _schedules_of(tx, workflow, run) for kind in schedule.after}
    for kind in ChoreKind:
        if kind in asked:
            _owe(tx, workflow, kind, run)


def withdraw_page(tx: Session, workflow: Workflow) -> None:
    """Takes down the dashboard of a goal made private or archived, since its next run may never come."""
    if first(tx, select(Chore.id).where(_of_kind(workflow.id, ChoreKind.PUBLISH))):
        _owe(tx, workflow, ChoreKind.PUBLISH, None)


def due(tx: Session, workflow_id: int) -> Sequence[Chore]:
    query = select(Chore).where(Chore.workflow_id == workflow_id, col(Chore.due_at) <= clock.now())
    return tx.exec(query.order_by(col(Chore.id))).all()


def done_with(chore: Chore) -> ColumnElement[bool]:
    """The chore, and the earlier ones that have waited for it."""
    return and_(_waiting(chore.workflow_id, chore.kind), Chore.id <= chore.id)


def finish(tx: Session, chore: Chore, outcome: Outcome) -> None:
    """Records how a chore went. A trouble is told when it begins and ends, and not for each run between."""
    workflow = tx.get_one(Workflow, chore.workflow_id)
    tried = col(Chore.state).in_([ChoreState.DONE, *TROUBLES])
    earlier = select(col(Chore.state)).where(_of_kind(workflow.id, chore.kind), tried)
    before = first(tx, earlier.order_by(col(Chore.id).desc()))
    if outcome.state in TROUBLES and outcome.state is not before:
        trouble = f"{NAMES[chore.kind]} after a run {TROUBLES[outcome.state]}: {outcome.reason}."
        log.tell_daily(tx, workflow, f"{trouble} I try again after each run; Details shows how that goes.")
    elif outcome.state is ChoreState.DONE and before in TROUBLES:
        log.tell_daily(tx, workflow, f"{NAMES[chore.kind]} after a run works again.", quiet=True)
    tx.exec(
        update(Chore).where(done_with(chore)).values(state=outcome.state, reason=outcome.reason, due_at=None)
    )


def _schedules_of(tx: Session, workflow: Workflow, run: Run) -> list[ScheduleSpec]:
    """The schedules that a run meets: of several for its route, those that fell due last before it began."""
    launch = first(tx, select(Launch).where(Launch.run_id == run.id))
    schedules = spec_of(workflow).schedules_of(run.route)
    # A schedule that names no route takes in other routes' runs only if they were reported.
    own = [each for each in schedules if each.route == run.route or not launch]
    if len(own) < 2:
        return own
    began = (launch.at if launch else run.started_at) + EARLY
    fell_due = [each.last_occurrence(began, workflow.timezone) for each in own]
    return [each for each, due in zip(own, fell_due, strict=True) if due == max(fell_due)]


def _owe(tx: Session, workflow: Workflow, kind: ChoreKind, run: Run | None) -> None:
    now = due_at = clock.now()
    last = first(tx, select(Chore).where(_of_kind(workflow.id, kind)).order_by(col(Chore.id).desc()))
    if run and (now - (run.ended_at or now) >= LULL or (last and now - last.at < LULL)):
        oldest = first(tx, select(Chore.at).where(_waiting(workflow.id, kind)).order_by(col(Chore.id)))
        due_at = min(now + LULL, (oldest or now) + LONGEST_WAIT)
    if last:
        last.due_at = None
    tx.add(Chore(workflow_id=workflow.id, kind=kind, run_id=run.id if run else None, at=now, due_at=due_at))


def _of_kind(workflow_id: int, kind: ChoreKind) -> ColumnElement[bool]:
    return and_(Chore.workflow_id == workflow_id, Chore.kind == kind)


def _waiting(workflow_id: int, kind: ChoreKind) -> ColumnElement[bool]:
    return and_(_of_kind(workflow_id, kind), Chore.state == ChoreState.WAITING)
