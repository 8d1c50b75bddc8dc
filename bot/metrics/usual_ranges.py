"""The usual range on many days, and how a day's value stands against it."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from statistics import median

from bot.metrics.anomalies import LEAST
from bot.metrics.usual import FEWEST, HISTORY, WEEK, Range, Readings, Usual

# The first readings of a stretch have too few before them, so an earlier stretch covers them.
OVERLAP = 2 * WEEK
# In half-widths of the usual range, which one day in twenty leaves by chance.
CLEARLY = 1.5


def day_by_day(readings: Readings, kind: str) -> dict[date, Range]:
    """Each day's range, going by the days before it. Empty with too few readings."""
    found: dict[date, Range] = {}
    for end in range(len(readings), FEWEST, OVERLAP - HISTORY):
        usual = Usual(readings[:end], kind)
        skipped = OVERLAP if end > HISTORY else 0
        places = list(enumerate(usual.days))[skipped:]
        found = {day: usual.range(day, place) for place, day in places} | found
    return found


def following(before: Readings, days: Sequence[date], kind: str) -> dict[date, Range]:
    """The ranges of `days`, had things gone on as `before`. Empty with too few readings."""
    if len(before) < FEWEST:
        return {}
    usual = Usual(before, kind)
    step = median(b - a for a, b in pairwise(usual.values[-4 * WEEK :])) if kind == "level" else 0
    return {day: Range(*(each + place * step for each in usual.range(day))) for place, day in enumerate(days)}


def stray(value: float, usual: Range) -> float:
    """How far a value lies from the usual: -1 and 1 at the range's ends, unless those are too near."""
    edge = usual.high if value > usual.middle else usual.low
    width = max(abs(edge - usual.middle), LEAST * abs(usual.middle))
    return (value - usual.middle) / (width or 1)


def way(value: float, usual: Range) -> int:
    """1 or -1 for a value that is clearly above or below its range, and else 0."""
    return 0 if abs(stray(value, usual)) <= CLEARLY else 1 if value > usual.middle else -1
