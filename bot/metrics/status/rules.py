"""Judges a metric's readings against its target, and gives its assessment."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from sqlmodel import Session, col, select

from bot import forecast
from bot.lib import clock
from bot.lib.numbers import tidy
from bot.metrics import anomaly_watch
from bot.metrics.jumps import rebased
from bot.metrics.readings import time_series
from bot.metrics.readings.latest import latest_of
from bot.metrics.readings.time_series import Series
from bot.metrics.status.assessment import Assessment, Ending, Gap
from bot.metrics.status.freshness import fresh_for
from bot.metrics.status.missing_days import length_of, missing_days
from bot.spec import Direction, Kind, MetricSpec
from bot.spec.metrics import is_ceiling, period_around
from bot.workflows.queries import spec_of
from bot.workflows.targets import Opening, start_of
from storage.queries import first
from storage.tables import Anomaly, AnomalyAnswer, Reading, ReadingState, Status, Workflow

ON_TRACK_FROM = 0.6
OFF_TRACK_UNDER = 0.2
# A status is kept until the chance has left its band by this much, so that noise does not flip it.
STICKINESS = 0.08
# In standard errors: what it takes to call a metric moving, and to go on calling it so.
MOVING, STILL_MOVING = forecast.CLEAR, 1
DAYS_DRAWN = 14
# As a share of the target.
WIDE_MARGIN = 0.5
# A metric that is seldom read is judged without a forecast after this, or on two readings a week apart.
TOO_NEW_FOR = timedelta(days=14)
JUMP_TOLD_FOR = timedelta(days=14)


def judge(tx: Session, workflow: Workflow, name: str, before: Assessment | None = None) -> Assessment:
    metric = spec_of(workflow).metrics[name]
    today = clock.today(workflow.timezone)
    assessment = Assessment(metric=name, by=metric.by)
    if metric.per:
        assessment.start, assessment.by = period_around(today, metric.per)
    elif metric.by:
        assessment.start = start_of(workflow, name)
    latest = latest_of(tx, workflow, name)
    assessment.doubted = latest.doubted
    anomalies = [each for each in anomaly_watch.recent(tx, workflow) if each.metric == name]
    assessment.unusual = any(not (each.ended or each.answer) for each in anomalies)

    series: Series = []
    if newest := latest.counted:
        # A day more, because the forecast may leave out an unfinished count.
        since = newest.day - forecast.HISTORY - clock.DAY
        if metric.kind is Kind.COUNT and assessment.start:
            since = min(since, assessment.start)
        series = time_series.daily(tx, workflow, name, metric.kind, since) or [
            (newest.day, newest.value or 0)
        ]
        assessment.measured_at, assessment.measured_on = newest.fresh_from(workflow), newest.day
        assessment.value = _key_number(series, metric, assessment, today, newest.value or 0)
        assessment.recent = [value for _, value in series[-DAYS_DRAWN:]]
        assessment.met_from_start = _met_from_start(tx, workflow, assessment, series, metric)
        if metric.kind is Kind.COUNT and assessment.start and assessment.by:
            watched_from = clock.day_of(workflow.created_at, workflow.timezone)
            within = assessment.start, assessment.by
            assessment.missing = missing_days(series, within, watched_from, fresh_for(workflow, name))

    heard = latest.heard(workflow)
    if heard is None:
        assessment.gap = Gap.NEVER
    elif heard.unavailable:
        assessment.gap, assessment.reason = Gap.UNAVAILABLE, heard.unavailable
    elif heard.fresh_from(workflow) + fresh_for(workflow, name) <= clock.now():
        assessment.gap = Gap.STALE
    else:
        jumps = [each.first_day for each in anomaly_watch.jumps(anomalies, metric.kind, metric.direction)]
        assessment.jumped_on = max((day for day in jumps if today - day < JUMP_TOLD_FOR), default=None)
        was = _status_to_hold(before, assessment)
        _give_verdict(assessment, series, rebased(series, metric.kind, jumps), metric, today, was)
        _allow_for_setback(assessment, metric, anomalies)
        _allow_for_doubt(assessment)
    return assessment


def holds_until(tx: Session, workflow: Workflow, name: str | None) -> datetime:
    """Until when an assessment that is made now cannot change without a report."""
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
    """Whether the value is on the wrong side of the target."""
    if metric.target is None:
        return False
    exact = float if metric.kind is Kind.LEVEL else tidy
    return (exact(value) - exact(metric.target)) * _sign(metric) < 0


def whole_days(series: Series, metric: MetricSpec, today: date) -> Series:
    """The days of a count that can be judged. Today's can grow, so only once it is past the target."""
    unfinished = series and series[-1][0] >= today
    if unfinished and beyond(metric, series[-1][1]) == (metric.direction is Direction.UP):
        return series[:-1] or (series if metric.direction is Direction.DOWN else [])
    return series


