"""Undo, for a change to the plan. It is one more change, and passes the gate as any other does."""

from sqlmodel import Session, select

from bot.actions.gate import Actor, attempt
from bot.messages import outbox, people
from bot.messages.views import Cards
from bot.spec.actions import EditPlan
from bot.spec.plan import Plan, rebased
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import Conflict, NotFound
from storage.queries import first
from storage.tables import Decision, LogEntry, Revision, Workflow


def undo(tx: Session, workflow: Workflow, entry_id: int, actor: Actor) -> Decision | str:
    entry = tx.get(LogEntry, entry_id)
    if entry is None or entry.workflow_id != workflow.id:
        raise NotFound("That entry is no longer in the log.")
    revisions = select(Revision).where(Revision.workflow_id == workflow.id)
    revision = first(tx, revisions.where(Revision.number == entry.revision))
    if revision is None:
        raise Conflict("That has already been undone.")
    made = Plan.model_validate_json(revision.plan_after)
    earlier = Plan.model_validate_json(revision.plan_before)
    present = Plan.of(spec_of(workflow))
    action = EditPlan(before=present, after=rebased(made, earlier, present))
    result = attempt(tx, workflow, action, actor, "To undo an earlier change.")
    if isinstance(result, str):
        entry.revision = entry.evaluate_at = None
        if actor.person and actor.person != workflow.owner:
            name = people.person(tx, actor.person).name or "A collaborator"
            log.tell_daily(tx, workflow, f"{name} undid a change to the plan. {result}")
    elif actor.person:
        lead = "Undoing that needs approval first."
        outbox.tell(tx, actor.person, Cards(goal=workflow.id, decisions=[result.id], lead=lead))
    return result
