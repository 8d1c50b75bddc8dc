"""When a crontab line fires."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import groupby, pairwise, takewhile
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

# Two leap days lie between these, so they hold the longest wait that a cron's dates leave.
FIRST_DAY, LAST_DAY = datetime(2027, 12, 1, tzinfo=UTC), datetime(2033, 2, 1, tzinfo=UTC)


class Timetable(NamedTuple):
    """The times of day at which something fires, and its days from FIRST_DAY to LAST_DAY."""

    times: frozenset[timedelta]
    days: frozenset[datetime]


@lru_cache(maxsize=1024)
def check_cron(cron: str) -> str:
    """Refuses a line that is malformed or never fires. Gives any other with its spacing evened out."""
    mend = 'write minute, hour, day, month and weekday, such as "0 8 * * 1-5", or "@daily"'
    # cronsim would read a sixth field as seconds, and so shift the meaning of the other five.
    if len(cron) > LONGEST_CRON or len(_five_fields(cron).split()) != 5:
        raise Refusal(f"{shown(cron)} is not a cron line of five fields; {mend}.")
    try:
        next(CronSim(_five_fields(cron), FIRST_DAY))
    except CronSimError as error:
        raise Refusal(f"{shown(cron)} has a {str(error).lower()}; {mend}.") from None
    except StopIteration:
        raise Refusal(f"{shown(cron)} never fires, as no date matches it; {mend}.") from None
    return " ".join(cron.split())


def in_words(cron: str) -> str:
    words = CronSim(_five_fields(cron), FIRST_DAY).explain()
    # "On July 1" alone reads as a single date.
    is_yearly = _five_fields(cron).split()[3] != "*"
    return words[0].lower() + words[1:] + ", every year" * is_yearly


def next_occurrence(cron: str, after: datetime, zone: ZoneInfo) -> datetime:
    """The first time strictly after `after`, in UTC."""
    moments = (moment.astimezone(UTC) for moment in CronSim(_five_fields(cron), after.astimezone(zone)))
    # In the hour that autumn repeats, cronsim offers the first 01:30 even when that has passed.
    return next(moment for moment in moments if moment > after)


def last_occurrence(cron: str, before: datetime, zone: ZoneInfo) -> datetime:
    """The last time strictly before `before`, in UTC."""
    return next(CronSim(_five_fields(cron), before.astimezone(zone), reverse=True)).astimezone(UTC)


def field(values: set[int], whole: range, *, steps: bool = True) -> str:
    """Writes one field of a cron line, such as 1-5 or */15."""
    ordered = sorted(values)
    if ordered == list(whole):
        return "*"
    if steps and len(ordered) > 2 and ordered == list(whole[:: (step := ordered[1] - ordered[0])]):
        return f"*/{step}"
    spans = [
        [value for _, value in span] for _, span in groupby(enumerate(ordered), lambda at: at[1] - at[0])
    ]
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 2 else ",".join(map(str, span)) for span in spans)


def for_period(period: timedelta) -> str | None:
    """The line that fires at this interval, if there is one."""
    minutes, hours = period / timedelta(minutes=1), period / timedelta(hours=1)
    if minutes in (2, 3, 4, 5, 6, 10, 12, 15, 20, 30):
        return f"*/{minutes:.0f} * * * *"
    if hours in (2, 3, 4, 6, 8, 12):
        return f"0 */{hours:.0f} * * *"
    return {1.0: "* * * * *", 60: "0 * * * *", 1_440: "0 9 * * *", 10_080: "0 9 * * 1"}.get(minutes)


@lru_cache(maxsize=4096)
def timetable(cron: str) -> Timetable:
    sim = CronSim(_five_fields(cron), FIRST_DAY)
    times = frozenset(timedelta(hours=h, minutes=m) for h in sim.hours for m in sim.minutes)
    return Timetable(times, _days(_five_fields(cron).split(maxsplit=2)[2]))


@lru_cache(maxsize=4096)
def longest_gap(timetables: tuple[Timetable, ...], zone: ZoneInfo) -> timedelta:
    """The longest wait between occurrences of the timetables taken together; zero if there are none."""
    times, dates = [each.times for each in timetables], tuple(each.days for each in timetables)
    gap = timedelta(0)
    for earlier, later, apart in _days_in_a_row(dates):
        two_days = {at for each in earlier for at in times[each]}
        two_days |= {at + apart for each in later for at in times[each]}
        gap = max(gap, *(end - start for start, end in pairwise(sorted(two_days))))
    # Only a wait of over an hour can be stretched by the hour that autumn repeats.
    shift = max(abs(zone.dst(FIRST_DAY.replace(month=month)) or timedelta(0)) for month in (1, 7))
    return gap + shift if gap > timedelta(hours=1) else gap


@lru_cache(maxsize=256)
def _days(dates: str) -> frozenset[datetime]:
    return frozenset(takewhile(lambda day: day < LAST_DAY, CronSim(f"0 0 {dates}", FIRST_DAY)))


@lru_cache(maxsize=256)
def _days_in_a_row(
    dates: tuple[frozenset[datetime], ...],
) -> set[tuple[tuple[int, ...], tuple[int, ...], timedelta]]:
    """Each way in which one day with a run follows another: which of them fire on each, and how far apart."""
    firing: defaultdict[datetime, tuple[int, ...]] = defaultdict(tuple)
    for place, each in enumerate(dates):
        for day in each:
            firing[day] += (place,)
    return {(firing[earlier], firing[later], later - earlier) for earlier, later in pairwise(sorted(firing))}


def _five_fields(cron: str) -> str:
    return NICKNAMES.get(cron.strip().lower(), cron)
