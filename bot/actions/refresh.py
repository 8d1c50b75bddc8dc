"""Brings workflows' status and alarms up to date, and works out when they could next change.

Alarms are cheap and urgent, so they are surveyed for many workflows at once. A status takes a forecast,
and has a deadline of its own, so that a backlog of statuses holds up no alarm.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import bindparam, update
from sqlalchemy.orm import load_only
from sqlalchemy.orm.attributes import set_committed_value
from sqlmodel import Session, col, select

from bot.actions.pauses import resume
from bot.alarms.load import surveys_of
from bot.alarms.metric_checks import survey_metrics
from bot.alarms.reconcile import settle
from bot.alarms.run_checks import survey_runs
from bot.alarms.survey import Survey, is_silenced
from bot.lib import clock
from bot.messages import outbox
from bot.metrics import anomaly_watch
from bot.metrics.readings import day_sums, partial_imports
from bot.metrics.status.assessment import Assessment, assessment_of
from bot.metrics.status.rules import holds_until, judge
from bot.policy.next_target import ask_whats_next
from bot.policy.recommendations import recommend_measuring
from bot.policy.schedule_zones import offer_zones
from bot.workflows.queries import spec_of
from storage.queries import for_each
from storage.signals import signal
from storage.tables import Workflow
from storage.tables.workflows import urgency_of

# Each batch is one write, which a click may have to wait for.
ALARMS_AT_ONCE = 120
STATUSES_AT_ONCE = 4
# When a goal is looked at again, while it holds only a part of a file.
AFTER_AN_IMPORT = timedelta(seconds=1)

_THESE = select(Workflow).where(col(Workflow.id).in_(bindparam("ids"))).order_by(col(Workflow.id))
# What a survey needs. The rest is read only if something asks for it.
_SURVEYED = (
    *("spec", "owner", "timezone", "created_at", "goal_set_at", "metrics_changed_at", "rescheduled_at"),
    *("paused_at", "paused_until", "paused_routes", "archived_at", "next_run_at"),
    *("status", "open_decisions", "open_alarms", "untold_failures", "alarms_due_at", "status_due_at"),
)
_THESE_IN_BRIEF = _THESE.options(load_only(*(getattr(Workflow, name) for name in _SURVEYED)))
_NOTE_SURVEY = update(Workflow).where(col(Workflow.id) == bindparam("workflow"))


def up_to_date(tx: Session, workflow: Workflow) -> Workflow:
    """Gives the workflow with its status and alarms up to date, without waiting for their queues."""
    _bring_up_to_date(tx, [workflow])
    return workflow


def watch(tx: Session, workflow: Workflow, *, settings_changed: bool = False) -> None:
    """Judges the status and surveys the alarms, whether or not they are due."""
    _end_pause(tx, workflow)
    _judge_status(tx, workflow, afresh=settings_changed)
    _survey_alarms(tx, [workflow], settings_changed=settings_changed)


def watch_those_due(tx: Session, workflow_ids: Sequence[int]) -> None:
    these = _THESE_IN_BRIEF if len(workflow_ids) > STATUSES_AT_ONCE else _THESE
    _bring_up_to_date(tx, tx.exec(these, params={"ids": workflow_ids}).all())


def _bring_up_to_date(tx: Session, workflows: Sequence[Workflow]) -> None:
    for workflow in workflows:
        _end_pause(tx, workflow)
    # What this transaction has changed so far may make something due.
    tx.flush()
    for workflow_id in partial_imports.workflow_ids(tx).intersection(each.id for each in workflows):
        workflow = tx.get_one(Workflow, workflow_id)
        workflow.status_due_at = workflow.alarms_due_at = clock.now() + AFTER_AN_IMPORT
    unjudged = [each for each in workflows if has_come(each.status_due_at)]
    if len(unjudged) > STATUSES_AT_ONCE:
        signal(tx, "status")
    else:
        for workflow in unjudged:
            _judge_status(tx, workflow)
    if due := [each for each in workflows if has_come(each.alarms_due_at)]:
        _survey_alarms(tx, due)


def has_come(deadline: datetime | None) -> bool:
    return deadline is not None and deadline <= clock.now()


def _end_pause(tx: Session, workflow: Workflow) -> None:
    if has_come(workflow.paused_until) and not workflow.archived_at:
        resume(tx, workflow, None)


def _survey_alarms(tx: Session, workflows: Sequence[Workflow], *, settings_changed: bool = False) -> None:
    # All is read before anything is changed, since each query would first store the changes so far.
    surveys = surveys_of(tx, workflows)
    for survey in surveys:
        survey.passed(survey.workflow.paused_until)
        if survey.open or not survey.is_silenced:
            survey_metrics(survey)
            survey_runs(survey)
        for key in survey.open.keys() - survey.found.keys() if settings_changed else ():
            survey.open[key].dropped = "the goal’s settings changed"
    untold = settle(tx, surveys)
    counts = {
        each.workflow.id: (0 if each.is_silenced else len(each.found), untold[each.workflow.id])
        for each in surveys
    }
    changed = [each.id for each in workflows if (each.open_alarms, each.untold_failures) != counts[each.id]]
    outbox.changed(tx, "goal", *changed)
    for survey in surveys:
        workflow, ringing = survey.workflow, survey.found.keys()
        if (survey.spec.steps or workflow.open_decisions) and not is_silenced(workflow):
            recommend_measuring(tx, workflow, ringing - survey.open.keys(), ringing)
        if (survey.shifts or survey.zone_cards) and not is_silenced(workflow):
            offer_zones(survey)
    tx.flush()
    for_each(tx, _NOTE_SURVEY, [_noted(survey, *counts[survey.workflow.id]) for survey in surveys])


def _noted(survey: Survey, open_alarms: int, untold: int) -> dict[str, object]:
    """The survey's results, for one bulk update. Saving each workflow would take a tenth of the time."""
    workflow = survey.workflow
    next_look = min([clock.tomorrow(workflow.timezone), *survey.deadlines])
    noted = {
        "open_alarms": open_alarms,
        "untold_failures": untold,
        "alarms_due_at": None if workflow.archived_at else next_look,
    }
    for name, value in noted.items():
        set_committed_value(workflow, name, value)
    set_committed_value(workflow, "urgency", urgency_of(workflow))
    return {"workflow": workflow.id, "urgency": workflow.urgency, **noted}


def _judge_status(tx: Session, workflow: Workflow, *, afresh: bool = False) -> None:
    day_sums.catch_up(tx, workflow)
    before, primary = assessment_of(workflow), spec_of(workflow).primary
    next_look = min(filter(None, [anomaly_watch.watch(tx, workflow), holds_until(tx, workflow, primary)]))
    assessment = judge(tx, workflow, primary, None if afresh else before) if primary else Assessment()
    workflow.status = assessment.status
    workflow.assessment = assessment.model_dump_json(exclude_defaults=True)
    workflow.status_due_at = None if workflow.archived_at else next_look
    if not is_silenced(workflow):
        ask_whats_next(tx, workflow, assessment)
    if _in_brief(before) != _in_brief(assessment):
        outbox.changed(tx, "goal", workflow.id)


def _in_brief(assessment: Assessment) -> tuple[object, ...]:
    return assessment.status, assessment.provisional, assessment.in_doubt
