"""Forgets the words of old runs, turns and exchanges with the Builder. Their rows stay, as the record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, func, or_, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.actions.builder_tasks import UNANSWERED
from bot.actions.inquiry_rounds import rounds_of
from bot.agent import compaction, transcript
from bot.decisions.unmasked import unmasked_before
from bot.workflows import attachments
from storage.queries import first
from storage.tables import (
    Attachment,
    BuilderTask,
    BuilderTaskState,
    Conversation,
    Decision,
    DecisionState,
    Entry,
    Inquiry,
    NextMove,
    Run,
    Turn,
    Wakeup,
)

# Rows already forgotten are told by this stored text, so it can never be reworded.
GONE = "No longer kept."
# Each batch is one write, behind which reports and clicks wait.
BATCH = 100


@dataclass(frozen=True)
class Perishable:
    table: Any
    # Gets the cutoff.
    old: Callable[[datetime], SelectOfScalar[Any]]
    forget: Callable[[Session, Any, datetime], None]
    # What a query cannot tell.
    may_go: Callable[[Any], bool] = lambda _: True


def look(tx: Session, kind: Perishable, cutoff: datetime, after: int) -> tuple[list[int], int | None]:
    """The next batch's ids, and where to go on from, if anywhere. It can be slow, so call it in a read."""
    rows = tx.exec(kind.old(cutoff).where(kind.table.id > after).order_by(kind.table.id).limit(BATCH)).all()
    return [row.id for row in rows if kind.may_go(row)], rows[-1].id if len(rows) == BATCH else None


def forget(tx: Session, kind: Perishable, cutoff: datetime, ids: Sequence[int]) -> None:
    """Forgets the words of these rows, but not of one that has come back into use since the look."""
    for row in tx.exec(kind.old(cutoff).where(kind.table.id.in_(ids))).all():
        kind.forget(tx, row, cutoff)


def _old_runs(cutoff: datetime) -> SelectOfScalar[Run]:
    return select(Run).where(func.coalesce(Run.ended_at, Run.started_at) < cutoff, Run.log != GONE)


def _old_turns(cutoff: datetime) -> SelectOfScalar[Turn]:
    return select(Turn).where(col(Turn.ended_at) < cutoff, col(Turn.summary).is_not(None))


def _old_wakeups(cutoff: datetime) -> SelectOfScalar[Wakeup]:
    has_words = or_(col(Wakeup.text) != "", col(Wakeup.plain).is_not(None))
    old_turns = select(Turn.id).where(col(Turn.ended_at) < cutoff)
    return select(Wakeup).where(col(Wakeup.turn_id).in_(old_turns), has_words)


def _is_not_owed_to_memory(wakeup: Wakeup) -> bool:
    """A person's words go to memory when their conversation next starts afresh."""
    return wakeup.quoted or not (wakeup.person and compaction.says_something(wakeup.text))


def _old_conversations(cutoff: datetime) -> SelectOfScalar[Conversation]:
    """Leaves out those in mid-turn, when the model's last reply must stay as it was signed."""
    in_a_turn = select(Turn.conversation_id).where(col(Turn.ended_at).is_(None))
    old_entries = select(Entry.conversation_id).join(Turn).where(col(Turn.ended_at) < cutoff)
    carries_words = or_(
        col(Conversation.id).in_(old_entries),
        col(Conversation.hand_over).is_not(None),
        func.json_array_length(Conversation.check_lines) > 0,
    )
    old = select(Conversation).where(Conversation.began_at < cutoff, carries_words)
    return old.where(col(Conversation.id).not_in(in_a_turn))


def _forget_transcript(tx: Session, conversation: Conversation, cutoff: datetime) -> None:
    """Drops whole turns, so no call loses its result. Later thinking was signed over them, and goes too."""
    its_turns = select(Turn).where(Turn.conversation_id == conversation.id)
    in_transcript = select(Entry.turn_id).where(Entry.conversation_id == conversation.id)
    old = tx.exec(its_turns.where(col(Turn.ended_at) < cutoff, col(Turn.id).in_(in_transcript))).all()
    for turn in old:
        transcript.drop_turn(tx, turn)
    if old:
        transcript.forget_thinking(tx, conversation)
    conversation.hand_over = None
    if not first(tx, its_turns.where(col(Turn.ended_at) >= cutoff)):
        conversation.check_lines = []


def _old_tasks(cutoff: datetime) -> SelectOfScalar[BuilderTask]:
    """Leaves out an approved fix whose outcome is unknown, since Retry would send its words."""
    approved = col(BuilderTask.decision_id).is_not(None)
    retriable = (col(BuilderTask.state) == BuilderTaskState.UNKNOWN) & approved
    settled = col(BuilderTask.state).not_in(UNANSWERED) & ~retriable
    return select(BuilderTask).where(
        BuilderTask.at < cutoff, settled, or_(BuilderTask.text != GONE, BuilderTask.reply != GONE)
    )


def _old_inquiries(cutoff: datetime) -> SelectOfScalar[Inquiry]:
    live = col(Decision.state).in_([DecisionState.OPEN, DecisionState.ANSWERED])
    undecided = select(Decision.id).where(Decision.id == Inquiry.decision_id, live).exists()
    return select(Inquiry).where(Inquiry.last_at < cutoff, Inquiry.next_move != NextMove.PULSE, ~undecided)


def _has_words(inquiry: Inquiry) -> bool:
    return inquiry.report not in (None, GONE) or any(each.asked != GONE for each in rounds_of(inquiry))


def _forget_inquiry(_tx: Session, inquiry: Inquiry, _cutoff: datetime) -> None:
    unasked = {"asked": GONE, "unmasked": None}
    inquiry.rounds = [each | unasked | {"answer": each["answer"] and GONE} for each in inquiry.rounds]
    inquiry.report = inquiry.report and GONE


def _old_attachments(cutoff: datetime) -> SelectOfScalar[Attachment]:
    return attachments.DISPENSABLE.where(Attachment.at < cutoff)


def _setting(**values: object) -> Callable[[Session, Any, datetime], None]:
    return lambda _tx, row, _cutoff: row.sqlmodel_update(values)


PERISHABLES = (
    Perishable(Run, _old_runs, _setting(log=GONE)),
    Perishable(Conversation, _old_conversations, _forget_transcript),
    Perishable(Turn, _old_turns, _setting(summary=None)),
    Perishable(
        Wakeup, _old_wakeups, _setting(text="", plain=None, setting=None, quoted=True), _is_not_owed_to_memory
    ),
    Perishable(BuilderTask, _old_tasks, _setting(text=GONE, reply=GONE)),
    Perishable(Decision, unmasked_before, _setting(unmasked=None)),
    Perishable(Attachment, _old_attachments, lambda tx, row, _: attachments.forget(tx, row)),
    Perishable(Inquiry, _old_inquiries, _forget_inquiry, _has_words),
)
