"""Finds the schedule that a job's runs have been keeping.

A few schedules are guessed from the runs' times. One is taken only if, had it been in force, nearly every
run would have been on time.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low
from zoneinfo import ZoneInfo

from bot.lib import clock, cron
from bot.spec import ScheduleSpec

# A week of runs five minutes apart, which shows whether they stop at night and at weekends.
MOST_RUNS = 2_100
# Of a job that runs daily or more often, and of any other.
RUNS_NEEDED, RARE_RUNS_NEEDED = 5, 3
# Older runs say little of a job's present schedule, unless it has no others.
RECENT, RECENT_RUNS = 15 * clock.DAY, 8
# The shares of the runs that may be off their time, and that may follow a gap which would have alarmed.
OFF_TIME, MISSED = 0.2, 0.1
# A gap every night or weekend is part of the rhythm, however few of the runs follow one.
A_MISS_IN = 10 * clock.DAY
ON_TIME_WITHIN = 45 * clock.MINUTE
PERIODS = (
    *(minutes * clock.MINUTE for minutes in (1, 2, 3, 4, 5, 10, 15, 20, 30, 45, 90)),
    *(hours * clock.HOUR for hours in (1, 2, 3, 4, 6, 8, 12)),
    *(days * clock.DAY for days in (1, 2, 3, 4, 5, 7, 10, 14, 21, 28)),
)


def rhythm_of(starts: Sequence[datetime], zone: str) -> ScheduleSpec | None:
    """`starts` are the runs' times, oldest first. The schedule is read in `zone`."""
    starts = [at for at in starts[:-RECENT_RUNS] if at > clock.now() - RECENT] + [*starts[-RECENT_RUNS:]]
    if len(starts) < RARE_RUNS_NEEDED or starts[-1] - starts[0] < clock.DAY:
        return None
    gap = median_low(later - earlier for earlier, later in pairwise(starts))
    period = min(PERIODS, key=lambda each: abs(gap / each - 1))
    if period <= clock.DAY and len(starts) < RUNS_NEEDED:
        return None
    local = [at.astimezone(ZoneInfo(zone)) for at in starts]
    return next((each for each in _guesses(local, period) if _is_kept(each, starts, period, zone)), None)


def _guesses(starts: Sequence[datetime], period: timedelta) -> Iterator[ScheduleSpec]:
    """The plainest first: a period for a frequent job, and a time of day for any other."""
    if period < clock.DAY:
        yield ScheduleSpec(every=period)
    yield from (ScheduleSpec(cron=line) for line in _cron_lines(starts, period))
    if period >= clock.DAY:
        # A job that keeps no time of day is given a tenth of its period to drift by.
        yield ScheduleSpec(every=period, grace=period // clock.HOUR // 10 * clock.HOUR)


def _cron_lines(starts: Sequence[datetime], period: timedelta) -> Iterator[str]:
    if period < clock.HOUR:
        minutes = f"*/{period // clock.MINUTE}"
    else:
        # The round minute that the runs most closely follow.
        minute = min(range(0, 60, 5), key=lambda each: sum((at.minute - each) % 60 for at in starts))
        minutes, starts = str(minute), [at - (at.minute - minute) % 60 * clock.MINUTE for at in starts]
    times = f"{minutes} {cron.field(_usual(at.hour for at in starts), range(24))}"
    days = {at.date() for at in starts}
    spans_a_week = max(days) - min(days) >= clock.WEEK
    if spans_a_week and all(day.isoweekday() <= 5 for day in days):
        yield f"{times} * * 1-5"
    yield f"{times} * * *"
    if spans_a_week:
        yield f"{times} * * {cron.field(_usual(day.isoweekday() for day in days), range(1, 8), steps=False)}"
        yield f"{times} {cron.field(_usual(day.day for day in days), range(1, 32), steps=False)} * *"


def _usual(values: Iterable[int]) -> set[int]:
    counts = Counter(values)
    most = max(counts.values())
    return {value for value, count in counts.items() if count >= most / 2}


def _is_kept(schedule: ScheduleSpec, starts: Sequence[datetime], period: timedelta, zone: str) -> bool:
    def due_after(start: datetime) -> datetime:
        if schedule.every:
            return start + schedule.every
        return schedule.next_occurrence(start + min(clock.SKEW, period / 2), zone)

    if due_after(starts[-1]) + schedule.grace < clock.now():
        return False
    within = min(period / 2, schedule.grace if schedule.every else ON_TIME_WITHIN)
    may_miss = min(MISSED * (len(starts) - 1), (starts[-1] - starts[0]) // A_MISS_IN)
    may_be_off = OFF_TIME * (len(starts) - 1)
    for earlier, later in pairwise(starts):
        late_by = later - due_after(earlier)
        may_miss -= late_by > schedule.grace
        may_be_off -= abs(late_by) > within
        if may_miss < 0 or may_be_off < 0:
            return False
    return True
