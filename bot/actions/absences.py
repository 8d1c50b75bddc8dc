"""Going away and coming back. Meanwhile a stand-in hears of the owner's goals, and answers for them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select

from bot.actions import workflow_edits
from bot.lib import clock
from bot.messages import outbox
from bot.messages.people import person
from bot.messages.views import Away, Return, Say
from bot.workflows import log, stand_ins
from bot.workflows.queries import by_urgency, in_the_care_of, owned_by
from pulse.errors import PERSON, Conflict, Refusal
from storage.queries import insert
from storage.tables import Absence, Membership, Person, Workflow

LONGEST = 366 * clock.DAY


def go_away(
    tx: Session, who: Person, stand_in: str, until: datetime, *, spending: bool, private: bool
) -> Absence:
    """Begins an absence, or changes the one under way."""
    _require_possible(tx, who, stand_in, until)
    absence = stand_ins.absence_of(tx, who.id)
    terms: dict[str, Any] = {"stand_in": stand_in, "until": until, "spending": spending, "private": private}
    if absence is None:
        absence = insert(tx, Absence(user_id=who.id, began_at=clock.now(), **terms))
    elif all(getattr(absence, name) == value for name, value in terms.items()):
        return absence
    elif absence.stand_in != stand_in:
        _relieve(tx, absence, f"{PERSON} has named someone else, so you no longer stand in.")
    absence.sqlmodel_update(terms)
    outbox.changed(tx, "absence", absence.id)
    outbox.tell(tx, stand_in, Away(absence=absence.id))
    for covered in tx.exec(stand_ins.UNDER_WAY.where(Absence.stand_in == who.id)).all():
        news = f"{PERSON}, who stands in for you, is away too. Meanwhile {PERSON} has your goals, "
        news += "but for spending and private ones."
        outbox.tell(tx, covered.user_id, Say(text=news, people=[who.id, stand_in]))
    _hand_on(tx, who.id)
    return absence


def come_back(tx: Session, user_id: str) -> Return:
    """Ends an absence. Gives the summary of it."""
    if not (absence := stand_ins.absence_of(tx, user_id)):
        raise Conflict("You are not away, so nothing was changed.")
    absence.until, absence.ended_at = None, clock.now()
    outbox.changed(tx, "absence", absence.id)
    _relieve(tx, absence, f"{PERSON} is back, so you no longer stand in. Thank you.")
    _hand_on(tx, user_id)
    return Return(absence=absence.id, goals=[goal.id for goal in owned_by(tx, user_id)])


def end_when_due(tx: Session, absence_id: int) -> None:
    absence = tx.get_one(Absence, absence_id)
    if absence.until and absence.until <= clock.now():
        outbox.tell(tx, absence.user_id, come_back(tx, absence.user_id))


def lose_stand_in(tx: Session, user_id: str) -> None:
    """Gives the goals back to their owners, whose stand-in is no longer a full member."""
    for absence in tx.exec(stand_ins.UNDER_WAY.where(Absence.stand_in == user_id)).all():
        news = f"{PERSON} can no longer stand in for you, so your alarms and cards come to you again."
        outbox.tell(tx, absence.user_id, Say(text=news, people=[user_id]))
        unwatched = f"{PERSON} is away, and their stand-in {PERSON} is no longer a full member."
        outbox.tell_admins(tx, Say(text=unwatched, people=[absence.user_id, user_id]), but=absence.user_id)
        outbox.tell(tx, absence.user_id, come_back(tx, absence.user_id))


def _require_possible(tx: Session, who: Person, stand_in: str, until: datetime) -> None:
    if not (owned_by(tx, who.id) or in_the_care_of(tx, who.id)):
        raise Conflict("You own no goal, so nobody need stand in for you.")
    if stand_in == who.id:
        raise Refusal("You cannot stand in for yourself; name someone else.")
    if person(tx, stand_in).membership is not Membership.MEMBER:
        raise Refusal(
            f"{PERSON} is not a full member of this workspace; name someone who is.", people=[stand_in]
        )
    if stand_ins.absence_of(tx, stand_in):
        raise Conflict(f"{PERSON} is away too; name someone else.", people=[stand_in])
    if not clock.now() < until <= clock.now() + LONGEST:
        raise Refusal("An absence ends within the coming year; give a day or a length of time in it.")


def _relieve(tx: Session, absence: Absence, news: str) -> None:
    if person(tx, absence.stand_in).membership is Membership.MEMBER:
        outbox.tell(tx, absence.stand_in, Say(text=news, people=[absence.user_id]))


def _hand_on(tx: Session, user_id: str) -> None:
    """Seats the stand-ins afresh, and sends whoever now hears of a goal what is open in it."""
    for workflow in _affected(tx, user_id):
        before = workflow.stand_in, workflow.stand_in_spends
        workflow_edits.seat(tx, workflow)
        if (workflow.stand_in, workflow.stand_in_spends) == before:
            continue
        if stand_in := workflow.stand_in:
            also = ", spending included" * workflow.stand_in_spends
            what = f"{person(tx, stand_in).name or stand_in} stands in for the owner{also}"
        else:
            what = "The owner has the goal back"
        log.record(tx, workflow, what, person=user_id)
        # An owner who is back has the summary.
        if workflow.stand_in or stand_ins.absence_of(tx, workflow.owner):
            workflow_edits.brief(tx, workflow)


def _affected(tx: Session, user_id: str) -> Sequence[Workflow]:
    away = stand_ins.UNDER_WAY.with_only_columns(col(Absence.user_id))
    whose = (col(Workflow.owner) == user_id) | col(Workflow.owner).in_(away)
    return tx.exec(by_urgency(select(Workflow).where(whose))).all()
