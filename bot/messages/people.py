"""What Pulse knows of the people in the workspace."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, or_, select, update

from bot.lib import clock
from pulse.errors import PERSON, Refusal
from storage.queries import insert
from storage.tables import Membership, Person


@dataclass(frozen=True)
class Profile:
    """A person as Slack describes them."""

    id: str
    name: str
    timezone: str
    membership: Membership
    admin: bool


def person(tx: Session, user_id: str) -> Person:
    """Gives the person's row. Someone new is added, and looked up in Slack as soon as it can be reached."""
    if known := tx.get(Person, user_id):
        return known
    return insert(tx, Person(id=user_id, told_at=clock.now(), look_up_at=clock.now()))


def name_of(tx: Session, user_id: str) -> str:
    known = tx.get(Person, user_id)
    return known.name if known and known.name else "someone"


def with_names(tx: Session, refusal: Refusal) -> str:
    """A refusal with names in place of mentions, for where nobody can be mentioned."""
    sentence = str(refusal)
    for user_id in refusal.people:
        sentence = sentence.replace(PERSON, name_of(tx, user_id), 1)
    return sentence


def is_admin(who: Person) -> bool:
    return who.membership is Membership.MEMBER and (who.workspace_admin or who.named_admin)


def admins(tx: Session) -> Sequence[Person]:
    """Those named in the settings, and the workspace's admins whom Pulse has met."""
    admin = or_(col(Person.named_admin), col(Person.workspace_admin))
    reachable = col(Person.membership).in_([Membership.MEMBER, Membership.UNKNOWN])
    return tx.exec(select(Person).where(admin, reachable).order_by(col(Person.id))).all()


def name_admins(tx: Session, user_ids: Sequence[str]) -> None:
    tx.exec(update(Person).where(col(Person.named_admin)).values(named_admin=False))
    for user_id in user_ids:
        person(tx, user_id).named_admin = True
