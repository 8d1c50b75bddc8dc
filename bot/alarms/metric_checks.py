"""Checks that a goal's metrics are measured, as usual, and within their `keep` targets."""

from sqlalchemy import bindparam
from sqlmodel import Session, col, func, select

from bot.alarms.source_checks import survey_source
from bot.alarms.survey import Facts, Key, Survey
from bot.lib import clock
from bot.metrics.anomaly_answers import overtakes
from bot.metrics.anomaly_text import Stretch
from bot.metrics.readings import bad_readings, doubts, time_series
from bot.metrics.readings.latest import BriefReading, Latest
from bot.metrics.status.freshness import schedules_measuring
from bot.metrics.status.sides import beyond, whole_days
from bot.spec import Kind, MetricSpec
from bot.spec.source_steps import PREFIX
from storage.queries import rows
from storage.tables import AlarmKind, ReadingState, Run, RunStatus, Workflow

_GREEN_RUNS = select(func.count()).where(
    col(Run.workflow_id) == bindparam("workflow"),
    col(Run.started_at) > bindparam("since"),
    col(Run.status) == RunStatus.SUCCEEDED,
    ~col(Run.route).startswith(PREFIX),
)


def survey_metrics(survey: Survey) -> None:
    for anomaly in survey.anomalies:
        survey.found[AlarmKind.UNUSUAL, anomaly.metric] = Facts(anomaly=Stretch.model_validate(anomaly))
    for name, metric in survey.spec.metrics.items():
        if latest := survey.metrics.get(name):
            survey.passed(latest.next_to_count)
            if latest.suspect:
                _doubt(survey, name, latest.suspect, latest.counted)
            if _must_be_fresh(survey, name):
                _freshness(survey, name, latest)
            if metric.source:
                survey_source(survey, name, latest)
            if metric.keep and latest.counted:
                _breach(survey, name, metric, latest.counted)
    if not survey.is_silenced:
        _lapses(survey)


def alarm_for(group: bad_readings.Group) -> Key:
    """The alarm that speaks of such lapses."""
    name, state = group
    return AlarmKind.NOT_MEASURED if state is ReadingState.UNAVAILABLE else AlarmKind.BREACH, name


def take_lapses(tx: Session, workflow: Workflow, group: bad_readings.Group) -> Facts | None:
    """What there is to say of a group of lapses, which then counts as told."""
    last = bad_readings.take(tx, workflow, group)
    return last and Facts(since=last.at, count=last.how_many, value=last.value, detail=last.unavailable)


def _lapses(survey: Survey) -> None:
    """Bad readings that no alarm shows raise a past one if they came in a row, or wait for a daily line."""
    for group, in_a_row in survey.untold_lapses.items():
        kind, name = key = alarm_for(group)
        if key in survey.found:
            bad_readings.clear(survey.tx, survey.workflow, group)
        elif not (in_a_row and (kind is AlarmKind.BREACH or _must_be_fresh(survey, name))):
            survey.tolerated_lapses += 1
        elif facts := take_lapses(survey.tx, survey.workflow, group):
            survey.past[key] = facts


def _doubt(survey: Survey, name: str, suspect: BriefReading, counted: BriefReading | None) -> None:
    if any(each.metric == name and overtakes(each, suspect.day) for each in survey.anomalies):
        return
    before = _value(survey, name, counted) if counted and counted.at <= suspect.at else None
    doubted = doubts.count_doubted(survey.tx, survey.workflow, name)
    survey.found[AlarmKind.UNUSUAL, name] = Facts(doubted=suspect.value, value=before, count=doubted)


def _must_be_fresh(survey: Survey, name: str) -> bool:
    metric = survey.spec.metrics.get(name)
    return name == survey.spec.primary or bool(metric and (metric.fresh_for or metric.source))


def _freshness(survey: Survey, name: str, latest: Latest) -> None:
    workflow = survey.workflow
    allowed, schedules = survey.fresh_for(name), schedules_measuring(survey.spec, name)
    heard = latest.heard(workflow)
    # Imported history from before the goal was set says nothing of whether it is being measured now.
    if heard and heard.import_id and heard.fresh_from(workflow) < workflow.goal_set_at:
        heard = None
    if heard and heard.unavailable:
        facts = Facts(since=heard.fresh_from(workflow), detail=heard.unavailable)
        survey.found[AlarmKind.NOT_MEASURED, name] = facts
        return
    keys = (AlarmKind.NOT_MEASURED, name), (AlarmKind.STALE, name)
    # A supporting metric may be much newer than its goal.
    new = name != survey.spec.primary and keys[0] not in survey.open
    set_at = clock.latest(workflow.goal_set_at, workflow.metrics_changed_at if new else None)
    since = heard.fresh_from(workflow) if heard else set_at
    if not survey.silent_for(allowed, since, *keys, schedules=schedules):
        return
    facts = Facts(since=since if heard else workflow.goal_set_at, allowed=allowed)
    if any(survey.lost_run(each, since) for each in schedules):
        facts.down = True
    if heard:
        [(facts.count,)] = rows(survey.tx, _GREEN_RUNS, workflow=workflow.id, since=since)
        facts.value, facts.doubted = _value(survey, name, heard), latest.doubted
    survey.found[AlarmKind.STALE if heard else AlarmKind.NOT_MEASURED, name] = facts


def _value(survey: Survey, name: str, reading: BriefReading) -> float | None:
    """The metric's value as of a reading. A labelled one is only a part, so it is the day's figure."""
    if not reading.labels:
        return reading.value
    return time_series.on_day(survey.tx, survey.workflow, name, survey.spec.metrics[name].kind, reading.day)


def _breach(survey: Survey, name: str, metric: MetricSpec, last: BriefReading) -> None:
    tx, workflow = survey.tx, survey.workflow
    newest = time_series.newest(tx, workflow, name, limit=2)
    values = [reading.value or 0 for reading in reversed(newest)]
    if metric.kind is Kind.COUNT:
        series = time_series.daily(tx, workflow, name, metric.kind, newest[-1].day - 2 * clock.WEEK)
        values = [value for _, value in whole_days(series, metric, clock.today(workflow.timezone))[-2:]]
    elif any(reading.labels for reading in newest):
        since = last.day - max(2 * clock.WEEK, 2 * survey.fresh_for(name))
        values = [value for _, value in time_series.daily(tx, workflow, name, metric.kind, since)[-2:]]
    outside = [value for value in values if beyond(metric, value)]
    # Two in a row open it and two in a row end it, so that a number on the line does not flap.
    fresh = last.fresh_from(workflow) + survey.fresh_for(name) > clock.now()
    if (len(outside) == 2 and fresh) or (outside and (AlarmKind.BREACH, name) in survey.open):
        survey.found[AlarmKind.BREACH, name] = Facts(since=last.at, value=outside[-1])
