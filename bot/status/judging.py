"""From a metric's readings to its standing."""

from datetime import date, datetime, timedelta

from sqlmodel import Session

from bot import clock, forecast
from bot.goals.lookup import spec_of
from bot.goals.targets import start_of
from bot.readings import history
from bot.readings.history import Series
from bot.readings.latest import latest_of
from bot.spec import Direction, Kind, MetricSpec
from bot.status.freshness import fresh_for
from bot.status.periods import period_around
from bot.status.standing import Ending, Gap, Standing
from storage.tables import Status, Workflow

ON_TRACK_FROM = 0.6
OFF_TRACK_UNDER = 0.2
# A status is kept until the chance has left its band by this much, so that noise does not flip it.
STICKINESS = 0.08
# In standard errors: what it takes to call a metric moving, and to go on calling it so.
MOVING, STILL_MOVING = forecast.CLEAR, 1
DAYS_DRAWN = 14


def judge(tx: Session, workflow: Workflow, name: str, before: Standing | None = None) -> Standing:
    metric = spec_of(workflow).metrics[name]
    today = clock.today(workflow.timezone)
    standing = Standing(metric=name, by=metric.by)
    if metric.per:
        standing.start, standing.by = period_around(today, metric.per)
    elif metric.by:
        standing.start = start_of(workflow, name)
    latest = latest_of(tx, workflow, name)
    standing.doubted = latest.doubted

    series: Series = []
    if newest := latest.counted:
        # A day more, because the forecast may leave out an unfinished count.
        since = newest.day - forecast.HISTORY - clock.DAY
        if metric.kind is Kind.COUNT and standing.start:
            since = min(since, standing.start)
        series = history.daily(tx, workflow, name, metric.kind, since) or [(newest.day, newest.value or 0)]
        standing.measured_at, standing.measured_on = newest.fresh_from(workflow), newest.day
        standing.value = _key_number(series, metric, standing, today, newest.value or 0)
        standing.recent = [value for _, value in series[-DAYS_DRAWN:]]

    heard = latest.heard(workflow)
    if heard is None:
        standing.gap = Gap.NEVER
    elif heard.unavailable:
        standing.gap, standing.reason = Gap.UNAVAILABLE, heard.unavailable
    elif heard.fresh_from(workflow) + fresh_for(workflow, name) <= clock.now():
        standing.gap = Gap.STALE
    else:
        _give_verdict(standing, series, metric, today, _status_to_hold(before, standing))
    return standing


def holds_until(tx: Session, workflow: Workflow, name: str | None) -> datetime:
    """Until when a standing that is judged now cannot change without a report."""
    ends: list[datetime | None] = [clock.tomorrow(workflow.timezone)]
    if name:
        latest = latest_of(tx, workflow, name)
        heard = latest.heard(workflow)
        ends += [
            latest.next_to_count,
            heard.fresh_from(workflow) + fresh_for(workflow, name) if heard else None,
        ]
    return min(end for end in ends if end and end > clock.now())


def beyond(metric: MetricSpec, value: float) -> bool:
    """On the wrong side of the target."""
    return metric.target is not None and (value - metric.target) * _sign(metric) < 0


def is_ceiling(metric: MetricSpec) -> bool:
    """A sum that must stay low."""
    return metric.kind is Kind.COUNT and metric.direction is Direction.DOWN


def whole_days(series: Series, metric: MetricSpec, today: date) -> Series:
    """Today's count can still grow, so only a ceiling that it has already passed can be judged on it."""
    unfinished = series and series[-1][0] >= today
    if unfinished and beyond(metric, series[-1][1]) == (metric.direction is Direction.UP):
        return series[:-1] or (series if metric.direction is Direction.DOWN else [])
    return series


def _status_to_hold(before: Standing | None, now: Standing) -> Status | None:
    """A forecast for another period, or a status that no verdict stood behind, has no claim to be kept."""
    if before is None or before.provisional or (before.metric, before.by) != (now.metric, now.by):
        return None
    return before.status


