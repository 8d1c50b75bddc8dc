"""Carries out an action that has been allowed. Only the gate and an approval call this."""

from dataclasses import dataclass

from sqlmodel import Session

from bot import focus, log, phrases
from bot.actions.models import Action, EditPlan, Fix, LiftHold, OpenFocus, SetSoul, SetTarget, StartRun
from bot.decisions.models import BY_PULSE
from bot.errors import Refusal
from bot.goals import editing
from bot.goals.lookup import spec_of
from bot.outbox import Address
from bot.workflows import holds, launches
from bot.workflows.plan import differences, schedule_prints
from storage.tables import Authority, Decision, Workflow

TARGET = {"target", "by", "start", "per", "keep"}


@dataclass(frozen=True)
class Warrant:
    authority: Authority
    person: str | None
    why: str | None = None
    decision: Decision | None = None
    conversation_id: int | None = None
    address: Address | None = None


def carry_out(tx: Session, workflow: Workflow, action: Action, warrant: Warrant) -> str:
    """Says what was done."""
    spec, person = spec_of(workflow), warrant.person
    match action:
        case StartRun(name=name):
            launch = launches.queue(tx, workflow, name, warrant.authority)
            launch.person, launch.conversation_id = person, warrant.conversation_id
            launch.decision_id = warrant.decision.id if warrant.decision else None
            launch.address = warrant.address.stored if warrant.address else None
            return _logged(tx, workflow, f"Started a run of {name}", warrant)
        case EditPlan():
            after = action.after.within(spec)
            editing.revise(tx, workflow, after, person or BY_PULSE, warrant.why)
            if warrant.authority is not Authority.AUTONOMY:
                workflow.sanctioned = sorted(
                    {*workflow.sanctioned, *schedule_prints(after) - schedule_prints(spec)}
                )
            what = "; ".join(differences(action.before, action.after))
            return _logged(tx, workflow, f"Changed the plan: {what}", warrant, undoes=workflow.plan_revision)
        case SetTarget() if person and spec.primary:
            # The card showed a target, so whatever else was edited while it waited stays.
            aimed = spec.metrics[spec.primary].model_copy(update=action.metric.model_dump(include=TARGET))
            editing.set_metrics(tx, workflow, spec.metrics | {spec.primary: aimed}, person)
            return "The target is updated."
        case SetSoul() if person:
            editing.update(tx, workflow, spec, action.soul, person)
            return "The goal is updated."
        case OpenFocus():
            focus.open_area(tx, workflow, action, person)
            return "It is now a focus area."
        case LiftHold() if person:
            holds.lift(tx, workflow, person)
            return "The hold is lifted."
        case Fix():
            raise Refusal("No Builder is connected to make the fix.")
    raise Refusal("Only the owner can do that.")


def _logged(tx: Session, workflow: Workflow, what: str, warrant: Warrant, undoes: int | None = None) -> str:
    # An approval has its own entry already, and that is the one that is judged.
    entry = log.record(
        tx, workflow, what, person=warrant.person, why=warrant.why, judged=warrant.person is None
    )
    entry.revision, entry.by_pulse = undoes, warrant.person is None
    if warrant.person is None:
        because = f" ({phrases.one_line(warrant.why)})" if warrant.why else ""
        log.note(tx, workflow, f"I {what[0].lower()}{phrases.one_line(what[1:], 300)}{because}.")
    return f"{what}."
