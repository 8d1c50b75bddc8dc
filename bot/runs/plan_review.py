"""Workflow Review: each revision gets one look from the model, for which an unattended run waits."""

from datetime import datetime

from sqlmodel import Session, col, func, select, update

from bot.lib import clock
from bot.runs import launches
from bot.runs.references import RULES, all_breaks
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import has_model, is_thinking
from bot.workflows.queries import spec_of
from storage.queries import first, insert
from storage.tables import Launch, LaunchState, PlanReview, Purpose, Revision, TurnKind, Workflow

LONGEST_WAIT = 15 * clock.MINUTE
LOOK_AGAIN = clock.MINUTE
MOST_REVISIONS_SHOWN = 10


def latest(tx: Session, workflow: Workflow) -> PlanReview | None:
    its = select(PlanReview).where(PlanReview.workflow_id == workflow.id)
    return first(tx, its.order_by(col(PlanReview.revision).desc(), col(PlanReview.id).desc()))


def is_owed(tx: Session, workflow: Workflow) -> bool:
    """Whether the plan awaits a review. With no model it does not: the map alone decides."""
    return is_thinking(tx, workflow) and _is_unreviewed(tx, workflow)


def after_an_upgrade(tx: Session) -> None:
    reviewed = select(PlanReview.workflow_id)
    outdated = reviewed.group_by(col(PlanReview.workflow_id)).having(func.max(PlanReview.rules) < RULES)
    tx.exec(update(Workflow).where(col(Workflow.id).in_(outdated)).values(plan_review_at=clock.now()))


def begin(tx: Session, workflow: Workflow) -> None:
    """Starts the review that is owed, even if the model is down. A newer revision gets another after."""
    if workflow.paused_at or not (has_model(tx, workflow) and _is_unreviewed(tx, workflow)):
        return
    if (last := latest(tx, workflow)) and not last.ended_at:
        return
    review = PlanReview(
        workflow_id=workflow.id, revision=workflow.plan_revision, rules=RULES, began_at=clock.now()
    )
    conversation = agent_queue.begin(tx, workflow, Purpose.PLAN_REVIEW)
    agent_queue.wake(tx, conversation, TurnKind.PLAN_REVIEW, about=insert(tx, review).id)


def briefing(tx: Session, workflow: Workflow, review: PlanReview) -> list[str]:
    """What the model is to review. Written as the turn begins, so a burst of revisions gets one review."""
    review.revision = workflow.plan_revision
    lines = [f"Revision {each.number}: {agent_queue.quoted(each.what)}" for each in _unreviewed(tx, workflow)]
    lines = lines or [f"Revision {review.revision}: look at the whole plan."]
    breaks = all_breaks(spec_of(workflow), workflow.folder)
    lines += [f"Break: {agent_queue.quoted(each)}" for each in breaks[:20]] or ["The reference map is clean."]
    return lines


def end(tx: Session, workflow: Workflow, review: PlanReview, summary: str) -> None:
    review.ended_at, review.summary = clock.now(), summary
    # A revision may have come meanwhile.
    workflow.plan_review_at = clock.now()
    release_runs(tx, workflow)


def applies_to(workflow: Workflow, launch: Launch) -> bool:
    """Whether a launch needs a reviewed plan. Testing one step never does."""
    asked_for = launch.person or launch.conversation_id or launch.decision_id or launch.builder_task_id
    return launch.name in spec_of(workflow).routes or not asked_for


def holds_back(tx: Session, workflow: Workflow, launch: Launch) -> bool:
    """Whether a run must wait for the review, in which case it is looked at again later."""
    if not (_waits_for_reviews(workflow, launch) and is_owed(tx, workflow)):
        return False
    begin(tx, workflow)
    review, now = latest(tx, workflow), clock.now()
    if review is None or review.ended_at or now >= review.began_at + LONGEST_WAIT:
        return False
    _keep_waiting(tx, workflow, until=min(now + LOOK_AGAIN, review.began_at + LONGEST_WAIT))
    return True


def release_runs(tx: Session, workflow: Workflow) -> None:
    _keep_waiting(tx, workflow, until=clock.now())


def _keep_waiting(tx: Session, workflow: Workflow, *, until: datetime) -> None:
    """Marks the queued runs as having waited for the review, even those that no runner has looked at."""
    waiting = [each for each in launches.unfinished(tx, workflow) if _waits_for_reviews(workflow, each)]
    for launch in waiting:
        launch.awaited_review = True
    if waiting:
        launches.look_at(tx, workflow, until)


def _waits_for_reviews(workflow: Workflow, launch: Launch) -> bool:
    attended = launch.unreviewed or launch.stopping or not applies_to(workflow, launch)
    return launch.state is LaunchState.QUEUED and not attended


def _is_unreviewed(tx: Session, workflow: Workflow) -> bool:
    if not spec_of(workflow).steps:
        return False
    review = latest(tx, workflow)
    if review is None or review.ended_at is None:
        return True
    return (review.revision, review.rules) != (workflow.plan_revision, RULES)


def _unreviewed(tx: Session, workflow: Workflow) -> list[Revision]:
    """The revisions since the last review that ended, oldest first."""
    ended = select(func.max(PlanReview.revision)).where(
        PlanReview.workflow_id == workflow.id, col(PlanReview.ended_at).is_not(None)
    )
    reviewed = tx.exec(ended).one() or 0
    since = select(Revision).where(Revision.workflow_id == workflow.id, Revision.number > reviewed)
    newest_first = tx.exec(since.order_by(col(Revision.number).desc()).limit(MOST_REVISIONS_SHOWN)).all()
    return list(reversed(newest_first))
