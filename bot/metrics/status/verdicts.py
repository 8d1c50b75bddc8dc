"""A measured metric's status, by the shape of its target."""

from datetime import date, timedelta

from bot import forecast
from bot.lib import clock
from bot.metrics.readings.time_series import Series
from bot.metrics.status.assessment import Assessment, Course, Ending
from bot.metrics.status.bands import band
from bot.metrics.status.courses import course_of
from bot.metrics.status.missing_days import length_of
from bot.metrics.status.sides import beyond, sign, whole_days
from bot.spec import Kind, MetricSpec
from bot.spec.metrics import is_ceiling
from storage.tables import Status

# In standard errors: what it takes to say that a metric is heading past its limit, and to go on saying so.
MOVING, STILL_MOVING = forecast.CLEAR, 1
# A metric that is seldom read is judged without a forecast after this, or on two readings a week apart.
TOO_NEW_FOR = timedelta(days=14)
STATUS_OF = {
    Course.IMPROVING: Status.ON_TRACK,
    Course.STEADY: Status.ON_TRACK,
    Course.STALLED: Status.AT_RISK,
    Course.SLIPPING: Status.AT_RISK,
    Course.WORSENING: Status.OFF_TRACK,
}


def give_verdict(
    assessment: Assessment,
    series: Series,
    levelled: Series,
    metric: MetricSpec,
    today: date,
    was: Status | None,
) -> None:
    """Pace and forecast go by `levelled`, the series without its jumps."""
    days, kind = _for_trend(levelled, metric, today)
    trend = forecast.trend(days, kind)
    assessment.pace = trend.pace if trend else None
    if metric.keep:
        unfinished = metric.kind is Kind.COUNT and not whole_days(series, metric, today)
        status = None if unfinished else _keeping(assessment.value or 0, trend, metric, was)
    elif assessment.by:
        status = _reaching(assessment, series, levelled, metric, today)
    elif trend:
        assessment.course, assessment.pace = course_of(days, kind, trend, sign(metric), was)
        status = STATUS_OF[assessment.course]
    else:
        status = None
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
        well = assessment.pace * sign(metric) >= 0
    return Status.ON_TRACK if well else Status.AT_RISK


def _for_trend(series: Series, metric: MetricSpec, today: date) -> tuple[forecast.Readings, Kind]:
    if metric.kind is Kind.COUNT and not (metric.by or metric.per):
        # With no total to reach, what matters is whether the amounts of whole days rise or fall.
        return [reading for reading in series if reading[0] < today], Kind.RATE
    return forecast.settled(series, metric.kind, today), metric.kind


def _keeping(value: float, trend: forecast.Trend | None, metric: MetricSpec, was: Status | None) -> Status:
    if beyond(metric, value):
        return Status.OFF_TRACK
    clear = STILL_MOVING if was is Status.AT_RISK else MOVING
    crossing = trend and abs(trend.strength) >= clear and beyond(metric, value + 7 * trend.pace)
    return Status.AT_RISK if crossing else Status.ON_TRACK


def _reaching(
    assessment: Assessment, series: Series, levelled: Series, metric: MetricSpec, today: date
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
        # What comes after the date neither meets a target nor misses it.
        missed = short if assessment.on_the_date is None else beyond(metric, assessment.on_the_date)
        assessment.ending = Ending.MISSED if missed else Ending.REACHED
        assessment.chance = float(not missed)
        return Status.OFF_TRACK if missed else Status.AT_RISK if short else Status.ON_TRACK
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
    status = band(outlook.chance)
    # Unreported days are never taken for granted, but a verdict that they could turn is not a sure one.
    if assessment.missing and status is (Status.ON_TRACK if ceiling else Status.OFF_TRACK):
        to_come = outlook.pace * (by - series[-1][0]).days
        with_them = value + to_come + outlook.pace * length_of(assessment.missing)
        assessment.missing_matters = beyond(metric, with_them) != beyond(metric, value + to_come)
    if assessment.missing_matters:
        # The forecast takes those days for zeros, so its chance would contradict the status.
        status, assessment.chance = Status.AT_RISK, None
    return status
