"""What is usual for a metric: its recent level, its weekly rhythm, and how far it strays from them."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from itertools import pairwise
from math import asinh, sinh, sqrt
from statistics import fmean, median, median_low
from typing import NamedTuple

# One value a day at most, oldest first.
Readings = Sequence[tuple[date, float]]

WEEK = 7
# In readings: the most that are looked at, and the fewest that show what is usual, or a rhythm.
HISTORY, FEWEST, FEWEST_FOR_RHYTHM = 13 * WEEK, 10, 3 * WEEK
# Among fewer things than this, chance alone makes large differences.
FEW = 20
# Values are compared by their ratios, but below this share of the usual by their differences.
LINEAR_BELOW = 0.2
# A rhythm is believed if it takes away a tenth of the change from day to day.
RHYTHM_LEAVES = 0.9
# The largest twentieth of the misses is left out of the spread, and the rest scaled to a standard deviation.
KEPT, TO_DEVIATIONS = 0.95, 1.4
DEVIATIONS_IN_RANGE = 2


class Range(NamedTuple):
    low: float
    middle: float
    high: float


class Usual:
    """What some readings show to be usual. Its heights are on a scale where weekdays are alike."""

    def __init__(self, readings: Readings, kind: str) -> None:
        self.days, self.values = zip(*readings[-HISTORY:], strict=True)
        sizes = [abs(value) for value in self.values]
        self._unit = LINEAR_BELOW * (median(sizes[-4 * WEEK :]) or fmean(sizes) or 1)
        self._kind, self._is_whole = kind, are_whole(self.values[-WEEK:])
        scaled = [asinh(value / self._unit) for value in self.values]
        self._rhythm = _rhythm(self.days, scaled)
        self.heights = _evened(self.days, scaled, self._rhythm)
        # A level may go on from its last value or scatter around a line, so each memory is tried.
        memories = (1, 3, 2 * WEEK) if kind == "level" else (WEEK, 2 * WEEK)
        # What was expected of each reading, and lastly of the next.
        self.expected = min((_medians(self.heights, each) for each in memories), key=self._error)
        self.spread = spread_of([a - b for a, b in zip(self.heights[1:], self.expected[1:], strict=False)])

    @property
    def has_rhythm(self) -> bool:
        return bool(self._rhythm)

    def height(self, day: date, value: float) -> float:
        return asinh(value / self._unit) - self._rhythm.get(day.weekday(), 0)

    def range(self, day: date, place: int = -1) -> Range:
        """A day's usual values, going by the readings before `place`, or by all."""
        width, lag = DEVIATIONS_IN_RANGE * self.spread, self._lag if place else 0
        low, value, high = (
            self._value(day, self.expected[place] + step) + lag for step in (-width, 0, width)
        )
        if self._is_whole and self._kind == "count" and 0 <= value < FEW:
            chance = DEVIATIONS_IN_RANGE * sqrt(value)
            low, high = min(low, value - chance), max(high, value + chance)
        ends = (max(0, each) if min(self.values) >= 0 else each for each in (low, value, high))
        return Range(*(float(round(each)) if self._is_whole else each for each in ends))

    def _value(self, day: date, height: float) -> float:
        return self._unit * sinh(height + self._rhythm.get(day.weekday(), 0))

    @cached_property
    def _lag(self) -> float:
        """A level that grows steadily is always ahead of its last values, and that is usual too."""
        places = range(max(1, len(self.days) - 4 * WEEK), len(self.days)) if self._kind == "level" else ()
        misses = [self.values[at] - self._value(self.days[at], self.expected[at]) for at in places]
        return float(median_low(misses or [0]))

    def _error(self, expected: Sequence[float]) -> float:
        return sum(abs(a - b) for a, b in zip(self.heights[3:], expected[3:], strict=False))


def spread_of(misses: Sequence[float]) -> float:
    """A standard deviation that a few wild values do not widen."""
    if not misses:
        return 0
    centre = median(misses)
    sizes = sorted(abs(each - centre) for each in misses)
    return TO_DEVIATIONS * fmean(sizes[: max(1, int(KEPT * len(sizes)))])


def are_whole(values: Iterable[float]) -> bool:
    return all(each == int(each) for each in values)


def are_few(values: Sequence[float]) -> bool:
    return median(map(abs, values)) < FEW and are_whole(values)


def _rhythm(days: Sequence[date], scaled: Sequence[float]) -> dict[int, float]:
    """How far each weekday lies from the middle of its week. Empty if that explains too little."""
    if len(days) < FEWEST_FOR_RHYTHM:
        return {}
    strays = defaultdict(list)
    for place in range(3, len(days) - 3):
        strays[days[place].weekday()].append(scaled[place] - sorted(scaled[place - 3 : place + 4])[3])
    rhythm = {weekday: median(each) for weekday, each in strays.items()}
    # Seven figures fitted to a few weeks explain some of any noise.
    leaves = RHYTHM_LEAVES * (1 - WEEK / len(days) / 2)
    return rhythm if _travel(_evened(days, scaled, rhythm)) < leaves * _travel(scaled) else {}


def _evened(days: Sequence[date], scaled: Sequence[float], rhythm: dict[int, float]) -> list[float]:
    return [each - rhythm.get(day.weekday(), 0) for day, each in zip(days, scaled, strict=True)]


def _travel(heights: Sequence[float]) -> float:
    return sum(abs(b - a) for a, b in pairwise(heights))


def _medians(heights: Sequence[float], memory: int) -> list[float]:
    """The median of the last few heights before each one, and lastly before the next."""
    medians, window = [heights[0]], list[float]()
    for place, height in enumerate(heights):
        if place >= memory:
            window.remove(heights[place - memory])
        insort(window, height)
        medians.append((window[len(window) // 2] + window[~(len(window) // 2)]) / 2)
    return medians
