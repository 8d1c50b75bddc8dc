"""Messages that must follow a change. They are written in the change's own transaction."""

import json
import logging
import secrets
from dataclasses import astuple, dataclass
from typing import Self

from sqlmodel import Session, col, select, update

from bot import clock
from bot.people import admins, person
from bot.shows import Home, Say, Show
from storage.queries import first, insert
from storage.signals import signal
from storage.tables import Message, Shown, Via

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Address:
    via: Via
    user_id: str | None = None
    channel: str | None = None
    thread_ts: str | None = None
    response_url: str | None = None

    @classmethod
    def read(cls, stored: str) -> Self:
        via, *rest = json.loads(stored)
        return cls(Via(via), *rest)

    @property
    def stored(self) -> str:
        return json.dumps(astuple(self))

    @property
    def lane(self) -> str:
        return f"{self.via}:{self.channel if self.via is Via.CHANNEL else self.user_id}"


def post(tx: Session, show: Show, to: Address) -> Message:
    now = clock.now()
    signal(tx, "outbox")
    message = Message(
        key=secrets.token_hex(8), show=show.model_dump_json(), created_at=now, lane=to.lane, **vars(to)
    )
    message.due_at = now
    return insert(tx, message)


def tell(tx: Session, user_id: str, show: Show) -> None:
    """A direct message that the person did not ask for."""
    person(tx, user_id).told_at = clock.now()
    post(tx, show, Address(Via.DM, user_id))


def tell_admins(tx: Session, say: Say, *, but: str | None = None) -> None:
    told = [admin.id for admin in admins(tx) if admin.id != but]
    for user_id in told:
        tell(tx, user_id, say)
    if not told:
        logger.warning("No admin to tell; name one in PULSE_ADMINS. %s %s", say.text, say.people)


def show_home(tx: Session, user_id: str, page: Home | None = None) -> None:
    """With no page, the one that the person was last on."""
    address = Address(Via.HOME, user_id)
    home = first(tx, select(Message).where(Message.lane == address.lane)) or post(tx, Home(), address)
    if page:
        home.show = page.model_dump_json()
    redraw(tx, home)


def redraw(tx: Session, message: Message) -> None:
    message.version += 1
    message.due_at = message.due_at or clock.now()
    signal(tx, "outbox")


def changed(tx: Session, kind: str, id: int | str) -> None:
    """Every message that shows this thing is drawn again, and whoever waits on it is woken."""
    showing = col(Message.id).in_(select(Shown.message_id).where(Shown.topic == topic(kind, id)))
    tx.exec(update(Message).where(showing).values(version=Message.version + 1))
    # One that is waiting out a rate limit keeps its time.
    tx.exec(update(Message).where(showing, col(Message.due_at).is_(None)).values(due_at=clock.now()))
    signal(tx, "outbox")
    signal(tx, topic(kind, id))


def topic(kind: str, id: int | str) -> str:
    return f"{kind}:{id}"
