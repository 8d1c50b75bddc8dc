"""What a webhook or a pager is told of an alarm, and what follows if it does not take that."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import BaseModel
from sqlmodel import Session, col, select, update

from bot.alarms import titles
from bot.alarms.destinations import Destination, in_words
from bot.alarms.sentences import account, ending
from bot.lib import clock
from bot.lib.retry import RetryPolicy
from bot.messages import outbox
from bot.messages.views import Say
from bot.workflows import log, uptime
from storage.queries import first
from storage.tables import Alarm, Alert, Workflow

# An alert is tried for as long as its alarm is open, and for this much of Pulse's uptime after that.
RETRY = RetryPolicy(jitter=0.2, give_up_after=clock.WEEK)
REPORTED_AFTER = 2 * clock.MINUTE


class Event(BaseModel):
    type: Literal["alarm.opened", "alarm.ended", "test"]
    timestamp: datetime
    # The same in an alarm's two events.
    key: str
    workflow: str
    owner: str
    kind: str
    subject: str | None
    title: str
    summary: str
    opened_at: datetime
    ending: str | None = None

    @property
    def id(self) -> str:
        """The same in every try."""
        return f"msg_{self.key}_{self.type.rpartition('.')[2]}"


@dataclass(frozen=True)
class Parcel:
    to: Destination = field(repr=False)
    signing_secret: str = field(repr=False)
    event: Event


def next_in(tx: Session, lane: str) -> Parcel | None:
    """A destination's next event. One that keeps failing goes last, so that it holds up no other."""
    due = select(Alert).where(Alert.lane == lane, col(Alert.due_at) <= clock.now())
    if not (alert := first(tx, due.order_by(col(Alert.attempts), col(Alert.id)))):
        return None
    workflow = tx.get_one(Workflow, alert.workflow_id)
    alert.event = alert.event or _event(workflow, tx.get_one(Alarm, alert.alarm_id), alert).model_dump_json()
    return Parcel(
        Destination(alert.via, alert.address), workflow.signing_secret, Event.model_validate_json(alert.event)
    )


def taken(tx: Session, parcel: Parcel) -> None:
    if not (alert := _still_wanted(tx, parcel)):
        return
    if alert.reported:
        tx.exec(update(Alert).where(col(Alert.lane) == alert.lane).values(reported=False))
        outbox.tell_admins(tx, Say(text=f"Alarms reach {_named(tx, alert)} again."))
    _move_on(tx, alert)


def not_taken(tx: Session, parcel: Parcel, cause: str, *, final: bool) -> None:
    if not (alert := _still_wanted(tx, parcel)):
        return
    alert.attempts += 1
    alert.failing_since = alert.failing_since or clock.now()
    ended = alert.ended_at
    gives_up = final or (ended and clock.now() >= uptime.extended(tx, ended, ended + RETRY.give_up_after))
    if gives_up or clock.now() - alert.failing_since >= REPORTED_AFTER:
        _report(tx, alert, cause, "I have dropped that event." if final else "I keep trying.")
    if gives_up:
        _move_on(tx, alert)
    else:
        alert.due_at = clock.now() + RETRY.wait(alert.attempts)


def drop(tx: Session, parcel: Parcel) -> None:
    """Forgets an alert whose destination the operator has removed."""
    if alert := _still_wanted(tx, parcel):
        tx.delete(alert)


def _event(workflow: Workflow, alarm: Alarm, alert: Alert) -> Event:
    ended_at = alert.ended_at if alert.announced_at else None
    return Event(
        type="alarm.ended" if ended_at else "alarm.opened",
        timestamp=ended_at or clock.now(),
        key=alert.key,
        workflow=workflow.slug,
        owner=workflow.owner,
        kind=alarm.kind.public,
        subject=alarm.subject or None,
        title=titles.title(workflow, [alarm]),
        summary=account(workflow, alarm),
        opened_at=alarm.opened_at,
        ending=(alert.ending or ending(alarm)) if ended_at else None,
    )


def _still_wanted(tx: Session, parcel: Parcel) -> Alert | None:
    return first(tx, select(Alert).where(Alert.lane == parcel.to.lane, Alert.key == parcel.event.key))


def _move_on(tx: Session, alert: Alert) -> None:
    if alert.announced_at:
        tx.delete(alert)
    else:
        alert.announced_at, alert.due_at = clock.now(), clock.now() if alert.ended_at else None
        alert.event, alert.attempts, alert.failing_since = None, 0, None


def _report(tx: Session, alert: Alert, cause: str, outlook: str) -> None:
    """Tells the admins once for a destination, however many alarms wait for it."""
    told = first(tx, select(Alert.id).where(Alert.lane == alert.lane, col(Alert.reported)))
    if not told:
        news = f"I cannot send alarms to {_named(tx, alert)}: {cause.rstrip('.')}. {outlook}"
        outbox.tell_admins(tx, Say(text=f"{news} `pulse doctor --live --alerts` tries it."))
        log.tell_daily(tx, tx.get_one(Workflow, alert.workflow_id), news, quiet=True)
        alert.reported = True


def _named(tx: Session, alert: Alert) -> str:
    to = Destination(alert.via, alert.address)
    if to.is_default:
        return in_words(to)
    return f"{in_words(to).replace('its ', 'the ', 1)} of {tx.get_one(Workflow, alert.workflow_id).name}"
