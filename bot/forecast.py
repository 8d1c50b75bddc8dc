"""The chance of reaching a target, if the recent pace holds about as well as it has been holding."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate, pairwise
from math import copysign, hypot, inf, sqrt
from statistics import NormalDist, fmean

Readings = Sequence[tuple[date, float]]

WINDOW = timedelta(days=28)
FEWEST_DAYS = 3
RATE_DAYS = 7
# However steady a pace has been, it is expected to drift by this share of itself.
PACE_DRIFT = 0.3


@dataclass(frozen=True)
class Trend:
    """`pace` is the change a day; `noise` is how far one day's change strays from it."""

    pace: float
    noise: float
    days: int

    @property
    def strength(self) -> float:
        """The pace in standard errors."""
        if not self.noise:
            return copysign(inf, self.pace) if self.pace else 0.0
        return self.pace * sqrt(self.days) / self.noise


def chance(
    readings: Readings, *, kind: str, direction: str, target: float, start: date, by: date, today: date
) -> float | None:
    """`readings` has one value a day, oldest first. None means that there is too little data."""
    readings = [reading for reading in readings if reading[0] <= today]
    known = settled(readings, kind, today)
    moving = trend(known, kind)
    if moving is None:
        return None
    # Days before its start add nothing to a count.
    last_day = max(known[-1][0], start - timedelta(days=1)) if kind == "count" else known[-1][0]
    days_left = max(0, (by - last_day).days)
    expected = figure(known, kind, start) + moving.pace * days_left
    margin = (expected - target) * (1 if direction == "up" else -1)
    wander = moving.noise * sqrt(days_left + days_left**2 / moving.days)
    spread = hypot(wander, PACE_DRIFT * moving.pace * days_left)
    return NormalDist().cdf(margin / spread) if spread else float(margin >= 0)


def figure(readings: Readings, kind: str, start: date) -> float:
    """The number that a target applies to."""
    if kind == "count":
        return sum(value for day, value in readings if day >= start)
    last_day, last_value = readings[-1]
    if kind == "rate":
        return fmean(value for day, value in readings[-RATE_DAYS:] if (last_day - day).days < RATE_DAYS)
    return last_value


def settled(readings: Readings, kind: str, today: date) -> Readings:
    """Today's count is unfinished, so it is left out until it is as large as a whole day's."""
    if kind != "count" or not readings or readings[-1][0] < today:
        return readings
    before = trend(readings[:-1], kind)
    return readings if before and readings[-1][1] >= before.pace else readings[:-1]


def trend(readings: Readings, kind: str) -> Trend | None:
    """Of a count's running total, and of any other metric's value."""
    if len(readings) < FEWEST_DAYS:
        return None
    since = min(readings[-1][0] - WINDOW, readings[-FEWEST_DAYS][0])
    days, values = zip(*(reading for reading in readings if reading[0] >= since), strict=True)
    offsets = [(day - days[0]).days for day in days]
    if kind == "rate":
        return _scattered(offsets, values)
    return _wandering(offsets, list(accumulate(values)) if kind == "count" else values)


def _wandering(days: Sequence[int], values: Sequence[float]) -> Trend:
    """Each value starts from the one before, so the steps are what varies."""
    pace = (values[-1] - values[0]) / days[-1]
    steps = [(b - a, y - x) for (a, x), (b, y) in pairwise(zip(days, values, strict=True))]
    variance = sum((change - pace * length) ** 2 / length for length, change in steps) / (len(steps) - 1)
    return Trend(pace, sqrt(variance), days[-1])


def _scattered(days: Sequence[int], values: Sequence[float]) -> Trend:
    """Each value strays from a line by itself, so the line is fitted through them all."""
    mid_day, mid_value = fmean(days), fmean(values)
    points = [(day - mid_day, value - mid_value) for day, value in zip(days, values, strict=True)]
    width = sum(x * x for x, _ in points)
    pace = sum(x * y for x, y in points) / width
    variance = sum((y - pace * x) ** 2 for x, y in points) / (len(points) - 2)
    return Trend(pace, sqrt(variance / width * days[-1]), days[-1])
