"""Pulse's own downtime, for which no workflow is blamed."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, select

from bot import clock, log, outbox, phrases
from bot.goals.lookup import active
from bot.shows import Say
from storage.tables import Lifesign, Outage

RUNNING = "running"
HEARING = "hearing"
# A restart is over before the retries of a ping are.
SHORTEST_OUTAGE = 2 * clock.MINUTE
WORTH_TELLING = 15 * clock.MINUTE


def sign(tx: Session, name: str) -> None:
    tx.merge(Lifesign(name=name, at=clock.now()))


def last_sign(tx: Session, name: str) -> datetime | None:
    lifesign = tx.get(Lifesign, name)
    return lifesign.at if lifesign else None


def come_back(tx: Session) -> None:
    now = clock.now()
    began = last_sign(tx, RUNNING) or now
    sign(tx, RUNNING)
    if now - began >= SHORTEST_OUTAGE:
        tx.add(Outage(began_at=began, ended_at=now))
    if now - began >= WORTH_TELLING:
        news = (
            f"Pulse was down for {phrases.span(now - began)}. Reports could not arrive in that time, "
            "so it does not count against any workflow."
        )
        outbox.tell_admins(tx, Say(text=news))
        for workflow in tx.exec(active()):
            log.note(tx, workflow, news, quiet=now - began < clock.HOUR)


def outages_since(tx: Session, moment: datetime) -> Sequence[Outage]:
    return tx.exec(select(Outage).where(Outage.ended_at > moment).order_by(col(Outage.began_at))).all()


def extended(tx: Session, start: datetime, deadline: datetime) -> datetime:
    """The deadline, moved by the time that Pulse was down while it ran."""
    for outage in outages_since(tx, start):
        if outage.began_at < deadline:
            deadline += outage.ended_at - max(outage.began_at, start)
    return deadline
