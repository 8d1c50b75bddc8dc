"""Which of a metric's days are finished, going by how its readings have been arriving."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from statistics import median_low
from typing import NamedTuple

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot.lib import clock
from bot.metrics.readings import day_sums, time_series
from bot.metrics.readings.sums import Sum
from bot.metrics.readings.time_series import Series
from bot.spec import Kind
from bot.spec.source_steps import route_of, source_schedules
from bot.workflows.queries import spec_of
from storage.queries import rows
from storage.tables import Reading, ReadingState, Run, RunStatus, Workflow

DAYS_COMPARED = 7
# The rest of a day's readings may follow in requests of their own.
SETTLES_IN = 10 * clock.MINUTE
# From a day's start: the longest that its final figure is awaited.
LONGEST_WAIT = 36 * clock.HOUR
# A level whose days end this close to their mean can be judged at any hour.
STEADY_WITHIN = 0.02

_ARRIVAL = (
    time_series.newest_first(
        col(Reading.workflow_id) == bindparam("workflow"),
        col(Reading.metric) == bindparam("metric"),
        col(Reading.state) == ReadingState.COUNTED,
        col(Reading.at) <= bindparam("at"),
    )
    .with_only_columns(col(Reading.whole_day), col(Reading.received_at))
    .limit(1)
)
_FETCHED = (
    select(col(Run.id))
    .where(col(Run.workflow_id) == bindparam("workflow"), col(Run.route) == bindparam("route"))
    .where(col(Run.started_at) >= bindparam("since"), col(Run.status) == RunStatus.SUCCEEDED)
    .limit(1)
)


class Finished(NamedTuple):
    days: Series
    # When the day that was left out will be finished, even with no further reading.
    next_at: datetime | None = None


def finished_days(tx: Session, workflow: Workflow, metric: str, kind: Kind, since: date) -> Finished:
    today = clock.today(workflow.timezone)
    sums = day_sums.by_day(tx, workflow, metric, since)
    series = [each for each in time_series.figures(sums, kind) if each[0] <= today]
    if len(series) < 2:
        return Finished(series)
    *earlier, (day, value) = series[-DAYS_COMPARED - 1 :]
    # A count can only grow, so once it is past the others it is no false alarm.
    if kind is Kind.COUNT and value > max(each for _, each in earlier):
        return Finished(series)

    def arrival(day: date) -> tuple[bool, timedelta]:
        """Whether its last reading was for the whole day, and how long after the day began it came."""
        [(whole, at)] = rows(tx, _ARRIVAL, workflow=workflow.id, metric=metric, at=sums[day].last_at)
        return whole, at - clock.start_of(day, workflow.timezone)

    (is_dated, came_after), waits = arrival(day), timedelta(0)
    if not _has_its_readings(sums[day], [sums[each] for each, _ in earlier], kind):
        waits = max(clock.DAY, came_after + SETTLES_IN)
    if is_dated and kind is not Kind.LEVEL:
        for_the_rest = _wait_for_final_figure(came_after, arrival(earlier[-1][0])[1])
        if for_the_rest and (fetch_at := _next_fetch(tx, workflow, metric, day)):
            return Finished(series[:-1], fetch_at + SETTLES_IN)
        waits = max(waits, for_the_rest)
    finished_at = clock.start_of(day, workflow.timezone) + waits
    return Finished(series) if finished_at <= clock.now() else Finished(series[:-1], finished_at)


def _next_fetch(tx: Session, workflow: Workflow, metric: str, day: date) -> datetime | None:
    """When the metric's source is next read, if it has one and has not been read since that day ended."""
    route, ended_at = route_of(metric), clock.start_of(day + clock.DAY, workflow.timezone)
    schedule = next((each for each in source_schedules(spec_of(workflow)) if each.route == route), None)
    if not schedule or rows(tx, _FETCHED, workflow=workflow.id, route=route, since=ended_at):
        return None
    return schedule.next_occurrence(max(ended_at, clock.now()), workflow.timezone)


def _has_its_readings(day: Sum, earlier: Sequence[Sum], kind: Kind) -> bool:
    counts = [each.counted for each in earlier]
    if median_low(counts) == 1 or day.counted >= max(counts):
        return True
    return kind is Kind.LEVEL and all(
        each.last and abs(each.total / each.counted / each.last - 1) <= STEADY_WITHIN for each in earlier
    )


def _wait_for_final_figure(came_after: timedelta, usually: timedelta) -> timedelta:
    """A date's figure may be only "so far", unless it came as late as the day before's did."""
    if came_after >= min(usually - clock.HOUR, clock.DAY):
        return timedelta(0)
    # A figure that came days late was history, and shows no habit.
    return usually + clock.HOUR if clock.DAY < usually < LONGEST_WAIT else clock.DAY
