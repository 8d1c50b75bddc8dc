"""Is the goal measured, and within what it must keep to?"""

from sqlmodel import select

from bot import clock
from bot.alarms.survey import Facts, Survey
from bot.goals.lookup import spec_of
from bot.readings import history
from bot.readings.suspicion import doubted
from bot.spec import Kind, MetricSpec
from bot.status.freshness import fresh_for, schedules_measuring
from bot.status.judging import beyond, whole_days
from storage.queries import count
from storage.tables import AlarmKind, ReadingState, Run, RunStatus


def survey_metrics(survey: Survey) -> None:
    spec = spec_of(survey.workflow)
    for name, metric in spec.metrics.items():
        survey.passed(history.next_to_count(survey.tx, survey.workflow, name))
        # A supporting metric raises an alarm only over what its owner asked of it.
        if name == spec.primary or metric.fresh_for:
            _freshness(survey, name)
        if metric.keep:
            _breach(survey, name, metric)


def _freshness(survey: Survey, name: str) -> None:
    workflow = survey.workflow
    allowed, schedules = fresh_for(workflow, name), schedules_measuring(spec_of(workflow), name)
    heard = history.last_heard(survey.tx, workflow, name)
    # Imported history from before the goal was set says nothing of whether it is being measured now.
    if heard and heard.import_id and history.fresh_from(workflow, heard) < workflow.goal_set_at:
        survey.passed(history.fresh_from(workflow, heard) + allowed)
        heard = None
    if heard is None:
        # A supporting metric may be much newer than its goal.
        new = name != spec_of(workflow).primary and (AlarmKind.NOT_MEASURED, name) not in survey.open
        if survey.silent_for(
            allowed,
            clock.latest(workflow.goal_set_at, workflow.metrics_changed_at if new else None),
            schedules,
        ):
            survey.found[AlarmKind.NOT_MEASURED, name] = Facts(since=workflow.goal_set_at, allowed=allowed)
        return
    since = history.fresh_from(workflow, heard)
    if heard.unavailable:
        if not survey.before_resuming(heard.received_at) or survey.silent_for(allowed, since):
            survey.found[AlarmKind.NOT_MEASURED, name] = Facts(since=since, detail=heard.unavailable)
        return
    # The status turns at this moment even when the alarm is put off.
    survey.passed(since + allowed)
    if survey.silent_for(allowed, since, schedules):
        green = select(Run.id).where(Run.workflow_id == workflow.id, Run.started_at > since)
        runs = count(survey.tx, green.where(Run.status == RunStatus.SUCCEEDED))
        suspect = next((reading.value for reading in doubted(survey.tx, workflow, name)), None)
        survey.found[AlarmKind.STALE, name] = Facts(
            since=since, allowed=allowed, value=heard.value, count=runs, doubted=suspect
        )


def _breach(survey: Survey, name: str, metric: MetricSpec) -> None:
    tx, workflow = survey.tx, survey.workflow
    newest = history.newest(tx, workflow, name, ReadingState.COUNTED, limit=2)
    if not newest or survey.before_resuming(newest[0].received_at):
        return
    values = [reading.value or 0 for reading in reversed(newest)]
    if metric.kind is Kind.COUNT:
        series = history.daily(tx, workflow, name, metric.kind, newest[-1].day - 2 * clock.WEEK)
        values = [value for _, value in whole_days(series, metric, clock.today(workflow.timezone))[-2:]]
    outside = [value for value in values if beyond(metric, value)]
    # Two in a row open it and two in a row end it, so that a number on the line does not flap.
    fresh = history.fresh_from(workflow, newest[0]) + fresh_for(workflow, name) > clock.now()
    if (len(outside) == 2 and fresh) or (outside and (AlarmKind.BREACH, name) in survey.open):
        survey.found[AlarmKind.BREACH, name] = Facts(since=newest[0].at, value=outside[-1])
