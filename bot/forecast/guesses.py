"""Five simple guesses at a figure's future, each trusted as far as it has been right about this one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import copysign
from statistics import fmean, median
from typing import NamedTuple

from bot.forecast.figures import STALLED, WEEK

MONTH = 4 * WEEK
USUAL_WEEKS = 13
FEWEST_STEPS = 3
TRIED_DAYS = 12 * WEEK
# A guess with twice the error of another gets 2 ** -5 of its weight.
SHARPNESS = 5
# Both in strides.
MISS_HALF_LIFE = 2
SHORTEST_STALL = 2


class Guess(NamedTuple):
    """The figure goes on from `origin` at `pace` a day."""

    origin: float
    pace: float
    # It takes today's distance from `origin` for noise, which passes.
    returns: bool = False


@dataclass(frozen=True)
class Record:
    """Each guess's weight, and how far they have lately been from the figure `lead` days on."""

    weights: list[float]
    miss: float
    lead: int


def guesses(path: Sequence[float], stride: int, *, can_return: bool) -> Sequence[Guess]:
    """The guesses at what follows `path`, which is newest first. A step is `stride` days: whole weeks."""
    marks = _marks(path, stride)
    if len(marks) > FEWEST_STEPS:
        return _by_steps(tuple(marks), stride, can_return)
    return _at_paces(path, 1, [_pace(path, days) for days in (WEEK, MONTH, len(path))], can_return)


# From one day to the next, all but one of a record's guesses are the same.
@lru_cache(maxsize=2 * TRIED_DAYS)
def _by_steps(marks: Sequence[float], stride: int, can_return: bool) -> Sequence[Guess]:
    steps = _without_jump(_steps(marks))
    paces = [step / stride for step in (steps[0], fmean(steps[: MONTH // WEEK]), median(steps))]
    return _at_paces(marks, stride, paces, can_return)


def _at_paces(marks: Sequence[float], stride: int, paces: Sequence[float], can_return: bool) -> list[Guess]:
    made, usual = [Guess(marks[0], pace) for pace in paces], paces[-1]
    if can_return:
        on_line = median([mark + usual * stride * place for place, mark in enumerate(marks)])
        made += [Guess(median(marks), 0.0, returns=True), Guess(on_line, usual, returns=True)]
    return made


def record(path: Sequence[float], stride: int, *, can_return: bool) -> Record:
    """Makes the guesses again as of each recent day, and sees how they did."""
    lead = max(1, min(stride, len(path) // FEWEST_STEPS))
    misses = []
    for ago in range(min(TRIED_DAYS, len(path) - 2 * lead)):
        then = guesses(path[ago + lead :], stride, can_return=can_return)
        misses.append([abs(guess.origin + guess.pace * lead - path[ago]) for guess in then])
    by_guess = list(zip(*misses, strict=True))
    weights = _weights([sum(each) for each in by_guess])
    recency = [0.5 ** (ago / (MISS_HALF_LIFE * stride)) for ago in range(len(misses))]
    miss = sum(weight * fmean(each, recency) for weight, each in zip(weights, by_guess, strict=True))
    return Record(weights, miss, lead)


def since_stall(path: Sequence[float], stride: int) -> Sequence[float]:
    """The path since the figure stopped, if it has: unless it often pauses, its old pace counts no more."""
    steps = _steps(_marks(path, stride))
    if len(steps) < FEWEST_STEPS or not (usual := median(steps)):
        return path
    slow = [abs(step) < STALLED * abs(usual) for step in steps]
    stall = slow.index(False)
    return path[: stall * stride + 1] if stall >= SHORTEST_STALL and stall > sum(slow[stall:]) else path


def rhythm(path: Sequence[float], days: int) -> float:
    """How far the weekday that is `days` on usually lies from a straight line through its week."""
    into_week = days % WEEK
    strays = []
    for end in range(0, min(len(path) - WEEK, USUAL_WEEKS * WEEK), WEEK):
        start = end + WEEK
        straight = (path[end] - path[start]) * into_week / WEEK
        strays.append(path[start - into_week] - path[start] - straight)
    return median(strays) if len(strays) > 1 else 0.0


def _marks(path: Sequence[float], stride: int) -> Sequence[float]:
    """The same weekday of each week, so that a weekly rhythm is neither trend nor noise."""
    return path[: USUAL_WEEKS * stride + 1 : stride]


def _steps(marks: Sequence[float]) -> list[float]:
    return [mark - before for mark, before in pairwise(marks)]


def _without_jump(steps: Sequence[float]) -> list[float]:
    """What has happened once is not yet a pace, so the largest step is cut to the size of the next."""
    limit = sorted(map(abs, steps))[-2]
    return [step if abs(step) <= limit else copysign(limit, step) for step in steps]


def _pace(path: Sequence[float], days: int) -> float:
    days = min(days, len(path) - 1)
    return (path[0] - path[days]) / days


def _weights(errors: Sequence[float]) -> list[float]:
    least = min(errors)
    merits = [(least / error) ** SHARPNESS if error else 1.0 for error in errors]
    return [merit / sum(merits) for merit in merits]
