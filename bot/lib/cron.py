"""When a crontab line fires."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import compress, pairwise, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from bot.lib.validation import shown
from pulse.errors import Refusal

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
LONGEST_CRON = 400

# Dates fall on the same weekdays again after 28 years, so any such span holds every gap there is.
_CYCLE_START = datetime(2027, 1, 1, tzinfo=UTC)
_CYCLE = _CYCLE_START.replace(year=_CYCLE_START.year + 28) - _CYCLE_START


class _Calendar(NamedTuple):
    """The days on which a cron fires. Many crons share one."""

    dates: str
    day_lengths: frozenset[timedelta]


class _Day(NamedTuple):
    """Days of one length on which the same crons fire are alike, so only one of them is walked through."""

    firing: tuple[bool, ...]
    length: timedelta


@lru_cache(maxsize=1024)
def check_cron(cron: str) -> str:
    """The line with its spacing evened out, if it is one that fires."""
    mend = 'write minute, hour, day, month and weekday, such as "0 8 * * 1-5", or "@daily"'
    # cronsim would read a sixth field as seconds, and so shift the meaning of the other five.
    if len(cron) > LONGEST_CRON or len(_five_fields(cron).split()) != 5:
        raise Refusal(f"{shown(cron)} is not a cron line of five fields; {mend}.")
    try:
        next(CronSim(_five_fields(cron), _CYCLE_START))
    except CronSimError as error:
        raise Refusal(f"{shown(cron)} has a {str(error).lower()}; {mend}.") from None
    except StopIteration:
        raise Refusal(f"{shown(cron)} never fires, as no date matches it; {mend}.") from None
    return " ".join(cron.split())


def in_words(cron: str) -> str:
    words = CronSim(_five_fields(cron), _CYCLE_START).explain()
    return words[0].lower() + words[1:]


def next_occurrence(cron: str, after: datetime, zone: ZoneInfo) -> datetime:
    """The first time strictly after `after`, in UTC."""
    return next(_occurrences(cron, after, zone))


def last_occurrence(cron: str, before: datetime, zone: ZoneInfo) -> datetime:
    """The last time strictly before `before`, in UTC."""
    return next(CronSim(_five_fields(cron), before.astimezone(zone), reverse=True)).astimezone(UTC)


@lru_cache(maxsize=4096)
def longest_gap(crons: tuple[str, ...], zone: ZoneInfo) -> timedelta:
    """The longest wait between occurrences of the crons taken together; zero if there are none."""
    calendars = tuple(_calendar(cron, zone) for cron in crons)

    def times(day: _Day) -> list[timedelta]:
        return sorted({at for cron in compress(crons, day.firing) for at in _times(cron, day.length, zone)})

    steps = _steps_between_days(calendars, zone)
    outlines = {day: times(day) for step in steps for day in step[:2]}
    within_days = [later - earlier for each in outlines.values() for earlier, later in pairwise(each)]
    between_days = [apart + outlines[later][0] - outlines[earlier][-1] for earlier, later, apart in steps]
    return max([*within_days, *between_days, timedelta(0)])


def _calendar(cron: str, zone: ZoneInfo) -> _Calendar:
    # One that fires only in the hour that spring skips does not fire on a day of that length.
    lengths = frozenset(length for length in _day_of_each_length(zone) if _times(cron, length, zone))
    return _Calendar(" ".join(_five_fields(cron).split()[2:]), lengths)


@lru_cache(maxsize=256)
def _steps_between_days(
    calendars: tuple[_Calendar, ...], zone: ZoneInfo
) -> set[tuple[_Day, _Day, timedelta]]:
    """Each way in which a day with an occurrence is followed by the next, and how far apart they start."""
    on = [(CronSim(f"0 0 {each.dates}", _CYCLE_START), each.day_lengths) for each in calendars]

    def which_fire(day: date, length: timedelta) -> tuple[bool, ...]:
        return tuple(
            length in lengths and day.month in sim.months and sim.match_day(day) for sim, lengths in on
        )

    firing = ((_Day(which_fire(day, length), length), start) for day, start, length in _days(zone))
    days = [(day, start) for day, start in firing if any(day.firing)]
    days += [(day, start + _CYCLE) for day, start in days[:1]]
    return {(earlier, later, end - start) for (earlier, start), (later, end) in pairwise(days)}


def _five_fields(cron: str) -> str:
    return NICKNAMES.get(cron.strip().lower(), cron)


def _occurrences(cron: str, after: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    moments = (moment.astimezone(UTC) for moment in CronSim(_five_fields(cron), after.astimezone(zone)))
    # In the hour that autumn repeats, cronsim offers the first 01:30 even when that has passed.
    return (moment for moment in moments if moment > after)


@lru_cache(maxsize=8)
def _days(zone: ZoneInfo) -> list[tuple[date, datetime, timedelta]]:
    """Each day of the cycle, with its start in UTC and its length."""
    days = [_CYCLE_START.date() + timedelta(days=offset) for offset in range(_CYCLE.days + 1)]
    starts = [datetime.combine(day, time(), zone).astimezone(UTC) for day in days]
    return [(day, start, end - start) for day, (start, end) in zip(days, pairwise(starts), strict=False)]


@lru_cache(maxsize=8)
def _day_of_each_length(zone: ZoneInfo) -> dict[timedelta, datetime]:
    return {length: start for _, start, length in reversed(_days(zone))}


@lru_cache(maxsize=256)
def _times(cron: str, day_length: timedelta, zone: ZoneInfo) -> list[timedelta]:
    """How long after midnight the cron fires, on a day of that length on which it fires at all."""
    start = _day_of_each_length(zone)[day_length]
    minute, hour, *_ = _five_fields(cron).split()
    moments = _occurrences(f"{minute} {hour} * * *", start - timedelta(seconds=1), zone)
    return list(takewhile(lambda since: since < day_length, (moment - start for moment in moments)))
