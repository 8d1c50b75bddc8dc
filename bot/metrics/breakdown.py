"""Which values of a label account for a metric's change. docs/reference/unusual.md has the method.

A value is compared with its usual share of the day's total, so that whatever moves them all blames none.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import dropwhile, pairwise
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from bot.metrics.usual import WEEK, are_whole

HISTORY, FEWEST = 8 * WEEK, WEEK
# In standard deviations. Among 20 values, chance goes this far one way on one day in 200.
CLEAR = 3.5
# The F ratio from which each weekday gets a share of its own.
WEEKDAYS_DIFFER = 4
# The least noise that a value is taken to have: of its own size, and for a new one of the total.
LEAST_NOISE, LEAST_NOISE_WHEN_NEW = 0.01, 0.005

Figures = Mapping[date, float]


class Part(NamedTuple):
    """One value of a label. Over several days, its figures are a day's on average."""

    # None stands for the readings without this label.
    value: str | None
    # None if it had no reading.
    figure: float | None
    # None if it is new.
    usual: float | None
    # From its share of the total, in standard deviations.
    deviations: float
    # The same for ranking, allowing for a larger figure's larger noise.
    distance: float

    @property
    def change(self) -> float:
        return (self.figure or 0) - (self.usual or 0)

    @property
    def is_clear(self) -> bool:
        return abs(self.deviations) >= CLEAR


class Breakdown(NamedTuple):
    key: str
    # The values that left both their share and their own usual, the total's way. The furthest first.
    parts: list[Part]
    # No value clearly left its share, either way.
    alike: bool


@dataclass(frozen=True)
class Change:
    """What is to be explained."""

    kind: str
    # The metric's figure on each day, oldest first.
    totals: Figures
    # The days whose figures show what is usual, oldest first.
    before: Sequence[date]
    # The days in question, each with the total that would have been usual.
    expected: Figures
    # 1 or -1 if the total clearly rose or fell, and else 0.
    way: int


def breakdowns(by_labels: Mapping[date, Mapping[str, float]], change: Change) -> list[Breakdown]:
    """One for each key that has enough history, the most telling first."""
    found = []
    for key, values in _by_key(by_labels, change).items():
        labelled = {day for value, figures in values.items() if value is not None for day in figures}
        # Days from before a label was sent, or imported without it, say nothing of its shares.
        before, days = ([day for day in each if day in labelled] for each in (change.before, change.expected))
        if len(before) < FEWEST or not days or len(values) < 2:
            continue
        parts = [part for each in values.items() if (part := _part(*each, before[-HISTORY:], days, change))]
        moved = [each for each in parts if each.change * each.deviations > 0 <= each.change * change.way]
        moved.sort(key=lambda each: (not each.is_clear, -each.distance))
        found.append(Breakdown(key, moved, alike=not any(each.is_clear for each in parts)))
    return sorted(found, key=lambda each: -each.parts[0].distance if each.parts else 0)


def _by_key(
    by_labels: Mapping[date, Mapping[str, float]], change: Change
) -> dict[str, dict[str | None, dict[date, float]]]:
    """For each key, each value's daily figures: the sum of its label sets, or a rate's mean."""
    sets: defaultdict[str, dict[date, float]] = defaultdict(dict)
    for day in (*change.before, *change.expected):
        for labels, figure in by_labels.get(day, {}).items():
            sets[labels][day] = figure
    members: defaultdict[tuple[str, str], list[Figures]] = defaultdict(list)
    for labels in sorted(filter(None, sets)):
        for key, value in json.loads(labels).items():
            members[key, value].append(sets[labels])
    keys: defaultdict[str, dict[str | None, dict[date, float]]] = defaultdict(dict)
    for (key, value), series in members.items():
        keys[key][value] = _combined(series, mean=change.kind == "rate")
    for values in keys.values() if change.kind != "rate" else ():
        named = _combined(list(values.values()), mean=False)
        rest = {day: change.totals[day] - each for day, each in named.items()}
        # Sums of fractions differ in their last digits.
        if rest := {day: each for day, each in rest.items() if abs(each) > 1e-6 * abs(named[day])}:
            values[None] = rest
    return keys


def _combined(series: Sequence[Figures], *, mean: bool) -> dict[date, float]:
    days: defaultdict[date, list[float]] = defaultdict(list)
    for figures in series:
        for day, figure in figures.items():
            days[day].append(figure)
    return {day: sum(each) / (len(each) if mean else 1) for day, each in days.items()}