def _status_to_hold(before: Assessment | None, now: Assessment) -> Status | None:
    """A forecast for another period, or a status that no verdict stood behind, has no claim to be kept."""
    if before is None or (before.metric, before.by) != (now.metric, now.by):
        return None
    forecast_alone = not (before.provisional or before.rests_on or before.in_doubt or before.missing_matters)
    return before.status if forecast_alone else None


def _met_from_start(
    tx: Session, workflow: Workflow, assessment: Assessment, series: Series, metric: MetricSpec
) -> bool:
    # Nobody gets a limit by default, and it is meant to be kept from its first day.
    is_limit = metric.direction is Direction.DOWN and (metric.keep or is_ceiling(metric))
    if metric.target is None or is_limit or beyond(metric, assessment.value or 0):
        return False
    if opening := workflow.openings.get(assessment.metric or ""):
        return opening == Opening.MET
    if metric.kind is not Kind.COUNT and any(beyond(metric, value) for _, value in series):
        return False
    if metric.keep:
        # A floor is meant to be met too, but one that far down may be a limit that lacks its direction.
        metric = metric.model_copy(update={"target": metric.target + WIDE_MARGIN * abs(metric.target)})
        if metric.kind is Kind.COUNT:
            return not beyond(metric, series[0][1])
    counted = select(Reading).where(
        time_series.of_metric(workflow, assessment.metric or "", ReadingState.COUNTED)
    )
    if metric.kind is Kind.COUNT and metric.by and assessment.start:
        counted = counted.where(Reading.at >= clock.start_of(assessment.start, workflow.timezone))
    oldest = first(tx, counted.order_by(col(Reading.at), col(Reading.id)))
    return oldest is None or not beyond(metric, oldest.value or 0)


def _allow_for_setback(assessment: Assessment, metric: MetricSpec, anomalies: Sequence[Anomaly]) -> None:
    """With no target, a real move the wrong way is off track until it is undone or becomes the normal."""
    real = (each for each in anomalies if not each.ended and each.answer is AnomalyAnswer.REAL)
    if metric.target is None and any(anomaly_watch.is_bad_news(each, metric.direction) for each in real):
        assessment.status, assessment.provisional, assessment.setback = Status.OFF_TRACK, False, True


def _allow_for_doubt(assessment: Assessment) -> None:
    """Doubt takes away good news, and leaves bad news as it is."""
    if assessment.in_doubt and assessment.status is not Status.OFF_TRACK:
        assessment.status, assessment.provisional = Status.AT_RISK, False
        assessment.ending = assessment.chance = None


def _key_number(
    series: Series, metric: MetricSpec, assessment: Assessment, today: date, newest: float
) -> float:
    if metric.keep:
        return (
            tidy((whole_days(series, metric, today) or series)[-1][1])
            if metric.kind is Kind.COUNT
            else newest
        )
    if metric.kind is Kind.COUNT and assessment.by:
        series = [reading for reading in series if reading[0] <= assessment.by]
    return forecast.figure(series, metric.kind, assessment.start or series[-1][0] - timedelta(days=6))


