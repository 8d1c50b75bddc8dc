"""A metric's days over a chosen time, with the range that was usual on each."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from math import ceil
from statistics import fmean
from typing import NamedTuple

from sqlmodel import Session

from bot.forecast import HISTORY
from bot.lib import clock, phrases
from bot.metrics import anomaly_watch, usual_ranges
from bot.metrics.chart import LONGEST_TITLE, day_label, title_of
from bot.metrics.finished_days import finished_days
from bot.metrics.readings import time_series
from bot.metrics.readings.time_series import Series
from bot.metrics.usual import WEEK, Range
from bot.spec import Kind, MetricSpec
from bot.workflows.queries import metric_named
from storage.tables import Workflow

MOST_NAMED = 3


class Point(NamedTuple):
    label: str
    value: float
    # Every point of a chart has one, or none has.
    usual: Range | None


class OddDay(NamedTuple):
    day: date
    value: float
    usual: Range


@dataclass(frozen=True)
class UsualChart:
    title: str
    metric: MetricSpec
    first: date
    today: date
    points: list[Point]
    days_a_point: int
    has_gaps: bool
    # The furthest from their usual, which an average could hide. Oldest first.
    odd_days: list[OddDay]
    # The newest day is left out while it can still change.
    unfinished: tuple[date, float] | None


def usual_chart(tx: Session, workflow: Workflow, name: str, days: int | None, most_points: int) -> UsualChart:
    """The last so many days, or else as many of the newest as have a point each."""
    (name, metric), today = metric_named(workflow, name), clock.today(workflow.timezone)
    since = today - (days or 0) * clock.DAY
    series, unfinished_until = finished_days(tx, workflow, name, metric.kind, since - HISTORY)
    # The days are counted up to the last that can be finished.
    first = since + clock.DAY * bool(series and series[-1][0] == today)
    shown = [each for each in series if each[0] >= first] if days else series[-most_points:]
    ranges = _ranges(tx, workflow, name, metric.kind, series)
    length = (shown[-1][0] - shown[0][0]).days + 1 if shown else 0
    size = 1 if len(shown) <= most_points else _days_a_point(length, most_points)
    points = _points(shown, ranges, size, metric.kind)
    latest = time_series.daily(tx, workflow, name, metric.kind, today - clock.DAY) if unfinished_until else []
    return UsualChart(
        title=phrases.trimmed(title_of(name, metric), LONGEST_TITLE),
        metric=metric,
        first=shown[0][0] if shown and not days else first,
        today=today,
        points=points,
        days_a_point=size,
        has_gaps=len(points) < ceil(length / size),
        odd_days=_odd_days(shown, ranges),
        unfinished=next((each for each in reversed(latest) if each[0] <= today), None),
    )


def _ranges(tx: Session, workflow: Workflow, name: str, kind: Kind, series: Series) -> dict[date, Range]:
    """While an anomaly is open, what is usual stays what it was before, as it does in its alarm."""
    ranges = usual_ranges.day_by_day(series, kind)
    for anomaly in anomaly_watch.recent(tx, workflow):
        if ranges and anomaly.metric == name and not anomaly.ended:
            before = [each for each in series if each[0] < anomaly.first_day]
            ranges |= usual_ranges.following(before, [day for day, _ in series[len(before) :]], kind)
    return ranges


def _days_a_point(length: int, most_points: int) -> int:
    """Past a few days, whole weeks, so that a weekly rhythm makes no waves."""
    size = ceil(length / most_points)
    return size if size <= 3 else WEEK * ceil(size / WEEK)


def _points(shown: Series, ranges: Mapping[date, Range], size: int, kind: Kind) -> list[Point]:
    groups: defaultdict[int, Series] = defaultdict(list)
    for day, value in shown:
        groups[(shown[-1][0] - day).days // size].append((day, value))
    points = []
    for group in groups.values():
        days, values = zip(*(group[-1:] if kind is Kind.LEVEL else group), strict=True)
        usual = Range(*map(fmean, zip(*(ranges[day] for day in days), strict=True))) if ranges else None
        points.append(Point(day_label(days[-1], shown[0][0], shown[-1][0]), fmean(values), usual))
    return points


def _odd_days(shown: Series, ranges: Mapping[date, Range]) -> list[OddDay]:
    days = [OddDay(day, value, ranges[day]) for day, value in shown if ranges]
    strays = [(abs(usual_ranges.stray(each.value, each.usual)), each) for each in days]
    return sorted(each for stray, each in sorted(strays)[-MOST_NAMED:] if stray > usual_ranges.CLEARLY)
