"""The outbox's side of a delivery: what to send next, drawn from the present state, and what came of it."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, exists, func, select, update

from blocks import charts, replies
from blocks.kit import Drawn, context
from blocks.text import Json
from bot.config.settings import Settings
from bot.decisions import defaults
from bot.inbox import inbox
from bot.lib import clock
from bot.messages import uploads
from bot.messages.outbox import Address
from bot.messages.people import person
from bot.messages.views import Cards, goal_of, read_view
from bot.spec.bodies import fingerprint_of
from bot.workflows import attachments
from jobs.screens import Screen, draw, refusal_as_view
from pulse.errors import Refusal
from storage.queries import first
from storage.tables import Decision, Message, Subscription, Via, Workflow

LASTING = (Via.DM, Via.CHANNEL)
KEPT_FOR = 30 * clock.DAY
NOT_HELD = {"attempts": 0, "held_since": None, "stuck": False}
CUT_SHORT = "There is more than one message can hold. Pulse’s Home tab has the rest."


@dataclass(frozen=True)
class Draft:
    """A message as it was drawn, ready to be posted."""

    message: Message
    text: str
    blocks: list[Json]
    # Equal for two drawings that look the same.
    look: str
    sender: str | None


@dataclass(frozen=True)
class Posted:
    # Of a new post that lasts.
    ts: str | None
    # False if Slack took only a part of it, or only its text.
    whole: bool


def next_in(tx: Session, lane: str) -> Message | None:
    """The next to send: new messages first, in order. A redraw or a stuck one keeps nothing waiting."""
    pending = select(Message).where(Message.lane == lane, col(Message.due_at).is_not(None))
    in_line = col(Message.ts).is_(None) & ~col(Message.stuck)
    oldest = first(tx, pending.where(in_line).order_by(col(Message.id)))
    if oldest and oldest.due_at:
        if oldest.due_at <= clock.now():
            return oldest
        hold(tx, lane, oldest.due_at)
    due = pending.where(col(Message.due_at) <= clock.now())
    return first(tx, due.order_by(col(Message.due_at), col(Message.id)))


def hold(tx: Session, lane: str, until: datetime) -> None:
    """Makes the lane's new messages wait."""
    posts = col(Message.lane) == lane, col(Message.ts).is_(None), col(Message.due_at) < until
    held_since = func.coalesce(Message.held_since, Message.due_at)
    tx.exec(update(Message).where(*posts).values(due_at=until, held_since=held_since))


def put_off(message: Message, by: timedelta) -> None:
    """Records a try that failed, and when the next is."""
    message.attempts += 1
    message.held_since = message.held_since or message.due_at
    message.due_at = clock.now() + by


def held_for(message: Message) -> timedelta:
    return clock.now() - (message.held_since or clock.now())


def write_out(tx: Session, message_id: int, settings: Settings) -> Draft | None:
    """Draws the message. Gives None if there is nothing to send where it now stands."""
    message = tx.get_one(Message, message_id)
    view = read_view(message.view)
    viewer = person(tx, message.user_id) if message.user_id and message.via is not Via.CHANNEL else None
    screen, goal = Screen(tx, settings, viewer), goal_of(view)
    try:
        drawn = draw(screen, view)
    except Refusal as refusal:
        if message.via in LASTING and message.ts is None:
            _divert(tx, message)
            return None
        drawn, goal, screen.topics = replies.say(refusal_as_view(refusal)), None, set()
    if not settings.pulse_charts:
        drawn = Drawn(drawn.summary, charts.as_text(drawn.blocks))
    tx.exec(delete(Subscription).where(col(Subscription.message_id) == message.id))
    if message.via in (*LASTING, Via.HOME):
        tx.add_all(Subscription(topic=topic, message_id=message.id) for topic in screen.topics)
    if message.via in LASTING and message.ts is None:
        message.unsure_since = message.unsure_since or clock.now()
    sender = f"{tx.get_one(Workflow, goal).name.removesuffix(' Pulse')} Pulse" if goal else None
    if message.drawn != (look := fingerprint_of(repr(drawn))):
        # If the outcome is lost, Slack may show either, so not even the old look can be passed over as sent.
        message.drawn = None
    # Drawing can bring the goal up to date, which counts as a change to this very message.
    tx.flush()
    tx.refresh(message)
    return Draft(message, drawn.notification, _stamped(message, drawn), look, sender)


