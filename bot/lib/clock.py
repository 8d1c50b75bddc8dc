"""The present, and days as a time zone counts them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from bot.lib.cron import next_occurrence

MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
WEEK = timedelta(days=7)
# How far another machine's clock may run ahead of ours.
SKEW = 5 * MINUTE

_turned_to: ContextVar[datetime | None] = ContextVar("turned_to", default=None)


def now() -> datetime:
    return _turned_to.get() or datetime.now(UTC)


@contextmanager
def turned_to(moment: datetime) -> Iterator[None]:
    """Holds the clock at this moment, for this task or thread alone."""
    before = _turned_to.set(moment)
    try:
        yield
    finally:
        _turned_to.reset(before)


def day_of(moment: datetime, zone: str) -> date:
    return moment.astimezone(ZoneInfo(zone)).date()


def today(zone: str) -> date:
    return day_of(now(), zone)


def start_of(day: date, zone: str) -> datetime:
    return at_time(day, time(), zone)


def at_time(day: date, at: time, zone: str) -> datetime:
    return datetime.combine(day, at, ZoneInfo(zone)).astimezone(UTC)


def tomorrow(zone: str) -> datetime:
    return start_of(today(zone) + DAY, zone)


def next_daily(at: time, zone: str, done_on: date | None, weekday: int | None = None) -> datetime:
    """When something daily, or of one weekday, is next due. A day on which it was done is skipped."""
    after = max(now(), start_of(done_on + DAY, zone) - timedelta(seconds=1)) if done_on else now()
    days = "*" if weekday is None else (weekday + 1) % 7
    return next_occurrence(f"{at.minute} {at.hour} * * {days}", after, ZoneInfo(zone))


def latest(*moments: datetime | None) -> datetime:
    return max(moment for moment in moments if moment)
