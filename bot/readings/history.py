"""A metric's readings, read back."""

from collections.abc import Sequence
from datetime import date, datetime

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from bot import clock
from bot.spec import Kind
from storage.queries import first
from storage.tables import Reading, ReadingState, Workflow

Series = list[tuple[date, float]]


def of_metric(workflow: Workflow, metric: str, *states: ReadingState) -> ColumnElement[bool]:
    return and_(Reading.workflow_id == workflow.id, Reading.metric == metric, col(Reading.state).in_(states))


def newest_first(*conditions: ColumnElement[bool]) -> SelectOfScalar[Reading]:
    return select(Reading).where(*conditions).order_by(col(Reading.at).desc(), col(Reading.id).desc())


def newest(
    tx: Session, workflow: Workflow, metric: str, *states: ReadingState, limit: int = 1
) -> Sequence[Reading]:
    return tx.exec(newest_first(of_metric(workflow, metric, *states), _due()).limit(limit)).all()


def last_heard(tx: Session, workflow: Workflow, metric: str) -> Reading | None:
    """The newest reading that says anything of the metric: its value, or that it cannot be measured."""
    heard = [
        *newest(tx, workflow, metric, ReadingState.COUNTED),
        *newest(tx, workflow, metric, ReadingState.UNAVAILABLE),
    ]
    return max(heard, key=lambda reading: (fresh_from(workflow, reading), reading.id), default=None)


def fresh_from(workflow: Workflow, reading: Reading) -> datetime:
    """A day's reading is as of that day's end. None is fresher than its arrival."""
    taken = clock.start_of(reading.day + clock.DAY, workflow.timezone) if reading.whole_day else reading.at
    return min(taken, reading.received_at)


def next_to_count(tx: Session, workflow: Workflow, metric: str) -> datetime | None:
    """When a reading dated a little ahead comes due."""
    ahead = select(Reading.at).where(of_metric(workflow, metric, ReadingState.COUNTED), ~_due())
    at = first(tx, ahead.order_by(col(Reading.at)))
    return at - clock.SKEW if at else None


def daily(tx: Session, workflow: Workflow, metric: str, kind: Kind, since: date) -> Series:
    """One value a day, oldest first: a level's last, a count's sum, a rate's mean."""
    recent = col(Reading.at) >= clock.start_of(since - clock.DAY, workflow.timezone)
    counted = and_(of_metric(workflow, metric, ReadingState.COUNTED), recent, _due(), Reading.day >= since)
    if kind is Kind.LEVEL:
        day_ends = select(func.max(Reading.at)).where(counted).group_by(col(Reading.day))
        last = select(col(Reading.day), col(Reading.value)).where(
            of_metric(workflow, metric, ReadingState.COUNTED)
        )
        query = last.where(col(Reading.at).in_(day_ends)).order_by(col(Reading.at), col(Reading.id))
    else:
        value = (func.sum if kind is Kind.COUNT else func.avg)(Reading.value)
        query = select(col(Reading.day), value).where(counted).group_by(col(Reading.day))
    return sorted({day: value for day, value in tx.exec(query) if value is not None}.items())


def _due() -> ColumnElement[bool]:
    return col(Reading.at) <= clock.now() + clock.SKEW
