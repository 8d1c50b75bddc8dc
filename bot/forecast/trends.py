"""Whether a metric has been moving, beyond its own noise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate, pairwise
from math import copysign, inf, sqrt
from statistics import fmean

from bot.forecast.figures import FEWEST_DAYS, STALLED, WEEK, Readings, latest

WINDOW, LATELY = timedelta(days=28), timedelta(days=14)
# In standard errors: what it takes to call a pace, or a change of pace, clear.
CLEAR = 2


@dataclass(frozen=True)
class Trend:
    """How a figure moves: `pace` is the change a day, and `noise` how far one day's change strays from it."""

    pace: float
    noise: float
    days: int

    @property
    def strength(self) -> float:
        """The pace in standard errors."""
        if not self.noise:
            return copysign(inf, self.pace) if self.pace else 0.0
        return self.pace * sqrt(self.days) / self.noise


def settled(readings: Readings, kind: str, today: date) -> Readings:
    """The days to judge by. Today's count is left out until it is as large as a whole day's."""
    if kind != "count" or not readings or readings[-1][0] < today:
        return readings
    finished = readings[:-1]
    before = trend(finished, kind)
    return readings if before and readings[-1][1] >= before.pace else finished


def trend(readings: Readings, kind: str) -> Trend | None:
    """The trend of the last four weeks, or of the last two if it has clearly stalled in them."""
    if len(readings) < FEWEST_DAYS:
        return None
    month, lately = trend_over(readings, kind, WINDOW), trend_over(readings, kind, LATELY)
    change = Trend(lately.pace - month.pace, lately.noise, lately.days)
    stalled = abs(lately.pace) < STALLED * abs(month.pace) and abs(change.strength) >= CLEAR
    return lately if stalled else month


def trend_over(readings: Readings, kind: str, length: timedelta) -> Trend:
    """Of a count's running total, and of any other metric's value."""
    days, values = zip(*max(latest(readings, length), readings[-FEWEST_DAYS:], key=len), strict=True)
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
    """Each value strays from a line by itself. Given enough of them, each weekday has its own height."""
    by_weekday = len(days) >= 2 * len({day % WEEK for day in days})
    groups = defaultdict(list)
    for day, value in zip(days, values, strict=True):
        groups[day % WEEK if by_weekday else 0].append((day, value))
    points = []
    for group in groups.values():
        mid_day, mid_value = (fmean(each) for each in zip(*group, strict=True))
        points += [(day - mid_day, value - mid_value) for day, value in group]
    width = sum(x * x for x, _ in points)
    pace = sum(x * y for x, y in points) / width
    variance = sum((y - pace * x) ** 2 for x, y in points) / (len(points) - len(groups) - 1)
    return Trend(pace, sqrt(variance / width * days[-1]), days[-1])
