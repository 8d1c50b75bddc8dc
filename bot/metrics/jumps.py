"""Moves a metric's past to its new level after a jump, so that the jump is neither pace nor noise."""

from collections.abc import Collection, Sequence
from datetime import date
from statistics import median

from bot.forecast.figures import WEEK, place_of
from bot.metrics.readings.time_series import Series
from bot.spec import Kind

# In readings, on either side of a jump.
BEFORE, AFTER = 4 * WEEK, 2 * WEEK


def rebased(series: Series, kind: Kind, jumps: Collection[date]) -> Series:
    """The days since the last jump as they were, and the earlier ones in proportion, with their rhythm."""
    places = sorted({place_of(series, day) for day in jumps} - {0, len(series)})
    for place, end in zip(places, [*places[1:], len(series)], strict=False):
        before, after = series[:place], series[place:end][:AFTER]
        pairs = [(before[-1][1], after[0][1])] if kind is Kind.LEVEL else _alike(before[-BEFORE:], after)
        if ratios := [new / old for old, new in pairs if old and new / old >= 0]:
            factor, shift = median(ratios), 0.0
        else:
            factor, shift = 1.0, median(new - old for old, new in pairs)
        series = [(day, value * factor + shift) for day, value in before] + series[place:]
    return series


def _alike(before: Series, after: Series) -> Sequence[tuple[float, float]]:
    """Each later value, beside what its weekday used to have."""
    every = [value for _, value in before]
    return [
        (median([old for earlier, old in before if earlier.weekday() == day.weekday()] or every), value)
        for day, value in after
    ]
