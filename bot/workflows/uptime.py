"""Pulse's own downtime, for which no workflow is blamed."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import bindparam
from sqlmodel import Session, col, func, select

from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.people import admins
from bot.messages.views import Say
from bot.spec import ScheduleSpec
from bot.workflows import log
from bot.workflows.queries import active
from storage.tables import LastSeen, Outage, Workflow
from storage.tables.alarms import Pause

RUNNING = "running"
HEARING = "hearing"
RESTORED = "restored"
PROBED = "probed"
WARNED = "warned of the clock"
# Twice the time between two signs of life.
SHORTEST_OUTAGE = clock.MINUTE
WORTH_TELLING = 15 * clock.MINUTE
# Downtime and a clock that has leapt ahead look alike, until Pulse has run on that clock for this long.
PROVEN_AFTER = clock.WEEK
_OUTAGES = (
    select(Outage)
    .where(Outage.ended_at > bindparam("since"), Outage.deaf == bindparam("deaf"))
    .order_by(col(Outage.began_at))
)


def sign(tx: Session, name: str) -> None:
    tx.merge(LastSeen(name=name, at=clock.now()))


def last_sign(tx: Session, name: str) -> datetime | None:
    last_seen = tx.get(LastSeen, name)
    return last_seen.at if last_seen else None


def sign_running(tx: Session) -> None:
    """Records that Pulse is running. While the clock is behind, the last sign stays to show it."""
    if not clock_is_behind_by(tx):
        sign(tx, RUNNING)


def clock_is_behind_by(tx: Session) -> timedelta | None:
    behind = (last_sign(tx, RUNNING) or clock.now()) - clock.now()
    return behind if behind > clock.SKEW else None


def is_news_that_the_clock_is_behind(tx: Session) -> bool:
    """True once a day, across restarts and replicas."""
    warned = last_sign(tx, WARNED)
    if is_news := warned is None or abs(clock.now() - warned) >= clock.DAY:
        sign(tx, WARNED)
    return is_news


def proven_now(tx: Session) -> datetime:
    """The present, less any recent downtime. A clock that has leapt must not make anything old."""
    recent = outages_since(tx, clock.now() - PROVEN_AFTER)
    return clock.now() - sum((each.ended_at - each.began_at for each in recent), timedelta(0))


def come_back(tx: Session) -> None:
    """Records the downtime since the last sign of life. All replicas share that sign."""
    now = clock.now()
    began = last_sign(tx, RUNNING) or now
    sign_running(tx)
    if now - began >= SHORTEST_OUTAGE:
        tx.add(Outage(began_at=began, ended_at=now))
    if now - began >= WORTH_TELLING:
        _own_up(tx, now - began)


def last_came_back(tx: Session) -> datetime | None:
    return tx.exec(select(func.max(Outage.ended_at)).where(~col(Outage.deaf))).one()


def hear_again(tx: Session) -> None:
    last = last_sign(tx, HEARING)
    if last and clock.now() - last > clock.MINUTE:
        tx.add(Outage(began_at=last, ended_at=clock.now(), deaf=True))
    sign(tx, HEARING)


def outages_since(tx: Session, moment: datetime, *, deaf: bool = False) -> Sequence[Outage]:
    return tx.exec(_OUTAGES, params={"since": moment, "deaf": deaf}).all()


def extended(tx: Session, start: datetime, deadline: datetime, *, deaf: bool = False) -> datetime:
    """The deadline, moved by the time that Pulse was down, or could not hear Slack, while it ran."""
    return moved_by(outages_since(tx, start, deaf=deaf), start, deadline)


def moved_by(gaps: Iterable[Outage | Pause], start: datetime, deadline: datetime) -> datetime:
    """The deadline, moved by the gaps that fell after `start`. Time in two of them counts once."""
    for gap in sorted(gaps, key=lambda each: each.began_at):
        if gap.began_at < deadline and gap.ended_at > start:
            deadline += gap.ended_at - max(gap.began_at, start)
            start = gap.ended_at
    return deadline


def next_heard(outage: Outage, schedules: Sequence[ScheduleSpec], timezone: str) -> datetime | None:
    """If the outage may have swallowed a scheduled run's reports, when the next run is due."""
    at_risk = (each.next_occurrence(outage.began_at - each.grace, timezone) for each in schedules)
    if not any(due < outage.ended_at for due in at_risk):
        return None
    return min(each.next_occurrence(outage.ended_at, timezone) for each in schedules)


def tell_everyone(tx: Session, at_once: str, later: str, *, quiet: bool = False) -> None:
    """Tells admins at once, and any other owner in one daily message, however many goals they have."""
    outbox.tell_admins(tx, Say(text=at_once))
    told = {admin.id for admin in admins(tx)}
    for workflow in tx.exec(active().where(col(Workflow.paused_at).is_(None))).all():
        if workflow.on_duty not in told:
            told.add(workflow.on_duty)
            today = clock.today(workflow.timezone)
            log.tell_daily(tx, workflow, later.format(today=phrases.day(today, today)), quiet=quiet)


def _own_up(tx: Session, length: timedelta) -> None:
    down = f"Pulse was down for {phrases.span(length)}"
    excuse = "Reports could not arrive in that time, so it does not count against any workflow."
    later = f"{down}, and came back on {{today}}. {excuse}"
    tell_everyone(tx, f"{down}. {excuse}", later, quiet=length < clock.HOUR)
