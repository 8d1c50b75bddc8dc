"""Which side of its target a metric is on."""

from datetime import date

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.lib.numbers import tidy
from bot.metrics.readings import time_series
from bot.metrics.readings.time_series import Series
from bot.metrics.status.assessment import Assessment
from bot.spec import Direction, Kind, MetricSpec
from bot.spec.metrics import is_ceiling
from bot.workflows.targets import Opening
from storage.queries import first
from storage.tables import Reading, ReadingState, Workflow

# As a share of the target.
WIDE_MARGIN = 0.5


def sign(metric: MetricSpec) -> int:
    return 1 if metric.direction is Direction.UP else -1


def beyond(metric: MetricSpec, value: float) -> bool:
    """Whether the value is on the wrong side of the target."""
    if metric.target is None:
        return False
    exact = float if metric.kind is Kind.LEVEL else tidy
    return (exact(value) - exact(metric.target)) * sign(metric) < 0


def whole_days(series: Series, metric: MetricSpec, today: date) -> Series:
    """The days of a count that can be judged. Today's can grow, so only once it is past the target."""
    unfinished = series and series[-1][0] >= today
    if unfinished and beyond(metric, series[-1][1]) == (metric.direction is Direction.UP):
        return series[:-1] or (series if metric.direction is Direction.DOWN else [])
    return series


def is_met_from_start(
    tx: Session, workflow: Workflow, assessment: Assessment, series: Series, metric: MetricSpec
) -> bool:
    # Nobody gets a limit by default, and it is meant to be kept from its first day.
    is_limit = metric.direction is Direction.DOWN and (metric.keep or is_ceiling(metric))
    if metric.target is None or is_limit or beyond(metric, assessment.value or 0):
        return False
    if opening := workflow.openings.get(assessment.metric or ""):
        return opening == Opening.MET
    if metric.kind is not Kind.COUNT and any(beyond(metric, value) for _, value in series):
        return False
    if metric.keep:
        # A floor is meant to be met too, but one that far down may be a limit that lacks its direction.
        metric = metric.model_copy(update={"target": metric.target + WIDE_MARGIN * abs(metric.target)})
        if metric.kind is Kind.COUNT:
            return not beyond(metric, series[0][1])
    counted = select(Reading).where(
        time_series.of_metric(workflow, assessment.metric or "", ReadingState.COUNTED)
    )
    if metric.kind is Kind.COUNT and metric.by and assessment.start:
        counted = counted.where(Reading.at >= clock.start_of(assessment.start, workflow.timezone))
    oldest = first(tx, counted.order_by(col(Reading.at), col(Reading.id)))
    if oldest and oldest.labels:
        return not beyond(
            metric, time_series.on_day(tx, workflow, oldest.metric, metric.kind, oldest.day) or 0
        )
    return oldest is None or not beyond(metric, oldest.value or 0)
