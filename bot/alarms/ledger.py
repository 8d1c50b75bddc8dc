"""The alarms on record, and what people can do about them."""

from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.alarms import titles
from bot.alarms.kinds import RUN_ALARMS
from bot.lib import clock, phrases
from bot.workflows import log
from bot.workflows.access import Role, role
from bot.workflows.queries import spec_of
from pulse.errors import Conflict
from storage.queries import first
from storage.tables import Alarm, Person, Route, Workflow
from storage.tables.alarms import Notice


def open_alarms(tx: Session, workflow: Workflow) -> Sequence[Alarm]:
    return tx.exec(_unclosed(workflow).where(~col(Alarm.suspended)).order_by(col(Alarm.id))).all()


def _unclosed(workflow: Workflow) -> SelectOfScalar[Alarm]:
    return select(Alarm).where(Alarm.workflow_id == workflow.id, col(Alarm.closed_at).is_(None))


def of_job(tx: Session, workflow: Workflow, route: str) -> Sequence[Alarm]:
    """A job's alarms that have not closed, even if its goal is paused."""
    its = Alarm.subject == route, col(Alarm.kind).in_(RUN_ALARMS)
    return tx.exec(_unclosed(workflow).where(*its).order_by(col(Alarm.id))).all()


def in_batch(tx: Session, batch: int) -> Sequence[Alarm]:
    """The alarms that share a message. One that came back is given in its latest spell."""
    alarms = tx.exec(select(Alarm).where(Alarm.batch == batch).order_by(col(Alarm.id)))
    return list({(alarm.kind, alarm.subject): alarm for alarm in alarms}.values())


def in_roundup(tx: Session, key: str) -> dict[int, int]:
    """The batches of a roundup, each with the id of its goal."""
    query = select(Notice.batch, Notice.workflow_id).where(Notice.roundup == key)
    return dict(tx.exec(query.order_by(col(Notice.id))).all())


def is_ringing(alarm: Alarm) -> bool:
    return alarm.closed_at is None and not alarm.suspended


def may_change(alarm: Alarm) -> bool:
    """Whether its message may still change. An ended alarm may come back into it within the day."""
    return alarm.closed_at is None or clock.now() - alarm.closed_at < clock.DAY


def is_snoozed(alarm: Alarm) -> bool:
    return alarm.snoozed_until is not None and alarm.snoozed_until > clock.now()


def take(tx: Session, workflow: Workflow, batch: int | None, person: str) -> None:
    """Records who is on a message's alarms, which are then passed on to nobody else."""
    if not (alarms := [alarm for alarm in open_alarms(tx, workflow) if alarm.batch == batch]):
        raise Conflict("That alarm is no longer open, so nothing was changed.")
    if all(alarm.taken_by == person for alarm in alarms):
        raise Conflict("You are on it already.")
    for alarm in alarms:
        alarm.taken_by, alarm.escalate_at = person, None
    log.record(tx, workflow, f"Took on the alarm: {titles.title(workflow, alarms)}", person=person)


def let_go(tx: Session, workflow: Workflow, batch: int | None, person: str) -> None:
    alarms = [each for each in open_alarms(tx, workflow) if (each.batch, each.taken_by) == (batch, person)]
    if not alarms:
        raise Conflict("You are not on that alarm, so nothing was changed.")
    for alarm in alarms:
        release(workflow, alarm)
    log.record(tx, workflow, f"Let go of the alarm: {titles.title(workflow, alarms)}", person=person)


def release(workflow: Workflow, alarm: Alarm) -> None:
    """Leaves the alarm to whoever is on duty, and in time to the collaborators."""
    alarm.taken_by = None
    alarm.escalate_at = None if is_snoozed(alarm) else clock.now() + spec_of(workflow).escalate_after


def snooze(tx: Session, workflow: Workflow, length: timedelta, person: str, batch: int | None = None) -> None:
    alarms = [alarm for alarm in open_alarms(tx, workflow) if batch in (None, alarm.batch)]
    if not alarms:
        raise Conflict(f"{workflow.name} has no open alarm to snooze.")
    _snooze(tx, workflow, alarms, length, person)


def snooze_job(tx: Session, workflow: Workflow, route: str, length: timedelta, person: str) -> None:
    if not (alarms := [each for each in of_job(tx, workflow, route) if is_ringing(each)]):
        raise Conflict("That job has no open alarm to snooze.")
    _snooze(tx, workflow, alarms, length, person, f" of {route or 'the unnamed route'}")


def _snooze(
    tx: Session, workflow: Workflow, alarms: Sequence[Alarm], length: timedelta, person: str, whose: str = ""
) -> None:
    for alarm in alarms:
        alarm.snoozed_until, alarm.escalate_at = clock.now() + length, None
    snoozed = f"Snoozed {phrases.counted(len(alarms), 'alarm')}{whose} for {phrases.exact_span(length)}"
    log.record(tx, workflow, snoozed, person=person)


def snooze_roundup(tx: Session, key: str, length: timedelta, who: Person) -> None:
    """Snoozes a roundup's alarms, but for those of goals that the person no longer steers."""
    batches = [
        (workflow, batch)
        for batch, workflow_id in in_roundup(tx, key).items()
        if role(who, workflow := tx.get_one(Workflow, workflow_id)) >= Role.COLLABORATOR
        and any(map(is_ringing, in_batch(tx, batch)))
    ]
    if not batches:
        raise Conflict("None of these goals has an open alarm to snooze.")
    for workflow, batch in batches:
        snooze(tx, workflow, length, who.id, batch)


def forget_route(tx: Session, workflow: Workflow, route: str, person: str) -> None:
    """Stops expecting a route that ran once or has been retired, until it runs again."""
    if not (found := first(tx, select(Route).where(Route.workflow_id == workflow.id, Route.name == route))):
        raise Conflict("That route is already no longer expected.")
    tx.delete(found)
    log.record(tx, workflow, f"Stopped expecting runs of {route or 'the unnamed route'}", person=person)
    for alarm in of_job(tx, workflow, route):
        alarm.dropped = "it is no longer expected"
