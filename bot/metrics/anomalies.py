"""Whether a metric's newest day is unusual. docs/reference/unusual.md has the method and its scores."""

from collections.abc import Callable, Sequence
from datetime import date
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise, takewhile
from math import log, sqrt
from statistics import fmean, median
from typing import NamedTuple

from bot.metrics.usual import FEW, FEWEST, HISTORY, WEEK, Readings, Usual, are_few, are_whole, spread_of

# A digit too many or too few makes ten times, give or take the usual change.
LEAP = 7
# A count or a rate can have a very quiet day, but hardly one this far below.
COLLAPSE = 50
# Among a few things, a few dozen is an ordinary day: a batch of bugs.
MANY = 100
# How far a move must go, in standard deviations: for one day, for three, and for a week.
SUDDEN, SUSTAINED, SLOW = 4.0, 3.25, 4.5
# It must also pass the third worst such move of the past by this factor, since some metrics often dip.
PAST_WORST = 1.1
# And it must be this share of the usual.
LEAST = 0.04
# Good news must be this much clearer and larger than bad, since nobody has to act on it.
BETTER_BY, LEAST_BETTER = 1.4, 0.1
# For a small count, in the deviations that chance alone gives it.
BEYOND_CHANCE = 4
# A day this many times the usual is too high to be believed unasked.
SPIKE = 4.5
# How long and how unlikely a run of repeats must be, going by how often the number used to repeat.
FEWEST_REPEATS, UNLIKELY = 3, 2e-4

# A day is tested for bad news and then for good, against the same days.
_usual = lru_cache(maxsize=1)(Usual)


class Shape(StrEnum):
    WORSE = "worse"
    TOO_ODD = "too_odd"
    FROZEN = "frozen"
    BETTER = "better"


class Finding(NamedTuple):
    shape: Shape
    first_day: date


def unusual(readings: Readings, *, kind: str, direction: str) -> Finding | None:
    """What the owner should hear of the newest reading. All are of finished days, oldest first."""
    readings = _without_closed_days(readings[-HISTORY - 1 :])
    if len(readings) <= FEWEST:
        return None
    day, value = readings[-1]
    before = [each for _, each in readings[-WEEK - 1 : -1]]
    usual, sign = _usual(tuple(readings[:-1]), kind), 1 if direction == "up" else -1
    is_low = falls(value, before, LEAP if kind == "level" else COLLAPSE)
    if leaps(value, before) or _spikes(usual, day, value) or (is_low and sign < 0):
        return Finding(Shape.TOO_ODD, day)
    if repeats := _repeats([each for _, each in readings], kind):
        return Finding(Shape.FROZEN, readings[-repeats][0])
    if is_low:
        return Finding(Shape.WORSE, day)
    tests = (1, min, SUDDEN), (3, _mean_without_the_worst, SUSTAINED), (WEEK, median, SLOW)
    for length, sum_up, deviations in tests:
        if len(readings) >= FEWEST + length and _moved(
            usual, readings[-length:], kind, sign, _Test(sum_up, deviations, PAST_WORST, LEAST)
        ):
            return Finding(Shape.WORSE, _onset(usual, readings[-length:], sign))
    return None


def is_good_surprise(readings: Readings, *, kind: str, direction: str) -> bool:
    if len(readings) <= FEWEST:
        return False
    test = _Test(min, BETTER_BY * SUDDEN, BETTER_BY * PAST_WORST, LEAST_BETTER)
    return _moved(
        _usual(tuple(readings[-HISTORY - 1 : -1]), kind),
        readings[-1:],
        kind,
        -1 if direction == "up" else 1,
        test,
    )


def leaps(value: float, before: Sequence[float]) -> bool:
    """Whether a value dwarfs all those before it."""
    return 0 < LEAP * max(map(abs, before), default=0) <= abs(value) and (
        abs(value) >= MANY or not are_few(before)
    )


def falls(value: float, before: Sequence[float], times: int) -> bool:
    """Whether a value is that many times below steady ones before it."""
    sizes = [abs(each) for each in before]
    lowest = min(sizes)
    return lowest > 0 and abs(value) * times <= lowest and lowest >= median(sizes) / 2 and not are_few(sizes)


class _Test(NamedTuple):
    sum_up: Callable[[list[float]], float]
    deviations: float
    past_worst: float
    least: float


def _without_closed_days(readings: Readings) -> Readings:
    """Leaves out the weekdays that are always 0, which would make the others look steadier than they are."""
    working = {day.weekday() for day, value in readings if value}
    kept = [each for each in readings if each[0].weekday() in working]
    return kept if len(kept) >= 2 * WEEK and kept[-1] == readings[-1] else readings


