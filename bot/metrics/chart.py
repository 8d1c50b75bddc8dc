"""What a metric's chart shows, whatever draws it: the figure that is judged, and the path to its target."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate, pairwise
from math import ceil

from bot import forecast
from bot.forecast.figures import WEEK
from bot.lib import phrases
from bot.lib.clock import DAY
from bot.metrics.readings.time_series import Series
from bot.spec import Direction, Kind, MetricSpec
from bot.spec.metrics import is_ceiling

# How much is shown of a metric with no date to reach, and of the time before a target was set.
RECENT = timedelta(days=60)
LEAD_IN = timedelta(days=30)
LONGEST_TITLE = 50


@dataclass(frozen=True)
class Point:
    day: date
    # No two points of a chart have the same.
    label: str
    value: float
    # Where the path is on that day, or else at its nearer end: every point of a chart has one, or none has.
    target: float | None
    # The metric went unmeasured for too long since the point before, so no line should join the two.
    after_gap: bool
    # Today's count, which can still grow.
    unfinished: bool


@dataclass(frozen=True)
class Chart:
    """A chart, ready to draw. Its names and labels have at most 20 characters."""

    title: str
    value_name: str
    target_name: str | None
    # Oldest first, and only days that were measured: unknown is not zero.
    points: list[Point]
    # The two ends of a straight line; or nothing, with no target.
    path: Series
    first: date
    last: date
    today: date
    # Each value is one day's amount, which bars show better than a line.
    amounts: bool
    # It leaves out earlier days that were measured.
    has_earlier: bool

    def label(self, day: date) -> str:
        return day_label(day, self.first, self.last)


@dataclass(frozen=True)
class Frame:
    """The dates that frame a chart. A dated target is to be reached between `start` and `by`."""

    today: date
    start: date | None = None
    by: date | None = None
    fresh_for: timedelta = 3 * DAY


def reaches_back_to(metric: MetricSpec, frame: Frame, newest: date) -> date:
    """The first day whose value `chart` needs, given the day of the newest."""
    return _shown_from(metric, frame, newest) - WEEK * DAY


def chart(name: str, metric: MetricSpec, series: Series, frame: Frame, most_points: int) -> Chart:
    """A metric's chart. `series` has one value a day, oldest first, and `most_points` is at least 2."""
    since = _shown_from(metric, frame, series[-1][0] if series else frame.today)
    figures = [(day, value) for day, value in _figures(metric, series, frame) if day >= since]
    amounts = metric.kind is Kind.COUNT and not frame.by
    # Thinning these could drop the one day that went beyond a limit, so the oldest go instead.
    if amounts or metric.keep:
        figures = figures[-most_points:]
    path = _path(metric, figures, frame)
    days = [frame.today, *(day for day, _ in figures + path)]
    first, last = min(days), max(days)
    gaps = [0, *accumulate(b - a > frame.fresh_for for (a, _), (b, _) in pairwise(figures))]
    kept = _evenly(len(figures), most_points)
    points = [
        Point(
            day=figures[place][0],
            label=day_label(figures[place][0], first, last),
            value=figures[place][1],
            target=_on_path(path, figures[place][0]),
            after_gap=gaps[place] > gaps[before],
            unfinished=amounts and figures[place][0] >= frame.today,
        )
        for before, place in pairwise([0, *kept])
    ]
    title = phrases.trimmed(title_of(name, metric), LONGEST_TITLE)
    names = _value_name(metric), _target_name(metric)
    # A running total begins where its target does, and so leaves nothing out.
    is_total = metric.kind is Kind.COUNT and bool(frame.by)
    has_earlier = bool(figures) and series[0][0] < figures[0][0] and not is_total
    return Chart(title, *names, points, path, first, last, frame.today, amounts, has_earlier)


def _shown_from(metric: MetricSpec, frame: Frame, newest: date) -> date:
    if frame.start is None:
        return newest - RECENT
    return frame.start if metric.kind is Kind.COUNT else min(frame.start, newest) - LEAD_IN


def _figures(metric: MetricSpec, series: Series, frame: Frame) -> Series:
    """For each day, the number that the status would have given on it."""
    if metric.kind is Kind.COUNT and frame.start and frame.by:
        within = {day: value for day, value in series if frame.start <= day <= frame.by}
        return list(zip(within, accumulate(within.values()), strict=True))
    if metric.kind is Kind.RATE and not metric.keep:
        weeks = (series[max(0, end - WEEK) : end] for end in range(1, len(series) + 1))
        return [(week[-1][0], forecast.figure(week, Kind.RATE, week[0][0])) for week in weeks]
    return series


def _path(metric: MetricSpec, figures: Series, frame: Frame) -> Series:
    if metric.target is None:
        return []
    if frame.start and frame.by and metric.kind is Kind.COUNT and frame.start <= frame.by:
        return [(frame.start - DAY, 0), (frame.by, metric.target)]
    end = frame.by or frame.today
    if frame.start and figures:
        # From where it stood when the target was set; or else from where it was first seen.
        day, value = max((each for each in figures if each[0] <= frame.start), default=figures[0])
        if max(day, frame.start) < end:
            return [(max(day, frame.start), value), (end, metric.target)]
    begin = min([end - DAY, frame.today, *(day for day, _ in figures)])
    return [(begin, metric.target), (max(end, frame.today), metric.target)]


def _on_path(path: Series, day: date) -> float | None:
    if not path:
        return None
    (start, low), (end, high) = path
    share = min(1, max(0, (day - start) / (end - start)))
    return low + (high - low) * share


def _evenly(length: int, most: int) -> list[int]:
    """Places in a list, among them always its first and its last."""
    if length <= most:
        return list(range(length))
    # Only the first step may be shorter: steps of mixed sizes would put kinks in a straight line.
    step = ceil((length - 1) / (most - 1))
    return [0, *reversed(range(length - 1, 0, -step))]


def day_label(day: date, first: date, last: date) -> str:
    return f"{day.day} {day:%b}" + f" {day.year}" * ((last - first).days >= 365)


def title_of(name: str, metric: MetricSpec) -> str:
    words = name.replace("_", " ")
    unit = f" ({metric.unit})" if metric.unit.casefold() not in ("", words.casefold()) else ""
    return f"{words[0].upper()}{words[1:]}{unit}"


def _value_name(metric: MetricSpec) -> str:
    if metric.per:
        return f"Total this {metric.per}"
    if metric.kind is Kind.COUNT:
        return "Total so far" if metric.by else "Each day"
    if metric.kind is Kind.RATE:
        return "Daily average" if metric.keep else "7-day average"
    return "Measured"


def _target_name(metric: MetricSpec) -> str | None:
    if metric.target is None:
        return None
    if metric.keep:
        return "Floor" if metric.direction is Direction.UP else "Limit"

    return "Path to the limit" if is_ceiling(metric) else "Path to the target"
