"""The chance of reaching a target, and the pace that goes with that chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from math import atan2, hypot, pi, sqrt
from statistics import median
from typing import NamedTuple

from bot.forecast.figures import FEWEST_DAYS, HISTORY, WEEK, Readings, figure, latest, path, place_of
from bot.forecast.guesses import MONTH, guesses, record, rhythm, since_stall
from bot.forecast.trends import settled

DAY = timedelta(days=1)
# A guess's spread, in recent misses: the narrowest at which sure forecasts were 95% right.
WIDTH = 0.8
# However steady a pace has been, it drifts by this share of itself over as long again as its history.
DRIFT = 0.1
ROUNDING = 1e-12
HALVINGS = 40
# With only this many days of history, the misses seen so far are taken for half of the variance.
YOUNG = 14


@dataclass(frozen=True)
class Outlook:
    """The chance is a half or more just when `pace`, the change a day to expect, is as good as needed."""

    chance: float
    pace: float
    pace_needed: float


class Move(NamedTuple):
    """What one guess expects the figure to change by: half the time, within `spread` of `size`."""

    weight: float
    size: float
    spread: float


def chance(
    readings: Readings, *, kind: str, direction: str, target: float, start: date, by: date, today: date
) -> float | None:
    """The chance of reaching the target, from one value a day, oldest first. None with too little data."""
    seen = outlook(readings, kind=kind, direction=direction, target=target, start=start, by=by, today=today)
    return seen.chance if seen else None


def outlook(
    readings: Readings, *, kind: str, direction: str, target: float, start: date, by: date, today: date
) -> Outlook | None:
    known = settled(readings[: place_of(readings, today + DAY)], kind, today)
    recent = latest(known, HISTORY)
    if len(recent) < FEWEST_DAYS:
        return None
    last_day = recent[-1][0]
    # Days before its start add nothing to a count.
    skipped = max(0, (start - last_day).days - 1) if kind == "count" else 0
    days_left = max(0, (by - last_day).days - skipped)
    # A reading on the last day leaves the rest of that day.
    moves = _moves(recent, kind, skipped, days_left or (0.5 if by == today else 0))
    needed = target - figure(known, kind, start)
    sign = 1 if direction == "up" else -1
    # What has been counted stays counted.
    passed = kind == "count" and (needed <= 0 if direction == "up" else needed < 0)
    likely = float(direction == "up") if passed else _share_past(moves, needed, sign)
    days = max(1, days_left)
    return Outlook(likely, _middle(moves) / days, needed / days)


def _moves(readings: Readings, kind: str, skipped: int, days: float) -> list[Move]:
    figures, stride, can_return = path(readings, kind), _stride(readings), kind != "count"
    tried = record(figures, stride, can_return=can_return)
    present = since_stall(figures, stride)
    weekday = rhythm(present, skipped + int(days)) - rhythm(present, skipped)
    only_adds = kind == "count" and all(value >= 0 for _, value in readings)

    history = len(figures) - 1
    miss = WIDTH * tried.miss * sqrt(1 + YOUNG / history)
    # Chance steps add up with the root of time, and a wrong pace with time itself.
    wandering = sqrt((days + days**2 / min(MONTH, history)) / tried.lead)
    # Noise that passes does not add up, but a short history says little of a distant day.
    scattered = min(wandering, hypot(1, days / history))

    moves = []
    for guess, weight in zip(guesses(present, stride, can_return=can_return), tried.weights, strict=True):
        back = (guess.origin - figures[0]) * min(1, days / WEEK)
        noise = miss * (scattered if guess.returns else wandering)
        drift = DRIFT * guess.pace * days * sqrt(days / history)
        size = back + guess.pace * days + weekday
        # Neither rounding nor a quiet weekday may show as a pace that the metric cannot have.
        nothing = abs(size) < ROUNDING * abs(figures[0]) or (size < 0 and only_adds)
        moves.append(Move(weight, 0.0 if nothing else size, hypot(noise, drift)))
    return moves


def _stride(readings: Readings) -> int:
    """A week, or the usual gap where that is longer: a line drawn across a gap is no evidence."""
    gap = median((later - day).days for (day, _), (later, _) in pairwise(readings))
    return WEEK * max(1, round(gap / WEEK))


def _share_past(moves: Sequence[Move], needed: float, sign: int) -> float:
    """Each guess is a Cauchy curve, whose heavy tails allow for the jumps that real metrics make."""
    share = 0.0
    for weight, size, spread in moves:
        margin = sign * (size - needed)
        share += weight * (0.5 + atan2(margin, spread) / pi if spread else margin >= 0)
    return min(1.0, share)


def _middle(moves: Sequence[Move]) -> float:
    """The change that is as likely to be passed as not."""
    low, high = min(move.size for move in moves), max(move.size for move in moves)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if _share_past(moves, middle, 1) >= 0.5 else (low, middle)
    return low
