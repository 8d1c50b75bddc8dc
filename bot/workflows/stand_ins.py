"""Who is away, and who stands in for which goal."""

from typing import NamedTuple

from sqlmodel import Session, col, select

from storage.queries import first
from storage.tables import Absence, Workflow

UNDER_WAY = select(Absence).where(col(Absence.until).is_not(None)).order_by(col(Absence.id))


class Cover(NamedTuple):
    stand_in: str | None = None
    spends: bool = False


def absence_of(tx: Session, user_id: str) -> Absence | None:
    return first(tx, UNDER_WAY.where(Absence.user_id == user_id))


def cover_for(tx: Session, workflow: Workflow) -> Cover:
    """A stand-in who goes away passes the goal on to their own, but not what the owner gave them alone."""
    if not (absence := absence_of(tx, workflow.owner)):
        return Cover()
    # Nobody who is away can be named, so the chain has an end.
    while onward := absence_of(tx, absence.stand_in):
        absence = onward
    is_named = absence.user_id == workflow.owner
    if workflow.private and not (is_named and absence.private):
        return Cover()
    return Cover(absence.stand_in, is_named and absence.spending)