def _moved(usual: Usual, latest: Readings, kind: str, sign: int, test: _Test) -> bool:
    """Whether the latest days went against `sign`, further than stretches of their length have before."""
    (day, value), length = latest[-1], len(latest)
    heights = [*usual.heights, usual.height(day, value)]
    starts = range(3, len(heights) - length + 1)
    moves = [
        test.sum_up([sign * (usual.expected[at] - each) for each in heights[at : at + length]])
        for at in starts
    ]
    # A level that steadily gets worse is for the status to tell.
    past, start = moves[:-length] or [0.0], starts[-1]
    drift = max(0.0, median(past))
    move, third_worst = moves[-1] - drift, _third_worst(past) - drift
    # A spread that rests on few days may be too narrow, and a rhythm fitted to them makes it more so.
    spread = (
        max(spread_of(past), usual.spread / length)
        * (1 + (WEEK if usual.has_rhythm else 3) / len(past)) ** 0.5
    )
    if move <= max(test.deviations * spread, test.past_worst * third_worst, test.least):
        return False
    if sign * (usual.expected[start] - heights[-1]) <= move / 2:
        return False
    # The way back from one odd reading of a level is no news.
    if kind == "level" and sign * (heights[start - 2] - heights[-1]) <= move / 2:
        return False
    expected = [usual.range(each, start).middle for each, _ in latest]
    return _is_beyond_chance(usual, expected, [each for _, each in latest], kind)


def _third_worst(moves: Sequence[float]) -> float:
    """Counts spells, so that one long incident does not make the next look usual. A short past has fewer."""
    found: list[int] = []
    for place in sorted(range(len(moves)), key=moves.__getitem__, reverse=True):
        if all(abs(place - each) > WEEK for each in found):
            found.append(place)
        if len(found) > min(2, len(moves) // (3 * WEEK)):
            break
    return moves[found[-1]]


def _is_beyond_chance(usual: Usual, expected: Sequence[float], values: Sequence[float], kind: str) -> bool:
    before = usual.values[-WEEK:]
    if not are_whole(before):
        return True
    if fmean(map(abs, expected)) >= FEW:
        return abs(values[-1] - expected[-1]) > 1
    # A week of a small count is itself chance, so the month must agree. A level's days are no new events.
    days = slice(-1, None) if kind == "level" else slice(None)
    seen, month = sum(map(abs, values[days])), fmean(map(abs, usual.values[-4 * WEEK - len(values) :]))
    means = [sum(map(abs, expected[days])), *[month * len(values[days])] * (not usual.has_rhythm)]
    return all(_deviations_by_chance(seen, mean) >= BEYOND_CHANCE for mean in means)


def _deviations_by_chance(seen: float, mean: float) -> float:
    """The root of the Poisson deviance. A mean of nothing is taken as half an event."""
    mean = max(mean, 0.5)
    return sqrt(max(0, 2 * ((seen * log(seen / mean) if seen else 0) - seen + mean)))


def _mean_without_the_worst(moves: list[float]) -> float:
    """One wild day among three is not a sustained move, so it counts as the middle one."""
    least, middle, _ = sorted(moves)
    return (least + 2 * middle) / 3


def _onset(usual: Usual, latest: Readings, sign: int) -> date:
    """The day from which these are most clearly worse."""
    expected = usual.expected[-len(latest)]
    moves = [sign * (expected - usual.height(day, value)) for day, value in latest]
    return latest[max(range(len(moves)), key=lambda at: sum(moves[at:]) / sqrt(len(moves) - at))][0]


def _spikes(usual: Usual, day: date, value: float) -> bool:
    """Amounts that come in lumps have a wide spread, or have been as large before."""
    is_clear = usual.height(day, value) - usual.expected[-1] > SUSTAINED * usual.spread
    is_large = value >= SPIKE * usual.range(day).middle > 0 and value > sorted(usual.values)[-3]
    return is_clear and is_large and (value >= MANY or not are_few(usual.values[-WEEK:]))


def _repeats(values: Sequence[float], kind: str) -> int:
    """How often the newest value has been repeated, if that is too often for a number that used to change."""
    repeats = len(list(takewhile(values[-1].__eq__, reversed(values[:-1]))))
    earlier = values[: len(values) - repeats]
    # Nothing, and all of a hundred percent, are where a number comes to rest.
    at_rest = values[-1] == 0 or (kind == "rate" and values[-1] == 100)
    if repeats < FEWEST_REPEATS or len(earlier) <= WEEK or at_rest or are_few(earlier[-WEEK:]):
        return 0
    same = [a == b for a, b in pairwise(earlier)]
    chance = min((sum(same[-days:]) + 1) / (len(same[-days:]) + 2) for days in (WEEK, 8 * WEEK))
    return repeats if chance < 1 / 3 and chance**repeats < UNLIKELY else 0
