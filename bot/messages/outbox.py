"""Messages that must follow a change. They are written in the change's own transaction."""

import json
import logging
import secrets
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Self

import sqlalchemy
from sqlalchemy import Boolean, bindparam, func
from sqlmodel import Session, col, select, update
from sqlmodel.sql.sqltypes import UTCDateTime

from bot.lib import clock
from bot.messages.people import admins, person
from bot.messages.views import Home, Say, View
from storage.queries import first, for_each, insert, rows
from storage.signals import signal
from storage.tables import Message, Person, Subscription, Via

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

    @classmethod
    def of(cls, recipient: str) -> Self:
        """A person's DM or a channel, as Slack's id tells."""
        return cls(Via.DM, recipient) if recipient[0] in "UW" else cls(Via.CHANNEL, channel=recipient)

    @property
    def stored(self) -> str:
        return json.dumps(astuple(self))

    @property
    def lane(self) -> str:
        return f"{self.via}:{self.channel if self.via is Via.CHANNEL else self.user_id}"


_SHOWING = col(Message.id).in_(
    select(Subscription.message_id).where(col(Subscription.topic).in_(bindparam("topics")))
)
_POST = sqlalchemy.insert(Message)
_REDRAW = (
    update(Message)
    .where(_SHOWING)
    # One that is waiting out a rate limit keeps its time.
    .values(
        version=Message.version + 1,
        due_at=func.coalesce(Message.due_at, bindparam("now", type_=UTCDateTime)),
        news=col(Message.news) | bindparam("is_news", type_=Boolean),
    )
    .returning(col(Message.id))
)


def post(tx: Session, view: View, to: Address) -> Message:
    return insert(tx, Message(**_row(view, to)))


def tell(tx: Session, user_id: str, view: View) -> None:
    """Sends a direct message that the person did not ask for."""
    person(tx, user_id).told_at = clock.now()
    post(tx, view, Address(Via.DM, user_id))


def tell_all(tx: Session, news: Sequence[tuple[str, View]]) -> None:
    """As `tell`, for many people whom Pulse already knows, and for channels."""
    if news:
        told = col(Person.id).in_({user_id for user_id, _ in news})
        tx.exec(update(Person).where(told).values(told_at=clock.now()))
        for_each(tx, _POST, [_row(view, Address.of(recipient)) for recipient, view in news])
        signal(tx, "outbox")


def tell_admins(tx: Session, say: Say, *, but: str | None = None) -> None:
    told = [admin.id for admin in admins(tx) if admin.id != but]
    for user_id in told:
        tell(tx, user_id, say)
    if not told:
        logger.warning("No admin to tell; name one in PULSE_ADMINS. %s %s", say.text, say.people)


def show_home(tx: Session, user_id: str, page: Home | None = None) -> None:
    """Draws a person's Home tab: this page, or else the one that the person was last on."""
    address = Address(Via.HOME, user_id)
    home = first(tx, select(Message).where(Message.lane == address.lane)) or post(tx, Home(), address)
    if page:
        home.view = page.model_dump_json()
    redraw(home)


def has_undelivered(tx: Session, user_id: str) -> bool:
    """Whether Slack has failed to take something that the person has yet to learn."""
    theirs = select(Message.id).where(Message.lane == Address(Via.DM, user_id).lane)
    held = theirs.where(col(Message.due_at).is_not(None), Message.attempts > 0)
    return first(tx, held.where(col(Message.ts).is_(None) | col(Message.news))) is not None


def redraw(message: Message, *, news: bool = False) -> None:
    """Has one message drawn again. With `news`, one that can no longer be edited is posted afresh."""
    message.news |= news
    message.version += 1
    message.due_at = message.due_at or clock.now()


def changed(tx: Session, kind: str, *ids: int | str, news: bool = False) -> None:
    """Declares a change that `bot.consequences` cannot see in a row, such as a bulk statement's."""
    redraw_topics(tx, [topic(kind, id) for id in ids], news=news)


def redraw_topics(tx: Session, topics: Collection[str], *, news: bool = False) -> None:
    """Every message that shows one of these is drawn again, and whoever waits on one is woken."""
    if not topics:
        return
    for (message_id,) in rows(tx, _REDRAW, topics=list(topics), is_news=news, now=clock.now()):
        signal(tx, "outbox")
        if in_hand := tx.identity_map.get(tx.identity_key(Message, message_id)):
            tx.refresh(in_hand)
    for each in topics:
        signal(tx, each)


def topic(kind: str, id: int | str) -> str:
    return f"{kind}:{id}"


def _row(view: View, to: Address) -> dict[str, Any]:
    now = clock.now()
    what = {"key": secrets.token_hex(8), "view": view.model_dump_json(), "created_at": now, "due_at": now}
    return what | vars(to) | {"lane": to.lane}
