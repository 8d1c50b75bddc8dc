"""A metric's readings, read back."""

from collections.abc import Mapping, Sequence
from datetime import date

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.lib import clock
from bot.metrics.readings import day_sums
from bot.spec import Kind
from storage.tables import Reading, ReadingState, Workflow

Series = list[tuple[date, float]]


def of_metric(workflow: Workflow, metric: str, *states: ReadingState) -> ColumnElement[bool]:
    return and_(Reading.workflow_id == workflow.id, Reading.metric == metric, col(Reading.state).in_(states))


def newest_first(*conditions: ColumnElement[bool]) -> SelectOfScalar[Reading]:
    return select(Reading).where(*conditions).order_by(col(Reading.at).desc(), col(Reading.id).desc())


def newest(tx: Session, workflow: Workflow, metric: str, limit: int) -> Sequence[Reading]:
    """The newest of the readings that count by now."""
    counted = of_metric(workflow, metric, ReadingState.COUNTED), col(Reading.at) <= clock.now() + clock.SKEW
    return tx.exec(newest_first(*counted).limit(limit)).all()


def daily(tx: Session, workflow: Workflow, metric: str, kind: Kind, since: date) -> Series:
    """One value a day, oldest first: a level's last, a count's sum, a rate's mean."""
    return figures(day_sums.by_day(tx, workflow, metric, since), kind)


def figures(sums: Mapping[date, day_sums.Sum], kind: Kind) -> Series:
    days = sorted((day, each) for day, each in sums.items() if each.counted)
    if kind is Kind.LEVEL:
        return [(day, each.last or 0.0) for day, each in days]
    return [(day, each.total if kind is Kind.COUNT else each.total / each.counted) for day, each in days]
