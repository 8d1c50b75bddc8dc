"""When one of systemd's calendar events (OnCalendar) fires."""

from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from oncalendar import MAX_YEAR, BaseIterator, OnCalendarError, is_imaginary

from bot.lib import cron
from bot.lib.validation import shown
from pulse.errors import Refusal

NEVER = datetime(MAX_YEAR, 1, 1, tzinfo=UTC)
_DAY = timedelta(days=1)
_zones = lru_cache(maxsize=1)(available_timezones)


@lru_cache(maxsize=1024)
def check_event(text: str) -> str:
    """Refuses an event that is malformed or does not recur. Gives any other with its spacing evened out."""
    mend = 'write weekday, date and time as systemd does, such as "Mon..Fri 08:00" or "*-*-01 03:00"'
    if len(text.strip().splitlines()) > 1:
        raise Refusal(f"{shown(text)} holds several calendar events; give each a schedule of its own.")
    if len(text) > cron.LONGEST_CRON:
        raise Refusal(f"{shown(text)} is too long for a calendar event; {mend}.")
    event = without_zone(text)
    try:
        parsed = _parsed(event)
    except OnCalendarError as error:
        raise Refusal(f"{shown(text)} is not a calendar event ({str(error).lower()}); {mend}.") from None
    if parsed.years != _parsed("daily").years:
        raise Refusal(f"{shown(text)} names its years, so it would end; write * for the year.")
    if len(parsed.seconds) > 1:
        raise Refusal(f"{shown(text)} fires more than once a minute; give one second, or leave seconds out.")
    if len(timetable(event).days) < 2:
        raise Refusal(f"{shown(text)} hardly ever fires, as few dates or none match it; {mend}.")
    return " ".join(text.split())


@lru_cache(maxsize=1024)
def zone_named(text: str) -> str | None:
    """The time zone with which an event may end. Every other function here takes an event without it."""
    words = text.split()
    return words[-1] if len(words) > 1 and words[-1][0].isalpha() and words[-1] in _zones() else None


def without_zone(text: str) -> str:
    return " ".join(text.split()[: -1 if zone_named(text) else None])


def next_occurrence(event: str, after: datetime, zone: ZoneInfo) -> datetime:
    """The first time strictly after `after`, in UTC."""
    moments = (moment.astimezone(UTC) for moment in BaseIterator(event, after.astimezone(zone)))
    # In the hour that autumn repeats, the first 01:30 is offered even when that has passed.
    return next((moment for moment in moments if moment > after), NEVER)


def last_occurrence(event: str, before: datetime, zone: ZoneInfo) -> datetime:
    """The last time strictly before `before`, in UTC. The library only counts forwards."""
    parsed, times = _parsed(event), sorted(timetable(event).times, reverse=True)
    day = before.astimezone(zone).date()
    while day.year in parsed.years:
        for at in times if _fires_on(parsed, day) else ():
            moment = datetime.combine(day, time(), zone) + at
            if moment.astimezone(UTC) < before and not is_imaginary(moment):
                return moment.astimezone(UTC)
        day -= _DAY
    return datetime.fromtimestamp(0, UTC)


@lru_cache(maxsize=256)
def timetable(event: str) -> cron.Timetable:
    parsed = _parsed(event)
    times = (
        timedelta(hours=hour, minutes=minute, seconds=min(parsed.seconds))
        for hour in parsed.hours
        for minute in parsed.minutes
    )
    days = (cron.FIRST_DAY + count * _DAY for count in range((cron.LAST_DAY - cron.FIRST_DAY).days))
    return cron.Timetable(frozenset(times), frozenset(day for day in days if _fires_on(parsed, day)))


def as_cron(event: str) -> str | None:
    """The crontab line that fires in the same minutes, if there is one."""
    parsed = _parsed(event)
    days = "L" if parsed.days == {-1} else cron.field(parsed.days, range(1, 32))
    weekdays = cron.field({day + 1 for day in parsed.weekdays}, range(1, 8), steps=False)
    # Given both a day and a weekday, cron fires on either, and systemd only on both.
    if (parsed.any_reverse_day and days != "L") or "*" not in (days, weekdays):
        return None
    minutes, hours = cron.field(parsed.minutes, range(60)), cron.field(parsed.hours, range(24))
    return f"{minutes} {hours} {days} {cron.field(parsed.months, range(1, 13), steps=False)} {weekdays}"


def in_words(event: str) -> str:
    return cron.in_words(line) if (line := as_cron(event)) else f"at “{event}”"


@lru_cache(maxsize=1024)
def _parsed(event: str) -> BaseIterator:
    return BaseIterator(event, cron.FIRST_DAY)


def _fires_on(parsed: BaseIterator, day: date) -> bool:
    return day.month in parsed.months and parsed.match_dow(day) and parsed.match_dom(day)
