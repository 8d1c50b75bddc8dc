"""Keeps an alert for each ringing alarm at each of its goal's destinations, and ends it with the alarm."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

from sqlalchemy import bindparam, insert
from sqlmodel import Session, col, select

from bot.alarms.destinations import Destination, destinations_of
from bot.alarms.sentences import ending
from bot.alarms.survey import Survey
from bot.lib import clock
from bot.workflows.team import team_settings
from storage.queries import for_each
from storage.signals import signal
from storage.tables import Alarm, AlarmKind, Alert, AlertVia

# A channel hears that an alarm which keeps coming back has ended only once it has stayed away this long.
STAYS_AWAY_FOR = 3 * clock.HOUR

_OF_THESE = select(Alert).where(col(Alert.workflow_id).in_(bindparam("workflows"))).order_by(col(Alert.id))
_ADD = insert(Alert)


class Spell(Protocol):
    """An alarm, which may have been stored without an object."""

    kind: AlarmKind
    subject: str
    closed_at: datetime | None
    snoozed_until: datetime | None
    batch: int | None


def follow(tx: Session, surveys: Sequence[Survey], opened: Mapping[int, Mapping[int, Spell]]) -> None:
    """`opened` has each goal's new alarms by their ids."""
    if not (troubled := [each for each in surveys if each.alarms or each.workflow.id in opened]):
        return
    alerts: dict[int, list[Alert]] = defaultdict(list)
    for alert in tx.exec(_OF_THESE, params={"workflows": [each.workflow.id for each in troubled]}):
        alerts[alert.workflow_id].append(alert)
    defaults, rows = team_settings(tx).destinations, []
    for survey in troubled:
        wanted, its = destinations_of(survey.spec, defaults), alerts[survey.workflow.id]
        if wanted or its:
            rows += _follow(survey, wanted, its, opened.get(survey.workflow.id, {}))
    if rows:
        for_each(tx, _ADD, rows)
        signal(tx, "alerts")
        signal(tx, "channel_alerts")


def _follow(
    survey: Survey, wanted: Sequence[Destination], alerts: Sequence[Alert], opened: Mapping[int, Spell]
) -> list[dict[str, Any]]:
    """Ends the alerts whose alarms have stopped. Gives the rows of those that are missing."""
    ringing = {each.id: each for each in survey.alarms if not (each.closed_at or each.suspended)}
    for alert in alerts:
        if not alert.announced_at and (alert.via, alert.address) not in wanted:
            survey.tx.delete(alert)
        elif not (alert.ended_at or alert.alarm_id in ringing):
            _end(survey, alert)
    live = {(each.alarm_id, each.via, each.address) for each in alerts if not each.ended_at}
    spells: dict[int, Spell] = {**ringing, **opened}
    return [
        _row(survey, id, alarm, destination)
        for id, alarm in spells.items()
        if not (alarm.snoozed_until and alarm.snoozed_until > clock.now())
        for destination in wanted
        if (id, *destination) not in live and not _goes_on(survey, alerts, id, alarm, destination)
    ]


def _end(survey: Survey, alert: Alert) -> None:
    alarm, workflow = survey.tx.get_one(Alarm, alert.alarm_id), survey.workflow
    silenced = f"The goal is {'archived' if workflow.archived_at else 'paused'}, and the cause may remain."
    alert.ended_at, alert.ending = clock.now(), ending(alarm) if alarm.closed_at else silenced
    flaps = sum(_is_alike(alarm, each) for each in survey.alarms) > 1
    waits = alert.via is AlertVia.CHANNEL and flaps and alarm.closed_at and not alarm.dropped
    alert.due_at = alert.due_at or clock.now() + STAYS_AWAY_FOR * bool(waits)


def _goes_on(survey: Survey, alerts: Sequence[Alert], id: int, alarm: Spell, to: Destination) -> bool:
    """Has an alarm that is back take over the alert whose end a channel has not heard yet."""
    for alert in alerts if to.via is AlertVia.CHANNEL and not alarm.closed_at else ():
        if alert.ended_at and alert.announced_at and (alert.via, alert.address) == to:
            earlier = survey.tx.get_one(Alarm, alert.alarm_id)
            if _is_alike(alarm, earlier) and alarm.batch == earlier.batch:
                alert.alarm_id, alert.ended_at, alert.ending, alert.due_at = id, None, None, None
                return True
    return False


def _is_alike(one: Spell, other: Spell) -> bool:
    return (one.kind, one.subject) == (other.kind, other.subject)


def _row(survey: Survey, id: int, alarm: Spell, to: Destination) -> dict[str, Any]:
    return to._asdict() | {
        "workflow_id": survey.workflow.id,
        "alarm_id": id,
        "lane": to.lane,
        "key": f"pulse-{secrets.token_hex(12)}",
        # It was over before it could open.
        "ended_at": alarm.closed_at,
        "due_at": clock.now(),
        "attempts": 0,
        "reported": False,
    }
