"""The alarms on record, and what people can do about them."""

from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import Session, col, delete, select

from bot import clock, log, outbox, phrases
from bot.alarms.running import RUN_ALARMS
from bot.errors import Conflict
from bot.goals.lookup import look_at_alarms
from storage.tables import Alarm, Route, Workflow


def open_alarms(tx: Session, workflow: Workflow) -> Sequence[Alarm]:
    query = select(Alarm).where(Alarm.workflow_id == workflow.id, col(Alarm.closed_at).is_(None))
    return tx.exec(query.order_by(col(Alarm.id))).all()


def in_batch(tx: Session, batch: int) -> Sequence[Alarm]:
    """Of an alarm that came back, its latest spell."""
    alarms = tx.exec(select(Alarm).where(Alarm.batch == batch).order_by(col(Alarm.id)))
    return list({(alarm.kind, alarm.subject): alarm for alarm in alarms}.values())


def is_snoozed(alarm: Alarm) -> bool:
    return alarm.snoozed_until is not None and alarm.snoozed_until > clock.now()


def snooze(tx: Session, workflow: Workflow, length: timedelta, person: str, batch: int | None = None) -> None:
    alarms = [alarm for alarm in open_alarms(tx, workflow) if batch in (None, alarm.batch)]
    if not alarms:
        raise Conflict(f"{workflow.name} has no open alarm to snooze.")
    for alarm in alarms:
        alarm.snoozed_until, alarm.escalate_at = clock.now() + length, None
    log.record(
        tx,
        workflow,
        f"Snoozed {phrases.counted(len(alarms), 'alarm')} for {phrases.span(length)}",
        person=person,
    )
    outbox.changed(tx, "alarms", workflow.id)
    look_at_alarms(tx, workflow)


def forget_route(tx: Session, workflow: Workflow, route: str, person: str) -> None:
    """For a route that ran once, or has been retired. It is expected again if it runs again."""
    if not tx.exec(
        delete(Route).where(col(Route.workflow_id) == workflow.id, col(Route.name) == route)
    ).rowcount:
        raise Conflict("That route is already no longer expected.")
    log.record(tx, workflow, f"Stopped expecting runs of {route or 'the unnamed route'}", person=person)
    for alarm in open_alarms(tx, workflow):
        if alarm.subject == route and alarm.kind in RUN_ALARMS:
            alarm.dropped = "it is no longer expected"
    look_at_alarms(tx, workflow)
