"""Hands an answer to the workflow. An approval goes to exactly one collector."""

from collections.abc import Sequence

from sqlmodel import Session

from bot.decisions import callbacks, cards, standing_answers
from bot.decisions.models import answer_of, is_pulses_to_apply, is_remembered
from bot.lib import clock
from storage.tables import Decision, DecisionState, Workflow


def collect(tx: Session, decision: Decision, collector: str | None) -> bool:
    """Records that the caller has the answer. False if it is an approval, and another's.

    A caller with no name cannot be told from its rivals, so it is given an approval only once.
    """
    if decision.answer is None or is_pulses_to_apply(decision):
        return True
    # An asker with a callback picks its answer up there, or under the callback's own id.
    called = [callback.message_id for callback in callbacks.of(tx, decision)]
    if called and collector not in called:
        return not holds_once(decision)
    if not _is_unclaimed(decision):
        return not holds_once(decision) or (collector is not None and collector == decision.collector)
    decision.collected_at, decision.collector, decision.chased = clock.now(), collector, False
    return True


def is_there_to_collect(tx: Session, decision: Decision) -> bool:
    """Whether it is a one-time approval that the next caller would get."""
    answer = answer_of(decision)
    once = answer is not None and holds_once(decision) and not answer.standing
    return once and _is_unclaimed(decision) and not callbacks.of(tx, decision)


def holds_once(decision: Decision) -> bool:
    """Whether collecting uses the answer up. A refusal, own words and a preference are never used up."""
    answer = answer_of(decision)
    return bool(answer and answer.option) and not is_remembered(decision)


def waiting(tx: Session, workflow: Workflow) -> Sequence[Decision]:
    """The answers that the workflow has yet to apply, except approvals that someone is applying."""
    return [
        decision
        for decision in cards.unapplied(tx, workflow)
        if (answer := answer_of(decision))
        and not (
            answer.standing or is_pulses_to_apply(decision) or standing_answers.is_forgotten(tx, decision)
        )
        and not (holds_once(decision) and (decision.collected_at or callbacks.of(tx, decision)))
    ]


def _is_unclaimed(decision: Decision) -> bool:
    if not decision.collected_at:
        # One that failed before it reached anybody still holds.
        return decision.state in (DecisionState.ANSWERED, DecisionState.FAILED)
    # "Always" comes with the reply to asking, which a caller with no name may ignore, and poll for.
    answer = answer_of(decision)
    return bool(
        answer and answer.standing and not decision.collector and decision.state is DecisionState.ANSWERED
    )
