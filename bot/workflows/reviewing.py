"""Workflow Review: each revision gets one look from the model, for which an unattended run waits."""

from sqlmodel import Session, col, func, select, update

from bot import clock, outbox
from bot.agent import waking
from bot.agent.presence import is_thinking
from bot.goals.lookup import spec_of
from bot.workflows import launches
from bot.workflows.references import RULES, all_breaks
from storage.queries import first, insert
from storage.signals import signal
from storage.tables import Authority, Launch, LaunchState, PlanReview, Purpose, Revision, TurnKind, Workflow

LONGEST_WAIT = 15 * clock.MINUTE
LOOK_AGAIN = clock.MINUTE


def latest(tx: Session, workflow: Workflow) -> PlanReview | None:
    its = select(PlanReview).where(PlanReview.workflow_id == workflow.id)
    return first(tx, its.order_by(col(PlanReview.revision).desc(), col(PlanReview.id).desc()))


def is_owed(tx: Session, workflow: Workflow) -> bool:
    """With no model there is none to owe: the map alone decides."""
    if not (spec_of(workflow).steps and is_thinking(tx, workflow)):
        return False
    review = latest(tx, workflow)
    return not (review and review.ended_at and _is_current(review, workflow))


def ask_for(tx: Session, workflow: Workflow) -> None:
    workflow.plan_review_at = clock.now()
    signal(tx, "plan_reviews")


def after_an_upgrade(tx: Session) -> None:
    reviewed = select(PlanReview.workflow_id)
    outdated = reviewed.group_by(col(PlanReview.workflow_id)).having(func.max(PlanReview.rules) < RULES)
    tx.exec(update(Workflow).where(col(Workflow.id).in_(outdated)).values(plan_review_at=clock.now()))


def begin(tx: Session, workflow: Workflow) -> None:
    """Does nothing if none is owed. One that is under way is followed by another if it is overtaken."""
    last = latest(tx, workflow)
    if not is_owed(tx, workflow) or workflow.paused_at or (last and not last.ended_at):
        return
    review = PlanReview(
        workflow_id=workflow.id, revision=workflow.plan_revision, rules=RULES, began_at=clock.now()
    )
    conversation = waking.begin(tx, workflow, Purpose.PLAN_REVIEW)
    waking.wake(tx, conversation, TurnKind.PLAN_REVIEW, about=insert(tx, review).id)


def briefing(tx: Session, workflow: Workflow, review: PlanReview) -> str:
    """Written as the turn begins, so that a burst of revisions gets one review."""
    review.revision = workflow.plan_revision
    its = select(Revision).where(Revision.workflow_id == workflow.id, Revision.number == review.revision)
    revision = first(tx, its)
    lines = [f"Revision {review.revision}" + (f": {waking.quoted(revision.what)}" if revision else ".")]
    breaks = all_breaks(spec_of(workflow), workflow.folder)
    lines += [f"Break: {waking.quoted(each)}" for each in breaks[:20]] or ["The reference map is clean."]
    return "\n".join(lines)


def end(tx: Session, workflow: Workflow, review: PlanReview, summary: str) -> None:
    review.ended_at, review.summary = clock.now(), summary
    ask_for(tx, workflow)
    release_runs(tx, workflow)
    outbox.changed(tx, "goal", workflow.id)


def applies_to(workflow: Workflow, launch: Launch) -> bool:
    """Testing one step never needs a review."""
    return launch.name in spec_of(workflow).routes or launch.authority is Authority.SCHEDULE


def holds_back(tx: Session, workflow: Workflow, launch: Launch) -> bool:
    """True if the run must wait, in which case it is looked at again later."""
    attended = launch.unreviewed or launch.reason or not applies_to(workflow, launch)
    if attended or launch.state is not LaunchState.QUEUED or not is_owed(tx, workflow):
        return False
    begin(tx, workflow)
    review = latest(tx, workflow)
    if review is None or review.ended_at or clock.now() - review.began_at >= LONGEST_WAIT:
        return False
    launch.awaited_review = True
    for each in launches.unfinished(tx, workflow):
        each.due_at = clock.now() + LOOK_AGAIN
    return True


def release_runs(tx: Session, workflow: Workflow) -> None:
    for launch in launches.unfinished(tx, workflow)[:1]:
        if launch.awaited_review and launch.state is LaunchState.QUEUED:
            launch.due_at = clock.now()
            signal(tx, "launches")


def _is_current(review: PlanReview, workflow: Workflow) -> bool:
    return (review.revision, review.rules) == (workflow.plan_revision, RULES)
