"""Pulse's own downtime, for which no workflow is blamed."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, func, select

from bot import clock, log, outbox, phrases
from bot.cron import next_occurrence
from bot.goals.lookup import active
from bot.people import admins
from bot.shows import Say
from bot.spec import ScheduleSpec
from storage.tables import Lifesign, Outage, Workflow

RUNNING = "running"
HEARING = "hearing"
RESTORED = "restored"
PROBED = "probed"
# A restart is over before the retries of a ping are.
SHORTEST_OUTAGE = 2 * clock.MINUTE
WORTH_TELLING = 15 * clock.MINUTE


def sign(tx: Session, name: str) -> None:
    tx.merge(Lifesign(name=name, at=clock.now()))


def last_sign(tx: Session, name: str) -> datetime | None:
    lifesign = tx.get(Lifesign, name)
    return lifesign.at if lifesign else None


def come_back(tx: Session) -> None:
    """Every replica signs the same line, so it is downtime only if none did."""
    now = clock.now()
    began = last_sign(tx, RUNNING) or now
    sign(tx, RUNNING)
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
    query = select(Outage).where(Outage.ended_at > moment, Outage.deaf == deaf)
    return tx.exec(query.order_by(col(Outage.began_at))).all()


def extended(tx: Session, start: datetime, deadline: datetime, *, deaf: bool = False) -> datetime:
    """The deadline, moved by the time that Pulse was down, or could not hear Slack, while it ran."""
    return moved_by(outages_since(tx, start, deaf=deaf), start, deadline)


def moved_by(outages: Sequence[Outage], start: datetime, deadline: datetime) -> datetime:
    for outage in outages:
        if outage.began_at < deadline:
            deadline += outage.ended_at - max(outage.began_at, start)
    return deadline


def next_heard(outage: Outage, schedules: Sequence[ScheduleSpec], timezone: str) -> datetime | None:
    """If the outage may have swallowed a scheduled run's reports, when the next run is due."""
    zone = ZoneInfo(timezone)
    at_risk = (next_occurrence(each.cron, outage.began_at - each.grace, zone) for each in schedules)
    if not any(due < outage.ended_at for due in at_risk):
        return None
    return min(next_occurrence(each.cron, outage.ended_at, zone) for each in schedules)


def _own_up(tx: Session, length: timedelta) -> None:
    """Admins hear at once. Any other owner hears in one daily message, however many goals they have."""
    down = f"Pulse was down for {phrases.span(length)}"
    excuse = "Reports could not arrive in that time, so it does not count against any workflow."
    outbox.tell_admins(tx, Say(text=f"{down}. {excuse}"))
    told = {admin.id for admin in admins(tx)}
    for workflow in tx.exec(active().where(col(Workflow.paused_at).is_(None))).all():
        if workflow.owner not in told:
            told.add(workflow.owner)
            today = clock.today(workflow.timezone)
            news = f"{down}, and came back on {phrases.day(today, today)}. {excuse}"
            log.note(tx, workflow, news, quiet=length < clock.HOUR)
