"""What was unfinished in a backup may have been finished since, so a restore does none of it again."""

from sqlmodel import Session, col, select, update

from bot import clock, inbox, log, uptime
from bot.agent import turns
from bot.decisions import cards
from bot.inbox import Typed
from bot.workflows import crashes, ending, launches, schedules
from storage.tables import Conversation, DecisionState, Incoming, Message, RunStatus, Workflow

MAY_HAVE_RUN = "I was restored from a backup, and it may have run since that was made"
MAY_BE_APPLIED = "I was restored from a backup, and this may have been carried out since that was made."


def settle(tx: Session) -> int:
    """Gives how many runs and answers were unfinished."""
    unfinished = sum(_settle_work(tx, workflow) for workflow in tx.exec(select(Workflow)).all())
    for conversation in tx.exec(select(Conversation).where(col(Conversation.due_at).is_not(None))).all():
        turns.abandon_all(tx, conversation, "I was restored from a backup")
    for waiting in tx.exec(select(Incoming).where(col(Incoming.waiting_in).is_not(None))).all():
        inbox.finish(tx, Typed.model_validate_json(waiting.body or ""), keep_words=False)
    # Delivery then looks in Slack for each before it posts.
    unsent = col(Message.due_at).is_not(None), col(Message.ts).is_(None), col(Message.unsure_since).is_(None)
    tx.exec(update(Message).where(*unsent).values(unsure_since=Message.created_at))
    uptime.sign(tx, uptime.RESTORED)
    return unfinished


def _settle_work(tx: Session, workflow: Workflow) -> int:
    answers, runs = cards.unapplied(tx, workflow), launches.unfinished(tx, workflow)
    for decision in answers:
        decision.collected_at = clock.now()
        cards.close(tx, workflow, decision, DecisionState.UNKNOWN, MAY_BE_APPLIED)
    crashes.all_clear(tx, workflow.id)
    for launch in launches.unfinished(tx, workflow):
        ending.end(tx, workflow, launch, RunStatus.INTERRUPTED, MAY_HAVE_RUN)
    missed_a_run = workflow.fire_at is not None and workflow.fire_at <= clock.now()
    workflow.fire_at = None
    schedules.plan_ahead(workflow)
    if answers or runs or missed_a_run:
        news = (
            "I was restored from a backup. What was unfinished or fell due since then, I have not run again."
        )
        log.note(tx, workflow, news)
    return len(answers) + sum(launch.decision_id is None for launch in runs)