def sent(tx: Session, draft: Draft, channel: str, posted: Posted | None) -> None:
    """Records a delivery. With nothing posted, Slack showed this already."""
    message = tx.get_one(Message, draft.message.id)
    if posted and posted.ts:
        arrived(tx, message.id, channel, posted.ts)
    view = read_view(message.view)
    if posted and posted.whole and isinstance(view, Cards) and message.via is Via.DM:
        for decision_id in view.decisions:
            defaults.delivered(tx, decision_id)
    # Slack's trouble with its blocks may pass, so an edit tries to put them in.
    stopgap = message.stuck and posted is not None and posted.ts is not None and not posted.whole
    message.sqlmodel_update(NOT_HELD | {"drawn": None if stopgap else draft.look, "failure": None})
    # If its subject changed while it was on its way, it is due again at once.
    if message.version == draft.message.version:
        message.due_at, message.news = clock.now() if stopgap else None, False


def arrived(tx: Session, message_id: int, channel: str, ts: str) -> None:
    message = tx.get_one(Message, message_id)
    message.channel, message.ts, message.unsure_since = channel, ts, None
    view = read_view(message.view)
    if not message.thread_ts and (goal := goal_of(view)):
        inbox.bind(tx, channel, ts, goal)
    if isinstance(view, Cards) and message.via is Via.DM and message.user_id:
        for decision in (tx.get_one(Decision, each) for each in view.decisions):
            for file in () if decision.closed_at else attachments.of_decision(tx, decision):
                uploads.share(tx, message.user_id, file, message.thread_ts or ts)


def readdress(tx: Session, message_id: int, to: Address) -> None:
    tx.get_one(Message, message_id).sqlmodel_update(vars(to) | {"lane": to.lane, "unsure_since": None})


def post_afresh(message: Message) -> None:
    """Posts it again under a new key, or else the old post would be taken for this one."""
    unposted = {"key": secrets.token_hex(8), "ts": None, "drawn": None, "news": False, "failure": None}
    message.sqlmodel_update(NOT_HELD | unposted | {"due_at": clock.now()})


def drop(tx: Session, message_id: int, why: str) -> None:
    """Stops trying. One that is in Slack goes on following its topics, since a later change may be news."""
    message = tx.get_one(Message, message_id)
    message.sqlmodel_update(NOT_HELD | {"due_at": None, "failure": why})
    if message.ts is None:
        tx.exec(delete(Subscription).where(col(Subscription.message_id) == message_id))


def stamped_by(tx: Session, block_id: str) -> Message | None:
    return first(tx, select(Message).where(Message.key == block_id.partition(".")[0]))


def forget_old(tx: Session) -> None:
    followed = exists().where(col(Subscription.message_id) == Message.id)
    done = col(Message.due_at).is_(None), col(Message.created_at) < clock.now() - KEPT_FOR
    tx.exec(delete(Message).where(*done, ~followed))


def cut_short(blocks: list[Json], room: int) -> list[Json]:
    return blocks if len(blocks) <= room else [*blocks[: room - 1], context(CUT_SHORT)]


def _divert(tx: Session, message: Message) -> None:
    """Sends what a channel may not see to the person who asked, or else drops the message."""
    if message.via is Via.CHANNEL and message.user_id:
        readdress(tx, message.id, Address(Via.EPHEMERAL, message.user_id, message.channel, message.thread_ts))
    else:
        drop(tx, message.id, "its reader may no longer see it")


def _stamped(message: Message, drawn: Drawn) -> list[Json]:
    """Puts the key in each block's id, to find the row after a click and the post after a lost reply."""
    room = 100 if message.via is Via.HOME else 50
    blocks = cut_short(drawn.blocks, room)
    stamp = f"{message.key}.{message.version}"
    return [block | {"block_id": f"{stamp}.{place}"} for place, block in enumerate(blocks)]
