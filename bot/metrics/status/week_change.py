"""How a metric has changed since last week. With nothing to compare it with, that is unknown, not zero."""

from datetime import timedelta
from statistics import fmean

from sqlmodel import Session

from bot.lib import clock
from bot.lib.numbers import tidy
from bot.metrics.finished_days import finished_days
from bot.metrics.readings.time_series import Series
from bot.metrics.status.freshness import fresh_for
from bot.metrics.status.missing_days import missing_days
from bot.spec import Kind
from storage.tables import Workflow

# A number that is read once a week may come a day late or early.
DAYS_BACK = (7, 8, 6)


def week_change(tx: Session, workflow: Workflow, name: str, kind: Kind, series: Series) -> float | None:
    """A level's change in a week. For a count or a rate, its last 7 finished days less the 7 before."""
    today = clock.today(workflow.timezone)
    if kind is not Kind.LEVEL:
        series = finished_days(tx, workflow, name, kind, today - 4 * clock.WEEK).days
    if not series or today - series[-1][0] > clock.WEEK:
        return None
    if kind is Kind.LEVEL:
        return _of_level(series)
    last, before = (
        [value for day, value in series if (series[-1][0] - day) // clock.WEEK == ago] for ago in (0, 1)
    )
    fewer, more = sorted((len(last), len(before)))
    if kind is Kind.RATE:
        return _less(fmean(last), fmean(before)) if 2 * fewer > more else None
    # A count that comes every day would seem to have changed by a day that it missed.
    if not fewer or fewer < more == clock.WEEK.days or _has_silence(series, fresh_for(workflow, name)):
        return None
    return _less(sum(last), sum(before))


def _of_level(series: Series) -> float | None:
    (day, value), values = series[-1], dict(series)
    earlier = (values.get(day - back * clock.DAY) for back in DAYS_BACK)
    return next((_less(value, each) for each in earlier if each is not None), None)


def _has_silence(series: Series, freshness: timedelta) -> bool:
    last = series[-1][0]
    return bool(missing_days(series, (last - 2 * clock.WEEK + clock.DAY, last), last, freshness))


def _less(now: float, then: float) -> float:
    return tidy(tidy(now) - tidy(then))