def _give_verdict(
    assessment: Assessment,
    series: Series,
    levelled: Series,
    metric: MetricSpec,
    today: date,
    was: Status | None,
) -> None:
    """Pace and forecast go by `levelled`, the series without its jumps."""
    trend = _trend(levelled, metric, today)
    assessment.pace = trend.pace if trend else None
    if metric.keep:
        unfinished = metric.kind is Kind.COUNT and not whole_days(series, metric, today)
        status = None if unfinished else _keeping(assessment.value or 0, trend, metric, was)
    elif assessment.by:
        status = _reaching(assessment, series, levelled, metric, today, was)
    else:
        status = _moving(trend.strength * _sign(metric), was) if trend else None
    status = status or _without_forecast(assessment, levelled, metric, today)
    assessment.status, assessment.provisional = status or Status.ON_TRACK, status is None


def _without_forecast(
    assessment: Assessment, series: Series, metric: MetricSpec, today: date
) -> Status | None:
    """From a straight line through the few readings there are. None while the metric is simply new."""
    (first_day, oldest), (last_day, newest) = series[0], series[-1]
    days = (last_day - first_day).days
    if days < clock.WEEK.days and today - first_day < TOO_NEW_FOR:
        return None
    assessment.rests_on = len(series)
    if not days:
        return Status.AT_RISK
    summed = metric.kind is Kind.COUNT and assessment.by
    assessment.pace = (sum(value for _, value in series[1:]) if summed else newest - oldest) / days
    if assessment.by:
        left = (assessment.by - max(last_day, (assessment.start or last_day) - clock.DAY)).days
        well = not beyond(metric, (assessment.value or 0) + assessment.pace * left)
    else:
        well = assessment.pace * _sign(metric) > 0
    return Status.ON_TRACK if well else Status.AT_RISK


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
    assessment: Assessment,
    series: Series,
    levelled: Series,
    metric: MetricSpec,
    today: date,
    was: Status | None,
) -> Status | None:
    value, target, start, by = (
        assessment.value or 0,
        metric.target or 0,
        assessment.start or today,
        assessment.by or today,
    )
    # A ceiling is not met until its last day is over, and a sum that is past it cannot come back.
    ceiling = is_ceiling(metric)
    short = beyond(metric, value)
    # One good day of a noisy rate has reached nothing.
    early = short == ceiling and not (metric.kind is Kind.RATE and assessment.pace is None)
    if today > by or early:
        assessment.ending = Ending.MISSED if short else Ending.REACHED
        assessment.chance = float(not short)
        return Status.OFF_TRACK if short else Status.ON_TRACK
    if metric.kind is Kind.COUNT:
        # What was counted before a jump stays as it was.
        target += forecast.figure(levelled, metric.kind, start) - forecast.figure(series, metric.kind, start)
    outlook = forecast.outlook(
        levelled, kind=metric.kind, direction=metric.direction, target=target, start=start, by=by, today=today
    )
    if outlook is None:
        return None
    assessment.pace, assessment.pace_needed = outlook.pace, outlook.pace_needed
    assessment.chance = outlook.chance
    assessment.still_for = forecast.still_for(series, metric.kind)
    status = _band(outlook.chance, was)
    # Unreported days are never taken for granted, but a verdict that they could turn is not a sure one.
    if assessment.missing and status is (Status.ON_TRACK if ceiling else Status.OFF_TRACK):
        to_come = outlook.pace * (by - series[-1][0]).days
        with_them = value + to_come + outlook.pace * length_of(assessment.missing)
        assessment.missing_matters = beyond(metric, with_them) != beyond(metric, value + to_come)
    return Status.AT_RISK if assessment.missing_matters else status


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
