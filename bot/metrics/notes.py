"""Notes: what happened on a day, such as a deploy, a campaign or a holiday."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot.lib import clock, phrases
from bot.spec.bodies import WORDS, Body, MomentOrDay
from bot.workflows.queries import own_row
from pulse.errors import Refusal
from storage.queries import insert
from storage.tables import Note, Workflow

LONGEST = 300
MOST_A_DAY = 50

_NEWEST_FIRST = (
    select(Note)
    .where(col(Note.workflow_id) == bindparam("workflow"))
    .order_by(col(Note.day).desc(), col(Note.id).desc())
    .limit(bindparam("most"))
)
_BETWEEN = _NEWEST_FIRST.where(col(Note.day).between(bindparam("first"), bindparam("last")))


class NoteReport(Body):
    text: Annotated[str, Field(max_length=LONGEST), WORDS]
    at: MomentOrDay | None = Field(default=None, description="a time or a date, past or future; else now")


def add(tx: Session, workflow: Workflow, text: str, at: date | None, person: str | None = None) -> Note:
    """Stores masked text, unless its day has that note already."""
    text, when = " ".join(text.split()), at or clock.now()
    if len(text) > LONGEST:
        raise Refusal(f"That note has {len(text):,} characters; shorten it to {LONGEST}.")
    moment = when if isinstance(when, datetime) else clock.start_of(when, workflow.timezone)
    day = clock.day_of(moment, workflow.timezone)
    others = between(tx, workflow, day, day, MOST_A_DAY)
    if same := next((each for each in others if each.text == text), None):
        return same
    if len(others) >= MOST_A_DAY:
        mend = f"remove some with `/pulse note {workflow.slug}`"
        raise Refusal(f"{phrases.full_day(day)} has {MOST_A_DAY} notes, the most for one day; {mend}.")
    return insert(tx, Note(workflow_id=workflow.id, text=text, at=moment, day=day, person=person))


def remove(tx: Session, workflow: Workflow, note_id: int) -> None:
    if note := own_row(tx, workflow, Note, note_id):
        tx.delete(note)


def between(tx: Session, workflow: Workflow, first: date, last: date, most: int) -> Sequence[Note]:
    """The newest notes of these days, newest first."""
    which = {"workflow": workflow.id, "first": first, "last": last, "most": most}
    return tx.exec(_BETWEEN, params=which).all()


def newest(tx: Session, workflow: Workflow, skip: int, most: int) -> Sequence[Note]:
    return tx.exec(_NEWEST_FIRST.offset(skip), params={"workflow": workflow.id, "most": most}).all()