def _key_number(series: Series, metric: MetricSpec, standing: Standing, today: date, newest: float) -> float:
    if metric.keep:
        return (whole_days(series, metric, today) or series)[-1][1] if metric.kind is Kind.COUNT else newest
    if metric.kind is Kind.COUNT and standing.by:
        series = [reading for reading in series if reading[0] <= standing.by]
    return forecast.figure(series, metric.kind, standing.start or series[-1][0] - timedelta(days=6))


def _give_verdict(
    standing: Standing, series: Series, metric: MetricSpec, today: date, was: Status | None
) -> None:
    trend = _trend(series, metric, today)
    standing.pace = trend.pace if trend else None
    if metric.keep:
        unfinished = metric.kind is Kind.COUNT and not whole_days(series, metric, today)
        status = None if unfinished else _keeping(standing.value or 0, trend, metric, was)
    elif standing.by:
        status = _reaching(standing, series, metric, today, was)
    else:
        status = _moving(trend.strength * _sign(metric), was) if trend else None
    standing.status, standing.provisional = status or Status.ON_TRACK, status is None


def _trend(series: Series, metric: MetricSpec, today: date) -> forecast.Trend | None:
    if metric.kind is Kind.COUNT and not (metric.by or metric.per):
        # With no total to reach, what matters is whether the amounts of whole days rise or fall.
        return forecast.trend([reading for reading in series if reading[0] < today], Kind.RATE)
    return forecast.trend(forecast.settled(series, metric.kind, today), metric.kind)


def _keeping(value: float, trend: forecast.Trend | None, metric: MetricSpec, was: Status | None) -> Status:
    if beyond(metric, value):
        return Status.OFF_TRACK
    clear = STILL_MOVING if was is Status.AT_RISK else MOVING
    crossing = trend and abs(trend.strength) >= clear and beyond(metric, value + 7 * trend.pace)
    return Status.AT_RISK if crossing else Status.ON_TRACK


def _moving(strength: float, was: Status | None) -> Status:
    if strength >= (STILL_MOVING if was is Status.ON_TRACK else MOVING):
        return Status.ON_TRACK
    falling = -strength >= (STILL_MOVING if was is Status.OFF_TRACK else MOVING)
    return Status.OFF_TRACK if falling else Status.AT_RISK


def _reaching(
    standing: Standing, series: Series, metric: MetricSpec, today: date, was: Status | None
) -> Status | None:
    value, target, start, by = (
        standing.value or 0,
        metric.target or 0,
        standing.start or today,
        standing.by or today,
    )
    # A ceiling is not met until its last day is over, and a sum that is past it cannot come back.
    ceiling = is_ceiling(metric)
    short = beyond(metric, value)
    # One good day of a noisy rate has reached nothing.
    early = short == ceiling and not (metric.kind is Kind.RATE and standing.pace is None)
    if today > by or early:
        standing.ending = Ending.MISSED if short else Ending.REACHED
        standing.chance = float(not short)
        return Status.OFF_TRACK if short else Status.ON_TRACK
    outlook = forecast.outlook(
        series, kind=metric.kind, direction=metric.direction, target=target, start=start, by=by, today=today
    )
    if outlook is None:
        return None
    standing.pace, standing.pace_needed = outlook.pace, outlook.pace_needed
    # What was counted before Pulse joined in mid-period, or before a period's first report, is not zero.
    partly_unknown = metric.per and ((series[0][0] - start).days > 1 or series[-1][0] < start)
    if partly_unknown and not ceiling and outlook.chance < ON_TRACK_FROM:
        return None
    standing.chance = outlook.chance
    standing.still_for = forecast.still_for(series, metric.kind)
    return _band(outlook.chance, was)


def _band(chance: float, was: Status | None) -> Status:
    bands = {
        Status.ON_TRACK: (ON_TRACK_FROM, 2.0),
        Status.AT_RISK: (OFF_TRACK_UNDER, ON_TRACK_FROM),
        Status.OFF_TRACK: (-1.0, OFF_TRACK_UNDER),
    }
    if was in bands and bands[was][0] - STICKINESS <= chance < bands[was][1] + STICKINESS:
        return was
    return next(status for status, (least, _) in bands.items() if chance >= least)


def _sign(metric: MetricSpec) -> int:
    return 1 if metric.direction is Direction.UP else -1
