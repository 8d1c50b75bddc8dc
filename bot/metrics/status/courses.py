"""Where a metric with no target is going. One that only wanders within its noise is well."""

from datetime import timedelta
from math import sqrt
from statistics import median

from bot import forecast
from bot.forecast import Readings, Trend
from bot.forecast.figures import latest
from bot.metrics.status.assessment import Course
from bot.metrics.usual import are_few
from bot.spec import Kind
from storage.tables import Status

# In standard errors. A trend is tested every day, and noise alone passes two of them several times a year.
SLIPPING, WORSENING = 3, 4
# A handful of events a day come in bunches.
WORSENING_OF_FEW = 6
# Bad news stands until it has lost this share of its evidence, so that it does not flap.
FADES_BY = 1 / 3
# The noise of fewer days than this is itself a guess, so more is asked of their trend.
FEW_DAYS = 14
MONTH, QUARTER = timedelta(weeks=4), timedelta(weeks=13)
# A line through a wandering number always seems clear, so a slide must also have cost this share of it.
LEAST_SLIDE = 0.1


def course_of(
    days: Readings, kind: Kind, trend: Trend, sign: int, was: Status | None
) -> tuple[Course, float]:
    """The course, and the change a day that shows it. `sign` is 1 where higher is better."""
    unwell = 1 - FADES_BY * (was in (Status.AT_RISK, Status.OFF_TRACK))
    off_track = 1 - FADES_BY * (was is Status.OFF_TRACK)
    gain = _gain(trend, sign)
    if gain >= forecast.CLEAR:
        return Course.IMPROVING, trend.pace
    is_few = are_few([value for _, value in latest(days, MONTH)])
    if -gain >= (WORSENING_OF_FEW if is_few else WORSENING) * off_track:
        return Course.WORSENING, trend.pace
    if -gain >= SLIPPING * unwell:
        return Course.SLIPPING, trend.pace
    if slide := _slide(days, sign, unwell):
        return Course.SLIPPING, slide.pace
    if kind is Kind.LEVEL and _has_stalled(days, trend, sign, unwell):
        return Course.STALLED, trend.pace
    return Course.STEADY, trend.pace


def _gain(trend: Trend, sign: int) -> float:
    """The trend the right way, in standard errors."""
    return sign * trend.strength * min(1, sqrt(trend.days / FEW_DAYS))


def _slide(days: Readings, sign: int, share: float) -> Trend | None:
    """A large loss that noise hides from day to day, or that came too slowly for a month to show."""
    for length in (MONTH, QUARTER):
        line = forecast.trend_over(days, Kind.RATE, length)
        if _gain(line, sign) >= forecast.CLEAR:
            return None
        size = median(abs(value) for _, value in latest(days, length))
        is_large = abs(line.pace) * line.days >= LEAST_SLIDE * share * size
        if is_large and -_gain(line, sign) >= WORSENING * share:
            return line
    return None


def _has_stalled(days: Readings, trend: Trend, sign: int, share: float) -> bool:
    """Whether it has clearly improved over the quarter, and has clearly lost that pace."""
    quarter = forecast.trend_over(days, Kind.LEVEL, QUARTER)
    lost = Trend(quarter.pace - trend.pace, trend.noise, trend.days)
    return min(_gain(quarter, sign), _gain(lost, sign)) >= SLIPPING * share
