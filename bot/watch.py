"""Brings a workflow's status and alarms up to date, and works out when they could next change."""

from sqlmodel import Session

from bot import clock, log, outbox, phrases
from bot.actions.rules import recommend_measuring
from bot.alarms import ledger
from bot.alarms.measuring import survey_metrics
from bot.alarms.running import survey_runs
from bot.alarms.survey import Survey
from bot.decisions.whats_next import ask_whats_next
from bot.goals.lookup import spec_of, unit_of
from bot.goals.pausing import resume
from bot.status.judging import judge
from bot.status.standing import Standing, standing_of
from storage.tables import Workflow


def up_to_date(tx: Session, workflow: Workflow) -> Workflow:
    if workflow.watch_at and workflow.watch_at <= clock.now():
        watch(tx, workflow)
    return workflow


def watch(tx: Session, workflow: Workflow, *, settings_changed: bool = False) -> None:
    survey = Survey(
        tx, workflow, {(each.kind, each.subject): each for each in ledger.open_alarms(tx, workflow)}
    )
    if survey.passed(workflow.paused_until):
        resume(tx, workflow, None)
    before, alarms_before = standing_of(workflow), workflow.open_alarms
    primary = spec_of(workflow).primary
    standing = judge(tx, workflow, primary, None if settings_changed else before) if primary else Standing()
    workflow.status, workflow.standing = standing.status, standing.model_dump_json(exclude_defaults=True)

    survey_metrics(survey)
    survey_runs(survey)
    if workflow.paused_at or workflow.archived_at:
        survey.found.clear()
    else:
        _note_doubt(tx, workflow, before, standing)
        ask_whats_next(tx, workflow, standing)
    for key, alarm in survey.open.items():
        if settings_changed and key not in survey.found:
            alarm.dropped = "the goal's settings changed"
    ledger.settle(survey)
    if not (workflow.paused_at or workflow.archived_at):
        recommend_measuring(tx, workflow, survey.found.keys() - survey.open.keys(), survey.found.keys())

    tomorrow = clock.start_of(clock.today(workflow.timezone) + clock.DAY, workflow.timezone)
    workflow.watch_at = None if workflow.archived_at else min([tomorrow, *survey.deadlines])
    if (_in_brief(before), alarms_before) != (_in_brief(standing), workflow.open_alarms):
        outbox.changed(tx, "goal", workflow.id)


def _in_brief(standing: Standing) -> tuple[object, ...]:
    return standing.status, standing.provisional, standing.doubted is None


def _note_doubt(tx: Session, workflow: Workflow, before: Standing, standing: Standing) -> None:
    if standing.metric and standing.doubted is not None and before.doubted is None:
        unit = unit_of(standing.metric, spec_of(workflow).metrics[standing.metric])
        fall = phrases.amount(standing.doubted, unit)
        log.note(tx, workflow, f"A reading of {fall} looked like a broken source, so it was set aside.")
