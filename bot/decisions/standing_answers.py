"""Standing answers: which one settles a question, and whether it still holds."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.decisions.models import BY_DEFAULT, actions_of, answer_of, basis, is_remembered, options_of
from bot.decisions.unmasked import whole
from pulse.masking import MASK
from storage.tables import Decision, MemoryLine, Workflow


def lines_like(tx: Session, decision: Decision) -> Sequence[tuple[MemoryLine, Decision]]:
    """The lines of memory that answer this very question, newest first."""
    remembered = select(MemoryLine, Decision).where(MemoryLine.standing_decision_id == Decision.id)
    alike = MemoryLine.workflow_id == decision.workflow_id, Decision.likeness == decision.likeness
    return tx.exec(remembered.where(*alike).order_by(col(MemoryLine.id).desc())).all()


def settling(tx: Session, decision: Decision) -> Decision | None:
    """The earlier decision whose answer stands for this one."""
    return next((earlier for _, earlier in lines_like(tx, decision)), None) if decision.may_stand else None


def is_forgotten(tx: Session, decision: Decision) -> bool:
    """Whether it is a preference whose answer memory no longer holds."""
    given = answer_of(whole(decision))
    # A default was never in memory.
    if not (given and is_remembered(decision)) or given.by == BY_DEFAULT:
        return False
    standing = (earlier := settling(tx, decision)) and answer_of(whole(earlier))
    return not standing or standing.words != given.words


def is_exact(decision: Decision) -> bool:
    """Whether nothing in it is masked. Questions that differ only in a secret must not answer each other."""
    asked = whole(decision)
    return not any(MASK in text for text in (asked.subject, *(each.label for each in options_of(asked))))


def why_ended(workflow: Workflow, decision: Decision) -> str | None:
    """Why a standing answer can match no question any more, if it cannot."""
    if not is_exact(decision):
        return "part of its question was masked"
    action = next(iter(actions_of(decision)), None)
    if action and decision.basis and decision.basis != basis(workflow, action):
        return "the plan has changed"
    return None
