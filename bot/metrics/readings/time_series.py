"""A metric's readings, read back."""

from collections.abc import Mapping, Sequence
from datetime import date

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.lib import clock
from bot.metrics.readings import day_sums
from bot.metrics.readings.sums import Sum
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


def on_day(tx: Session, workflow: Workflow, metric: str, kind: Kind, day: date) -> float | None:
    """One day's figure. It stands for the metric where a labelled reading, which is only a part, cannot."""
    return dict(figures(day_sums.by_day(tx, workflow, metric, day, day), kind)).get(day)


def by_labels(
    tx: Session, workflow: Workflow, metric: str, kind: Kind, since: date, until: date
) -> dict[date, dict[str, float]]:
    """Each day's figure for each label set, oldest first and with `until` included.

    The set "" is the readings with no labels: one more part of a count, but the whole of a level or a rate.
    """
    return labelled_figures(day_sums.by_day(tx, workflow, metric, since, until), kind)


def figures(sums: Mapping[date, Sum], kind: Kind) -> Series:
    return sorted((day, each.figure(kind)) for day, each in sums.items() if each.counted)


def labelled_figures(sums: Mapping[date, Sum], kind: Kind) -> dict[date, dict[str, float]]:
    return {
        day: {name: part.figure(kind) for name, part in sums[day].by_labels().items()}
        for day in sorted(sums)
        if sums[day].counted
    }
