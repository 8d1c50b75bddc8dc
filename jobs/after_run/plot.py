"""Where a chart's marks go, in hundredths of its width and height, so that it fits any screen."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import ceil, floor, log10

from bot.lib import phrases
from bot.lib.clock import DAY
from bot.metrics.chart import Chart, Point

INTERVALS = 4
# Any closer, and dots would run together on a phone.
DOT_SPACING = 3
WIDEST_BAR = 8
# Values closer than this share of their size are drawn as one level.
FINEST = 1e-7
ABBREVIATIONS = {1e12: "T", 1e9: "B", 1e6: "M"}


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    point: Point


@dataclass(frozen=True)
class Plot:
    # A line is broken wherever the metric went unmeasured.
    lines: list[list[Mark]]
    dots: list[Mark]
    bars: list[Mark]
    bar_width: float
    zero: float
    path: list[tuple[float, float]]
    # Only where it is not one of the chart's ends.
    today: float | None
    value_ticks: list[tuple[float, str]]
    day_ticks: list[tuple[float, str]]


def plot(chart: Chart) -> Plot:
    values = [point.value for point in chart.points] + [value for _, value in chart.path]
    ticks = _ticks([*values, 0] if chart.amounts or not values else values)
    days = (chart.last - chart.first).days
    # A bar needs its day's width on either side of its middle.
    slots = days + 1 if chart.amounts or not days else days

    def x(day: date) -> float:
        return round(100 * ((day - chart.first).days + (slots - days) / 2) / slots, 2)

    def y(value: float) -> float:
        return round(100 * (ticks[-1] - value) / (ticks[-1] - ticks[0]), 2)

    marks = [Mark(x(point.day), y(point.value), point) for point in chart.points]
    lines = [] if chart.amounts else _unbroken(marks)
    roomy = all(b.x - a.x >= DOT_SPACING for a, b in pairwise(marks))
    middle = [chart.first + days // 2 * DAY] * (days >= 4)
    return Plot(
        lines=lines,
        dots=[mark for line in lines for mark in (line if roomy else line[-1:])],
        bars=marks * chart.amounts,
        bar_width=round(min(WIDEST_BAR, 75 / slots), 2),
        zero=y(0),
        path=[(x(day), y(value)) for day, value in chart.path],
        today=x(chart.today) if chart.first < chart.today < chart.last else None,
        value_ticks=[(y(tick), _label(tick, ticks[1] - ticks[0])) for tick in ticks],
        day_ticks=[(x(day), chart.label(day)) for day in sorted({chart.first, *middle, chart.last})],
    )


def _unbroken(marks: list[Mark]) -> list[list[Mark]]:
    lines: list[list[Mark]] = []
    for mark in marks:
        if mark.point.after_gap or not lines:
            lines.append([])
        lines[-1].append(mark)
    return lines


def _label(tick: float, step: float) -> str:
    """Drops the zeros that all ticks end in, which on a phone would leave no room for the chart."""
    size = next((each for each in ABBREVIATIONS if tick and each <= step), 1)
    return phrases.number(tick / size, 10) + ABBREVIATIONS.get(size, "")


def _ticks(values: list[float]) -> list[float]:
    """Round numbers that take in all the values."""
    low, high = min(values), max(values)
    if high - low <= FINEST * max(abs(low), abs(high), FINEST):
        margin = abs(low) / 10 if abs(low) > FINEST else 1
        low, high = low - margin * bool(low), high + margin
    rough = (high - low) / INTERVALS
    power = 10.0 ** floor(log10(rough))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough * 0.8)
    return [place * step for place in range(floor(low / step), ceil(high / step) + 1)]
