"""A decision's words as they were written, for those who decide and for the workflow that asked.

Its columns hold masked text, so whatever reads them (a channel, the log, the model) is safe by default.
"""

from datetime import datetime
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.decisions import drafts
from bot.decisions.models import Answer, answer_of, options_of, quoted, recommendation_of
from bot.spec.bodies import cleaned
from pulse.masking import MASK
from storage.tables import Decision, DecisionState, MemoryLine

Part = TypeVar("Part", bound=BaseModel)


def masked(decision: Decision, text: str) -> str:
    """Gives the text to store in a column, and keeps the original beside it."""
    stored = safe = cleaned(text)
    if MASK not in safe:
        return safe
    originals, number = decision.unmasked or {}, 1
    # Two options that differ only in what is masked must still be told apart.
    while originals.get(stored, text) != text:
        number += 1
        stored = f"{safe} ({number})"
    decision.unmasked = originals | {stored: text}
    return stored


def store_answer(decision: Decision, answer: Answer) -> Answer:
    """Stores the answer with its typed words masked, and gives that form."""
    typed = answer.model_dump(include={"option", "text", "reason"}, exclude_none=True)
    labels = [option.label for option in options_of(decision)]
    stored = answer.model_copy(
        update={name: text if text in labels else masked(decision, text) for name, text in typed.items()}
    )
    decision.answer = stored.model_dump_json()
    return stored


def whole(decision: Decision) -> Decision:
    """A copy to read, with nothing masked but the secrets that Pulse knows."""
    if not (originals := decision.unmasked):
        return decision

    def restored(part: Part) -> Part:
        texts = {name: text for name, text in part if isinstance(text, str) and text in originals}
        return part.model_copy(update={name: originals[text] for name, text in texts.items()})

    answer, advice = answer_of(decision), recommendation_of(decision)
    texts = {name: getattr(decision, name) for name in ("question", "subject", "blocks", "default_option")}
    return _copy(
        decision,
        **{name: originals.get(text, text) for name, text in texts.items()},
        options=[restored(option).model_dump(mode="json") for option in options_of(decision)],
        answer=answer and restored(answer).model_dump_json(),
        recommendation=advice and restored(advice).model_dump_json(),
    )


def answer_for_asker(tx: Session, decision: Decision) -> Answer | None:
    """The answer as it was written, with the draft that its option approves."""
    answer = answer_of(whole(decision))
    if answer and answer.option and (draft := drafts.present(tx, decision)):
        answer.draft = draft.text
    return answer


def whole_in(decision: Decision, line: str) -> str:
    """A line that quotes the decision, with its question and answer as they were written."""
    original = whole(decision)
    stored, given = answer_of(decision), answer_of(original)
    line = line.replace(quoted(decision), quoted(original), 1)
    return line.replace(f"→ {stored.words}", f"→ {given.words}", 1) if stored and given else line


def public(decision: Decision) -> Decision:
    """A copy to read, without what its answerer typed: that was not said to a channel."""
    answer = answer_of(decision)
    if not (answer and (answer.text or answer.reason)):
        return decision
    untyped = answer.model_copy(update={"text": None, "reason": None})
    return _copy(decision, answer=untyped.model_dump_json())


def unmasked_before(cutoff: datetime) -> SelectOfScalar[Decision]:
    """The decisions whose original words nobody needs any more."""
    standing = select(MemoryLine.id).where(MemoryLine.standing_decision_id == Decision.id).exists()
    settled = col(Decision.closed_at) < cutoff, Decision.state != DecisionState.ANSWERED
    return select(Decision).where(col(Decision.unmasked).is_not(None), *settled, ~standing)


def _copy(decision: Decision, **changes: Any) -> Decision:
    """A copy that is in no session, and so is never stored."""
    return Decision(**{name: getattr(decision, name) for name in Decision.model_fields} | changes)
