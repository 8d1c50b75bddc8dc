"""Judges a metric's readings against its target, and gives its assessment."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from sqlmodel import Session

from bot import forecast
from bot.lib import clock
from bot.lib.numbers import tidy
from bot.metrics import anomaly_watch
from bot.metrics.jumps import rebased
from bot.metrics.readings import time_series
from bot.metrics.readings.latest import latest_of
from bot.metrics.readings.time_series import Series
from bot.metrics.status.assessment import Assessment, Gap, Jump
from bot.metrics.status.freshness import fresh_for
from bot.metrics.status.missing_days import missing_days
from bot.metrics.status.periods import last_total
from bot.metrics.status.sides import is_met_from_start, whole_days
from bot.metrics.status.verdicts import give_verdict
from bot.metrics.status.week_change import week_change
from bot.metrics.usual import FEW
from bot.spec import Kind, MetricSpec
from bot.spec.metrics import period_around
from bot.workflows.queries import spec_of
from bot.workflows.targets import start_of
from storage.tables import Anomaly, AnomalyAnswer, Status, Workflow

DAYS_DRAWN = 14
JUMP_TOLD_FOR = timedelta(days=14)
# As a share of the reading before it.
LARGE_STEP = 0.1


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
        # A labelled reading is only a part of its day.
        last = series[-1][1] if newest.labels else newest.value or 0
        assessment.value = _key_number(series, metric, assessment, today, last)
        assessment.on_the_date = _on_the_date(tx, workflow, name, metric, today)
        assessment.recent = [value for _, value in series[-DAYS_DRAWN:]]
        assessment.met_from_start = is_met_from_start(tx, workflow, assessment, series, metric)
        assessment.last_period = last_total(series, metric.per, today) if metric.per else None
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
        jumps = _jumps(anomalies, metric)
        levelled = rebased(series, metric.kind, [each.first_day for each in jumps])
        give_verdict(assessment, series, levelled, metric, today, _status_to_hold(before, assessment))
        assessment.week_change = week_change(tx, workflow, name, metric.kind, series)
        assessment.jump = _latest_jump(jumps, today) or _hidden_step(assessment, series, metric)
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


def _status_to_hold(before: Assessment | None, now: Assessment) -> Status | None:
    """A status of another metric or period, or one that no trend stood behind, has no claim to be kept."""
    if before is None or (before.metric, before.by) != (now.metric, now.by):
        return None
    trend_alone = not (before.provisional or before.rests_on or before.in_doubt or before.setback)
    return before.status if trend_alone else None


def _jumps(anomalies: Sequence[Anomaly], metric: MetricSpec) -> list[Anomaly]:
    """A few odd days of a small count are no new level until someone says so."""
    jumps = anomaly_watch.jumps(anomalies, metric.kind, metric.direction)
    return [each for each in jumps if each.answer or metric.kind is not Kind.COUNT or each.usual >= FEW]


def _latest_jump(jumps: Sequence[Anomaly], today: date) -> Jump | None:
    told = [each for each in jumps if not each.ended or today - each.first_day < JUMP_TOLD_FOR]
    last = max(told, key=lambda each: each.first_day, default=None)
    return Jump(day=last.first_day, before=last.usual, fell=last.value < last.usual) if last else None


def _hidden_step(assessment: Assessment, series: Series, metric: MetricSpec) -> Jump | None:
    """A level's last step, if it is large and neither its pace nor a change since last week shows it."""
    if metric.kind is not Kind.LEVEL or assessment.week_change is not None or len(series) < 2:
        return None
    (_, before), (day, value) = series[-2:]
    if abs(value - before) <= LARGE_STEP * abs(before) or (value - before) * (assessment.pace or 0) >= 0:
        return None
    return Jump(day=day, before=before, fell=value < before, restarts_pace=False)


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


def _on_the_date(tx: Session, workflow: Workflow, name: str, metric: MetricSpec, today: date) -> float | None:
    if metric.kind is Kind.COUNT or not (metric.by and metric.by < today):
        return None
    oldest = metric.by - fresh_for(workflow, name)
    series = time_series.daily(tx, workflow, name, metric.kind, oldest - clock.WEEK)
    until = [reading for reading in series if reading[0] <= metric.by]
    return forecast.figure(until, metric.kind, oldest) if until and until[-1][0] >= oldest else None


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
