"""What people send Pulse in Slack: stored before it is acknowledged, and recognised when it comes again."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel
from sqlmodel import Session, col, delete, select

from bot.inbox import typed_answers
from bot.lib import clock
from bot.messages import views
from bot.messages.outbox import Address
from bot.wakeups.setting import SlackFile
from pulse.masking import mask_known
from storage.queries import first, insert
from storage.tables import Incoming, Thread, Via, Workflow

# Longer than Slack retries for, and than a catch-up reaches back.
REMEMBERED_FOR = timedelta(days=8)


class Typed(BaseModel):
    user: str
    channel: str
    ts: str
    thread_ts: str | None
    text: Annotated[str, AfterValidator(mask_known)]
    direct: bool
    mentioned: bool
    # A slash command has no ts of its own, so it is given its trigger id.
    slash: bool = False
    response_url: str | None = None
    commanded_at: datetime | None = None
    through_an_app: bool = False
    # Only those that may be spreadsheets.
    files: list[SlackFile] = []
    # These two are for the agent alone.
    other_files: list[SlackFile] = []
    forwarded: list[str] = []
    # If the agent has prepared it, for its button to say as this person: its key, and its goal.
    offer: str | None = None
    offered_for: int | None = None

    @property
    def key(self) -> str:
        return self.offer or f"{self.channel}:{self.ts}"

    @property
    def brings_something(self) -> bool:
        return bool(self.files or self.other_files or self.forwarded)

    @property
    def late_from(self) -> datetime | None:
        """When it was written, if it has waited since: for Pulse to come back, or for a goal to be picked."""
        at = self.commanded_at if self.slash or self.offer else datetime.fromtimestamp(float(self.ts), UTC)
        return at if at and clock.now() - at > clock.MINUTE else None


def lasting_address(typed: Typed, goal: Workflow) -> Address:
    """Where a slow reply goes. A private one goes by DM, since in a channel it would vanish unread."""
    if typed.direct:
        return Address(Via.DM, typed.user, typed.channel or None, typed.thread_ts)
    if typed.slash or goal.private:
        return Address(Via.DM, typed.user)
    return Address(Via.CHANNEL, typed.user, typed.channel, typed.thread_ts or typed.ts)


def is_new(tx: Session, key: str) -> bool:
    """Records the key, and says whether this is the first time that it has come."""
    if by_key(tx, key):
        return False
    insert(tx, Incoming(key=key, received_at=clock.now()))
    return True


def by_key(tx: Session, key: str) -> Incoming | None:
    return first(tx, select(Incoming).where(Incoming.key == key))


def receive(tx: Session, typed: Typed) -> None:
    """Stores a message to be answered. One that is not for Pulse is dropped unstored."""
    if (_is_for_pulse(tx, typed) or _follows_a_mention(tx, typed)) and not by_key(tx, typed.key):
        incoming = Incoming(key=typed.key, received_at=clock.now(), body=typed.model_dump_json())
        incoming.waiting_in, incoming.thread_ts = typed.channel, typed.thread_ts or typed.ts
        tx.add(incoming)


def keep_for_a_click(tx: Session, typed: Typed) -> None:
    tx.add(Incoming(key=typed.key, received_at=clock.now(), body=typed.model_dump_json()))


def finish(tx: Session, typed: Typed, *, keep_words: bool) -> None:
    """Marks a message as answered. Its words are kept only while they wait for a goal to be picked."""
    if incoming := by_key(tx, typed.key):
        incoming.waiting_in, incoming.body = None, typed.model_dump_json() if keep_words else None


def next_waiting(tx: Session, channel: str) -> Typed | None:
    """The channel's oldest unanswered message. A follow-up to a mention that bound nothing is dropped."""
    waiting = select(Incoming).where(Incoming.waiting_in == channel).order_by(col(Incoming.id))
    while incoming := first(tx, waiting):
        typed = Typed.model_validate_json(incoming.body or "")
        if _is_for_pulse(tx, typed):
            return typed
        finish(tx, typed, keep_words=False)
    return None


def is_under_a_digest(tx: Session, channel: str, thread_ts: str | None) -> bool:
    return isinstance(typed_answers.view_at(tx, channel, thread_ts), views.DigestPage)


def bind(tx: Session, channel: str, ts: str, workflow_id: int) -> None:
    """Ties a thread to a goal, for good. A digest's thread is no one goal's."""
    if is_under_a_digest(tx, channel, ts):
        return
    if bound := _thread(tx, channel, ts):
        bound.active_at = clock.now()
    else:
        tx.add(Thread(workflow_id=workflow_id, channel=channel, ts=ts, active_at=clock.now()))


def tie(tx: Session, typed: Typed, workflow_id: int) -> None:
    """Notes whom one message was for, unless its thread says so, so that no other goal's agent hears it."""
    bound = bound_goal(tx, typed.channel, typed.thread_ts)
    if not ((bound and bound.id == workflow_id) or _thread(tx, typed.channel, typed.ts)):
        # It has no replies for a catch-up to read.
        unused = clock.now() - REMEMBERED_FOR
        tx.add(Thread(workflow_id=workflow_id, channel=typed.channel, ts=typed.ts, active_at=unused))


def threads_in_use(tx: Session, channel: str, since: datetime) -> Sequence[str]:
    return tx.exec(select(Thread.ts).where(Thread.channel == channel, Thread.active_at > since)).all()


def bound_goal(tx: Session, channel: str, ts: str | None) -> Workflow | None:
    bound = _thread(tx, channel, ts)
    # An earlier release bound digests' threads too.
    return tx.get(Workflow, bound.workflow_id) if bound and not is_under_a_digest(tx, channel, ts) else None


def forget_old(tx: Session) -> None:
    old = col(Incoming.received_at) < clock.now() - REMEMBERED_FOR
    tx.exec(delete(Incoming).where(old, col(Incoming.waiting_in).is_(None)))


def _thread(tx: Session, channel: str, ts: str | None) -> Thread | None:
    return first(tx, select(Thread).where(Thread.channel == channel, Thread.ts == ts))


def _is_for_pulse(tx: Session, typed: Typed) -> bool:
    if typed.direct or typed.mentioned:
        return True
    top = typed_answers.view_at(tx, typed.channel, typed.thread_ts)
    # Under an alarm in its channel, a team talks among itself.
    if isinstance(top, views.Alarms):
        return False
    if not isinstance(top, views.DigestPage):
        return _thread(tx, typed.channel, typed.thread_ts) is not None
    cards = typed_answers.cards_above(tx, typed.channel, typed.thread_ts, direct=False)
    return cards is not None and typed_answers.reads_as_an_answer(typed.text, cards)


def _follows_a_mention(tx: Session, typed: Typed) -> bool:
    """A quick follow-up can arrive before the mention that will bind its thread has been answered."""
    pending = select(Incoming.id).where(Incoming.waiting_in == typed.channel)
    return first(tx, pending.where(Incoming.thread_ts == typed.thread_ts)) is not None