def _part(
    value: str | None, figures: Figures, before: Sequence[date], days: Sequence[date], change: Change
) -> Part | None:
    totals, is_new = change.totals, not any(day in figures for day in before)
    present = [day for day in days if day in figures]
    if change.kind == "rate":
        # A rate with no reading is unknown, not zero, so its absence is news only if it never missed a day.
        if not present and not all(day in figures for day in before[-2 * WEEK :]):
            return None
        before, days = [day for day in before if is_new or day in figures], present or days
    elif len(since := list(dropwhile(lambda day: day not in figures, before))) >= FEWEST:
        before = since
    if len(before) < FEWEST or (is_new and not present):
        return None
    if change.kind == "level":
        shares, noise = _latest_share(figures, totals, before, days[-1])
        days = days[-1:]
    else:
        shares, noise = _usual_shares(figures, totals, before, len(days))
    figure, total = (fmean(each.get(day, 0) for day in days) for each in (figures, totals))
    due, usual = (
        fmean(shares[day.weekday()] * each[day] for day in days) for each in (totals, change.expected)
    )
    noise *= max(1, abs(total) / (fmean(abs(totals[day]) for day in before) or 1))
    least = LEAST_NOISE_WHEN_NEW * abs(total) if is_new else LEAST_NOISE * abs(usual)
    one_thing = change.kind != "rate" and are_whole(figures.values())
    deviations = (figure - due) / (max(noise, least, one_thing) or 1)
    growth = min(2, max(1 / 2, (abs(figure) + abs(due)) / (2 * abs(due)))) if due else 2
    has_reading = any(day in figures for day in days)
    distance = abs(deviations) / sqrt(growth)
    return Part(value, figure if has_reading else None, None if is_new else usual, deviations, distance)


def _latest_share(
    figures: Figures, totals: Figures, before: Sequence[date], day: date
) -> tuple[list[float], float]:
    """A level goes on from where it stood, and may stray further the longer ago that was."""
    shares = {each: _share(figures, totals, [each]) for each in before}
    misses = [figures.get(b, 0) - shares[a] * totals[b] for a, b in pairwise(before)]
    steps = (day - before[-1]) / ((before[-1] - before[0]) / len(misses))
    return [shares[before[-1]]] * WEEK, _deviation(misses, 0) * max(1, steps)


def _usual_shares(
    figures: Figures, totals: Figures, before: Sequence[date], length: int
) -> tuple[list[float], float]:
    """The value's share on each weekday, and the noise of its mean over `length` days."""

    def misses_of(shares: Sequence[float]) -> list[float]:
        return [figures.get(day, 0) - shares[day.weekday()] * totals[day] for day in before]

    shares, fitted = [_share(figures, totals, before)] * WEEK, 1
    misses = misses_of(shares)
    if len(before) >= 3 * WEEK:
        weekdays: list[list[date]] = [[] for _ in range(WEEK)]
        for day in before:
            weekdays[day.weekday()].append(day)
        own = [_share(figures, totals, each or before) for each in weekdays]
        left = misses_of(own)
        explained = (_squares(misses) - _squares(left)) / (WEEK - 1)
        if explained > WEEKDAYS_DIFFER * _squares(left) / (len(before) - WEEK):
            shares, misses, fitted = own, left, WEEK
    # Days that stray together do not average out.
    together = max(0, sum(a * b for a, b in pairwise(misses)) / (_squares(misses) or 1))
    variance = (1 + (length - 1) * together) / length + fitted / len(before)
    return shares, _deviation(misses, fitted) * sqrt(variance)


def _share(figures: Figures, totals: Figures, days: Sequence[date]) -> float:
    total = sum(totals[day] for day in days)
    return sum(figures.get(day, 0) for day in days) / total if total else 0


def _deviation(misses: Sequence[float], fitted: int) -> float:
    """A standard deviation that an earlier incident widens little, and that few days widen as Student's t."""
    freedom = len(misses) - fitted
    most = CLEAR * sqrt(_squares(misses) / freedom)
    clipped = sum(min(each * each, most * most) for each in misses)
    return sqrt(clipped / freedom) * (1 + (CLEAR**2 + 1) / (4 * freedom))


def _squares(values: Sequence[float]) -> float:
    return sum(each * each for each in values)
