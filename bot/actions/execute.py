"""Carries out an action that has been allowed. Only the gate and an approval call this."""

from dataclasses import dataclass

from sqlmodel import Session

from bot.actions import builder_tasks, workflow_edits
from bot.decisions.lifecycle import withdraw
from bot.lib import phrases
from bot.memory import focus
from bot.messages.outbox import Address
from bot.metrics.readings import reruns
from bot.policy import holds
from bot.policy.proposals import offering
from bot.runs import launches
from bot.spec.actions import (
    TARGET,
    Action,
    CountReruns,
    EditPlan,
    ExpectSchedules,
    Fix,
    LiftHold,
    OpenFocus,
    SetDirection,
    SetScheduleZone,
    SetSoul,
    SetTarget,
    StartRun,
)
from bot.spec.plan import Plan, schedule_prints
from bot.spec.plan_diff import differences
from bot.spec.plan_edits import expecting, in_zone
from bot.spec.source_steps import is_source
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import Conflict, Refusal
from storage.queries import insert
from storage.tables import Author, Authority, BuilderTaskKind, Decision, LogEntry, Workflow

ON_BEHALF = {Author.BUILDER: "At the Builder’s request, I", Author.WORKFLOW: "At the workflow’s request, I"}


@dataclass(frozen=True)
class Authorization:
    authority: Authority
    person: str | None
    why: str | None = None
    decision: Decision | None = None
    conversation_id: int | None = None
    address: Address | None = None
    # Whose idea it was.
    author: Author = Author.PULSE


def carry_out(tx: Session, workflow: Workflow, action: Action, authorization: Authorization) -> str:
    """Carries the action out, and says what was done."""
    spec, person = spec_of(workflow), authorization.person
    match action:
        case StartRun():
            return _start(tx, workflow, action, authorization)
        case EditPlan():
            return _edit(tx, workflow, action, authorization)
        case SetScheduleZone() if person:
            edit = EditPlan(before=Plan.of(spec), after=in_zone(spec, action.routes, action.zone))
            return _edit(tx, workflow, edit, authorization)
        case ExpectSchedules() if person:
            edit = EditPlan(before=Plan.of(spec), after=expecting(spec, action.schedules))
            return _edit(tx, workflow, edit, authorization)
        case SetTarget() if person and spec.primary:
            # The card showed a target, so whatever else was edited while it waited stays.
            aimed = spec.metrics[spec.primary].model_copy(update=action.metric.model_dump(include=TARGET))
            workflow_edits.set_metrics(tx, workflow, spec.metrics | {spec.primary: aimed}, person)
            return "The target is updated."
        case SetDirection() if person:
            return workflow_edits.set_direction(tx, workflow, action.name, action.direction, person)
        case SetSoul() if person:
            workflow_edits.update(tx, workflow, spec, action.soul, person)
            return "The goal is updated."
        case OpenFocus():
            focus.open_area(tx, workflow, action, person)
            return "It is now a focus area."
        case LiftHold() if person:
            holds.lift(tx, workflow, person)
            return "The hold is lifted."
        case CountReruns() if person:
            return reruns.apply(tx, workflow, action)
        case Fix():
            return _fix(tx, workflow, action, authorization)
    raise Refusal("Only the owner can do that.")


def _start(tx: Session, workflow: Workflow, action: StartRun, authorization: Authorization) -> str:
    holds.require_free(workflow)
    launches.require_not_under_way(tx, workflow, action.name)
    must_wait = not is_source(action.name) and launches.is_busy(tx, workflow)
    launch = launches.queue(tx, workflow, action.name, authorization.authority)
    launch.unreviewed = action.unreviewed
    launch.person, launch.conversation_id = authorization.person, authorization.conversation_id
    launch.decision_id = authorization.decision.id if authorization.decision else None
    launch.address = authorization.address.stored if authorization.address else None
    # Or a later click would run it a second time.
    for decision in offering(tx, workflow, StartRun(name=action.name)):
        withdraw(tx, workflow, decision, "It has been started since.")
    # An approval has its own entry, which shows how the run went.
    if not authorization.decision:
        what = f"{'Queued' if must_wait else 'Started'} a run of {action.name}"
        launch.log_entry_id = insert(tx, _log(tx, workflow, what, authorization)).id
    if must_wait:
        return f"Queued a run of {action.name}, to start once the run before it has ended."
    return f"Started a run of {action.name}."


def _fix(tx: Session, workflow: Workflow, action: Fix, authorization: Authorization) -> str:
    if authorization.person not in (workflow.owner, workflow.on_duty) and workflow.paused_at:
        raise Conflict(f"{workflow.name} is paused, so only its owner can send the Builder a fix.")
    if authorization.decision and builder_tasks.offer_again(tx, workflow, authorization.decision.id):
        return "The Builder has the fix again."
    task = builder_tasks.send(
        tx,
        workflow,
        BuilderTaskKind.FIX,
        action.request,
        authority=authorization.authority,
        conversation_id=authorization.conversation_id,
        address=authorization.address,
    )
    if authorization.decision:
        task.decision_id = authorization.decision.id
    else:
        what = f"Sent the Builder a fix: {phrases.one_line(action.request, 300).rstrip('.')}"
        task.log_entry_id = insert(tx, _log(tx, workflow, what, authorization)).id
    return "The Builder has the fix."


def _edit(tx: Session, workflow: Workflow, action: EditPlan, authorization: Authorization) -> str:
    before = spec_of(workflow)
    after = action.after.within(before)
    author = authorization.person or authorization.author
    workflow_edits.revise(tx, workflow, after, author, authorization.why)
    if authorization.authority is not Authority.AUTONOMY:
        approved = schedule_prints(after) - schedule_prints(before)
        workflow.sanctioned = sorted({*workflow.sanctioned, *approved})
    what = ". ".join(differences(action.before, action.after, made=True)) or "Changed the plan"
    _log(tx, workflow, what, authorization).revision = workflow.plan_revision
    return f"{what}."


def _log(tx: Session, workflow: Workflow, what: str, authorization: Authorization) -> LogEntry:
    by_pulse = authorization.person is None
    # An approval has its own entry already, and that is the one that is judged.
    entry = log.record(
        tx, workflow, what, person=authorization.person, why=authorization.why, judged=by_pulse
    )
    entry.by_pulse = by_pulse
    if by_pulse:
        because = f" ({phrases.one_line(authorization.why).rstrip('.')})" if authorization.why else ""
        who = ON_BEHALF.get(authorization.author, "I")
        log.tell_daily(tx, workflow, f"{who} {what[0].lower()}{phrases.one_line(what[1:], 300)}{because}.")
    return entry
