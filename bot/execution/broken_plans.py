"""What follows from a break in the reference map: the run stops, and the Builder is asked to mend it."""

from contextlib import suppress

from sqlmodel import Session

from bot.actions.builder_tasks import has_builder
from bot.actions.gate import Actor, attempt
from bot.decisions import cards
from bot.decisions.lifecycle import withdraw
from bot.decisions.models import options_of
from bot.lib import phrases
from bot.memory import learnings
from bot.policy.holds import require_free
from bot.runs import plan_review, references
from bot.spec.actions import Fix
from bot.spec.bodies import fingerprint_of
from bot.workflows.queries import spec_of
from pulse.errors import Conflict
from storage.tables import Author, Launch, Workflow

WHY = "No run can get past them."


def look_over(tx: Session, workflow_id: int) -> None:
    """Reviews the plan, after any change to it."""
    workflow = tx.get_one(Workflow, workflow_id)
    workflow.plan_review_at = None
    if workflow.archived_at:
        return
    _withdraw_if_mended(tx, workflow)
    learnings.report_locks(tx, workflow)
    plan_review.begin(tx, workflow)


def stopping(tx: Session, workflow: Workflow, launch: Launch) -> str | None:
    """Why this run cannot begin, if it cannot."""
    if not plan_review.applies_to(workflow, launch):
        return None
    if not (found := references.breaks(spec_of(workflow), launch.name, workflow.folder)):
        _withdraw_if_mended(tx, workflow)
        return None
    _send_to_builder(tx, workflow, launch.name)
    return " ".join(found)


def refusing(tx: Session, workflow: Workflow, route: str) -> str | None:
    """Why a route with an unknown step is not even queued: nobody can tell what it needs at the gate."""
    spec = spec_of(workflow)
    if all(step in spec.steps for step in spec.routes.get(route, ())):
        return None
    require_free(workflow)
    _send_to_builder(tx, workflow, route)
    return " ".join(references.breaks(spec, route, workflow.folder))


def _send_to_builder(tx: Session, workflow: Workflow, route: str) -> None:
    """Asks for a fix once for each set of breaks, however many runs they stop."""
    found = references.all_breaks(spec_of(workflow), workflow.folder)
    request = phrases.trimmed("\n".join(["Mend these broken references in the workflow:", *found]), 1_500)
    if workflow.breaks_sent == fingerprint_of(request):
        return
    _withdraw(tx, workflow, "The plan’s breaks have changed since.")
    workflow.breaks_sent = fingerprint_of(request)
    fix = Fix(request=request, to_builder=has_builder(tx, workflow))
    # The Builder may still have this very fix from before.
    with suppress(Conflict):
        attempt(tx, workflow, fix, Actor(author=Author.RULE, blocks=f"the runs of {route}"), WHY)


def _withdraw_if_mended(tx: Session, workflow: Workflow) -> None:
    if workflow.breaks_sent and not references.all_breaks(spec_of(workflow), workflow.folder):
        workflow.breaks_sent = None
        _withdraw(tx, workflow, "The plan is whole again.")


def _withdraw(tx: Session, workflow: Workflow, reason: str) -> None:
    for decision in cards.open_decisions(tx, workflow):
        if decision.asker is Author.RULE and isinstance(options_of(decision)[0].action, Fix):
            withdraw(tx, workflow, decision, reason)
