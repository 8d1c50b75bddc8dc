"""The number that a target applies to, now and on the days before."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import accumulate, pairwise
from statistics import fmean

from bot.lib.numbers import tidy

# One value a day at most, oldest first.
Readings = Sequence[tuple[date, float]]

WEEK = 7
FEWEST_DAYS = 3
HISTORY = timedelta(weeks=27)
# A figure has stalled when it moves at less than this share of its pace.
STALLED = 1 / 3


def place_of(readings: Readings, day: date) -> int:
    """How many of the readings are from before that day."""
    return bisect_left(readings, day, key=lambda reading: reading[0])


def latest(readings: Readings, length: timedelta) -> Readings:
    return readings[place_of(readings, readings[-1][0] - length) :] if readings else readings


def figure(readings: Readings, kind: str, start: date) -> float:
    """A level's newest value, a rate's 7-day mean, or a count's sum since `start`."""
    if kind == "count":
        return tidy(sum(value for _, value in readings[place_of(readings, start) :]))
    if kind == "rate":
        return tidy(fmean(value for _, value in latest(readings, timedelta(days=WEEK - 1))))
    return readings[-1][1]


def path(readings: Readings, kind: str) -> list[float]:
    """The figure on every day, newest first, with a straight line across each gap."""
    days = [day.toordinal() for day, _ in readings]
    values = [value for _, value in readings]
    if kind == "count":
        values = list(accumulate(values))
    elif kind == "rate":
        # The first means are of part of a week, so they are kept only while there are too few others.
        first = min(bisect_left(days, days[0] + WEEK - 1), len(days) - FEWEST_DAYS)
        weeks = (values[bisect_right(days, day - WEEK) : place + 1] for place, day in enumerate(days))
        means = [fmean(week) for week in weeks]
        days, values = days[first:], means[first:]
    filled = values[:1]
    for (day, value), (next_day, next_value) in pairwise(zip(days, values, strict=True)):
        gap = next_day - day
        for passed in range(1, gap):
            filled.append(value + (next_value - value) * passed / gap)
        filled.append(next_value)
    return filled[::-1]


def still_for(readings: Readings, kind: str) -> int:
    """For how many days, up to the newest reading, the value or a count's sum has not changed."""
    changes = [
        day for (_, before), (day, value) in pairwise(readings) if value != (0 if kind == "count" else before)
    ]
    return (readings[-1][0] - max(changes, default=readings[0][0])).days
