"""The full review: ordered turns in one conversation. Each turn's end starts the next; nothing polls."""

from sqlmodel import Session

from bot.agent.turn_context import TurnContext
from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.outbox import Address
from bot.messages.views import Say
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import why_no_model
from bot.workflows import log
from bot.workflows.queries import latest_review, spec_of
from pulse.errors import Conflict, Refusal
from storage.queries import insert
from storage.tables import Purpose, Review, Turn, TurnKind, Workflow

ORDER = (TurnKind.REVIEW_GATE, TurnKind.REVIEW_WORK, TurnKind.REVIEW_DASHBOARD, TurnKind.REVIEW_FINALIZE)


def modules(workflow: Workflow) -> list[str]:
    return ["goal_work"] if spec_of(workflow).primary else ["goal_work", "architecture", "technical"]


def of(context: TurnContext) -> Review:
    return context.tx.get_one(Review, context.wakeups[0].about)


def start(tx: Session, workflow: Workflow, address: Address | None = None) -> None:
    if reason := why_no_model(tx, workflow):
        raise Refusal(f"A review takes the model. {reason}")
    if (last := latest_review(tx, workflow)) and not last.ended_at:
        raise Conflict(f"A review of {workflow.name} is already under way.")
    has_goal = spec_of(workflow).primary is not None
    conversation = (
        agent_queue.goal_conversation(tx, workflow)
        if has_goal
        else agent_queue.begin(tx, workflow, Purpose.REVIEW)
    )
    review = Review(
        workflow_id=workflow.id,
        conversation_id=conversation.id,
        began_at=clock.now(),
        address=address.stored if address else None,
    )
    # Should it never reach its last turn, the next is still due within the week.
    workflow.review_at = clock.now() + clock.WEEK
    agent_queue.wake(tx, conversation, TurnKind.REVIEW_GATE, about=insert(tx, review).id)


def bring_forward(tx: Session, workflow: Workflow, days: int) -> None:
    workflow.review_at = min(workflow.review_at or clock.now() + clock.WEEK, clock.now() + days * clock.DAY)


def go_on(context: TurnContext) -> bool:
    """True once the review is over."""
    tx, workflow, turn, review = context.tx, context.workflow, context.turn, of(context)
    skipped = {
        TurnKind.REVIEW_WORK: not review.modules,
        TurnKind.REVIEW_DASHBOARD: context.conversation.purpose is Purpose.GOAL,
    }
    after = [kind for kind in ORDER[ORDER.index(turn.kind) + 1 :] if not skipped.get(kind)]
    review.partial = turn.failure is not None and not _gave_an_invalid_dashboard(turn)
    if after and not review.partial:
        agent_queue.wake(tx, context.conversation, after[0], about=review.id)
        return False
    review.ended_at = clock.now()
    if review.partial:
        review.summary = f"The review is only partial: {_why_partial(turn)}."
    else:
        review.summary = f"Review: {turn.summary}"
    if review.address:
        outbox.post(tx, Say(text=review.summary, goal=workflow.id), Address.read(review.address))
    else:
        log.note(tx, workflow, review.summary, quiet=not review.partial)
    return True


def _gave_an_invalid_dashboard(turn: Turn) -> bool:
    """That only leaves the last good one in place."""
    replied = turn.reminded or any(call.startswith("conclude ") for call in turn.calls)
    return turn.kind is TurnKind.REVIEW_DASHBOARD and replied


def _why_partial(turn: Turn) -> str:
    cause = (turn.failure or "").rstrip(".")
    if turn.kind is not TurnKind.REVIEW_WORK:
        return cause
    left = phrases.listed([module.replace("_", " ") for module in turn.owed])
    only_a_receipt_is_missing = cause.endswith(tuple(turn.owed))
    return f"it has no result for {left}" + ("" if only_a_receipt_is_missing else f", as {cause}")
