"""Finds the run that an alarm speaks of, whose log would say more."""

from sqlmodel import Session, col, func, select

from bot.alarms.survey import facts_of
from bot.runs.run_outcomes import BAD
from storage.queries import first
from storage.tables import Alarm, AlarmKind, Run
from storage.tables.runs import FailureState

OF_ONE_RUN = (AlarmKind.FAILING, AlarmKind.STUCK, AlarmKind.UNUSUAL_RUN)


def run_of(tx: Session, alarm: Alarm) -> Run | None:
    since = facts_of(alarm).since
    if alarm.kind not in OF_ONE_RUN or since is None:
        return None
    query = select(Run).where(Run.workflow_id == alarm.workflow_id, Run.route == alarm.subject)
    if alarm.kind is AlarmKind.STUCK:
        query = query.where(Run.started_at == since)
    elif alarm.kind is AlarmKind.FAILING:
        query = query.where(col(Run.status).in_(BAD), func.coalesce(Run.ended_at, Run.started_at) == since)
    else:
        query = query.where(Run.failure_state == FailureState.ODD_TOLD, col(Run.ended_at) >= since)
        if alarm.closed_at:
            query = query.where(col(Run.ended_at) <= alarm.closed_at)
    return first(tx, query.order_by(col(Run.started_at).desc(), col(Run.id).desc()))
