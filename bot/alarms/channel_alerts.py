"""Turns a channel's alerts into messages: the alarms as their owners get them, and then their ends."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.alarms import notices
from bot.alarms.reconcile import REPLACED
from bot.lib import clock
from bot.messages import outbox
from bot.messages.outbox import Address
from bot.messages.views import AlarmEnds, Alarms
from storage.tables import Alarm, Alert
from storage.tables.alarms import Notice

# They are one write, which a click may have to wait for.
AT_ONCE = 200
ENDS_A_MESSAGE = 20


def post(tx: Session, lane: str) -> None:
    due = select(Alert, Alarm).join(Alarm).where(Alert.lane == lane, col(Alert.due_at) <= clock.now())
    if not (found := tx.exec(due.order_by(col(Alert.id)).limit(AT_ONCE)).all()):
        return
    channel = found[0][0].address
    opened = [alarm for alert, alarm in found if not alert.announced_at]
    ended = [alarm for alert, alarm in found if _has_an_end_to_tell(alert, alarm)]
    notices.send(tx, [(channel, view) for view in _unposted(tx, channel, opened)])
    for start in range(0, len(ended), ENDS_A_MESSAGE):
        some = ended[start : start + ENDS_A_MESSAGE]
        goals = list(dict.fromkeys(each.workflow_id for each in some))
        outbox.post(tx, AlarmEnds(goals=goals, alarms=[each.id for each in some]), Address.of(channel))
    for alert, _ in found:
        if alert.ended_at:
            tx.delete(alert)
        else:
            alert.announced_at, alert.due_at = clock.now(), None


def _has_an_end_to_tell(alert: Alert, alarm: Alarm) -> bool:
    """One that was over before it was posted says so itself, unless it is only a line of another's message.

    The alarm that took another's place speaks for both.
    """
    has_joined = alarm.batch not in (None, alarm.id)
    return bool(alert.ended_at and (alert.announced_at or has_joined)) and alarm.dropped != REPLACED


def _unposted(tx: Session, channel: str, alarms: Sequence[Alarm]) -> list[Alarms]:
    """An alarm that joins a message which the channel has only just had is shown by editing that."""
    recent = Notice.user_id == channel, Notice.at > clock.now() - notices.JOINED_WITHIN
    batches = {each.batch or each.id: each.workflow_id for each in alarms}
    just_sent = select(Notice.batch).where(*recent, col(Notice.batch).in_(batches))
    still_told = (
        select(Alarm.batch).join(Alert).where(Alert.address == channel, col(Alert.announced_at).is_not(None))
    )
    joined = set(tx.exec(still_told.where(col(Alert.ended_at).is_(None), col(Alarm.batch).in_(just_sent))))
    return [Alarms(goal=goal, batch=batch) for batch, goal in batches.items() if batch not in joined]
