"""Compares a run's length and cost with those of its route's earlier runs. Pure arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import groupby
from statistics import median

from pydantic import BaseModel

from storage.tables.runs import FailureState

FEWEST_RUNS = 5
# The usual is the median of this many.
USUAL_OF = 20
# The share of a route's runs from which a kind of run is its habit.
OFTEN = 0.1
# An earlier run was as long, or as dear, from this share of the figure.
ALIKE = 2 / 3
# A nightly or a weekly run comes this long after the last of its kind.
RHYTHMS = ((timedelta(hours=22.5), timedelta(hours=25.5)), (timedelta(days=6.5), timedelta(days=7.5)))


class Way(StrEnum):
    SHORT = "short"
    LONG = "long"
    COSTLY = "costly"


@dataclass(frozen=True)
class _Limit:
    times: float
    # Lower, so that a figure near the limit does not open and end an alarm by turns.
    times_to_stay: float
    # In seconds or dollars. A smaller difference is noise, whatever the ratio.
    difference: float


_LIMITS = {Way.SHORT: _Limit(10, 5, 60), Way.LONG: _Limit(3, 2, 300), Way.COSTLY: _Limit(3, 2, 0.5)}


class Oddity(BaseModel):
    """A run's figure, in seconds or dollars, that is far from the usual."""

    way: Way
    figure: float
    usual: float


@dataclass(slots=True)
class GoodRun:
    """A run that succeeded."""

    id: int
    started_at: datetime
    ended_at: datetime
    cost_usd: float | None
    state: FailureState
    # Seconds spent waiting for an answer. None where nobody knows how much of its length was work.
    waited: float | None = 0

    @property
    def is_odd(self) -> bool:
        return self.state in (FailureState.ODD, FailureState.ODD_TOLD)

    @property
    def elapsed(self) -> float | None:
        """None if it reported no start."""
        return (self.ended_at - self.started_at).total_seconds() or None

    def figure(self, way: Way) -> float | None:
        if way is Way.COSTLY:
            return self.cost_usd
        return None if self.elapsed is None or self.waited is None else max(0, self.elapsed - self.waited)


def usual_of(figures: Sequence[float]) -> float | None:
    return median(figures) if len(figures) >= FEWEST_RUNS else None


def far_from(usual: float | None, figure: float | None, way: Way, *, staying: bool = False) -> Oddity | None:
    """Gives the figure as an oddity, if it is far from the usual in that way."""
    if usual is None or figure is None:
        return None
    limit = _LIMITS[way]
    low, high = (figure, usual) if way is Way.SHORT else (usual, figure)
    is_far = high >= low * (limit.times_to_stay if staying else limit.times)
    return Oddity(way=way, figure=figure, usual=usual) if is_far and high - low >= limit.difference else None


def oddities(run: GoodRun, earlier: Sequence[GoodRun], spell: Sequence[Oddity] = ()) -> list[Oddity]:
    """How a run differs from the `earlier` ones, oldest first, which leave out the `spell` under way."""
    found, so_far = [], {each.way: each.usual for each in spell}
    for way in Way:
        # A wait can only have made it longer.
        figure = run.elapsed if way is Way.SHORT else run.figure(way)
        if figure is None:
            continue
        if way in so_far:
            found.append(far_from(so_far[way], figure, way, staying=True))
        else:
            known = [value for each in earlier[-USUAL_OF:] if (value := each.figure(way)) is not None]
            found.append(far_from(usual_of(known), figure, way))
    return [each for each in found if each]


def is_habit(oddity: Oddity, run: GoodRun, earlier: Sequence[GoodRun]) -> bool:
    """Whether the route is known for such runs, as for a quick no-op or a weekly full run."""
    alike = [each for each in earlier if _is_alike(each, oddity)]
    # One that the route's frequency excused is no precedent, or a blip would hide a lasting change.
    seen = [each for each in alike if each.state is not FailureState.ODD]
    if any(least <= run.started_at - each.started_at <= most for each in seen for least, most in RHYTHMS):
        return True
    if oddity.way is Way.SHORT:
        return len(alike) >= OFTEN * len(earlier) and _is_established(alike, earlier)
    return _is_established(alike if len(alike) >= OFTEN * len(earlier) else seen, earlier)


def _is_alike(run: GoodRun, oddity: Oddity) -> bool:
    if (figure := run.figure(oddity.way)) is None:
        return False
    if oddity.way is Way.SHORT:
        return figure * _LIMITS[Way.SHORT].times_to_stay <= oddity.usual
    return figure >= ALIKE * oddity.figure


def _is_established(alike: Sequence[GoodRun], earlier: Sequence[GoodRun]) -> bool:
    """One spell of odd runs makes no habit. Two do, and so does a run that passed as usual."""
    ids = {each.id for each in alike}
    spells = sum(is_alike for is_alike, _ in groupby(each.id in ids for each in earlier))
    return spells > 1 or not all(each.is_odd for each in alike)
