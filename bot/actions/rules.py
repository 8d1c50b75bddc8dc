"""What a rule recommends when no model is there to judge."""

from collections.abc import Collection

from sqlmodel import Session

from bot.actions.models import StartRun
from bot.actions.needs import needs_of
from bot.actions.proposing import Proposal, propose
from bot.agent.presence import is_thinking
from bot.decisions import cards
from bot.decisions.following import withdraw
from bot.decisions.models import recommendation_of
from bot.goals.lookup import spec_of
from storage.tables import AlarmKind, Author, Workflow

Alarms = Collection[tuple[AlarmKind, str]]

UNMEASURED = (AlarmKind.STALE, AlarmKind.NOT_MEASURED)
MEASURES_IT = "This step measures {}, which has no fresh reading."


def recommend_measuring(tx: Session, workflow: Workflow, new: Alarms, ringing: Alarms) -> None:
    spec = spec_of(workflow)
    mended = {
        MEASURES_IT.format(name)
        for name in spec.metrics
        if not any((kind, name) in ringing for kind in UNMEASURED)
    }
    for decision in cards.open_decisions(tx, workflow) if workflow.open_decisions else ():
        recommended = recommendation_of(decision)
        if decision.asker is Author.RULE and recommended and recommended.why in mended:
            withdraw(tx, workflow, decision, "It is no longer overdue.")
    for kind, metric in new:
        measuring = [name for name, step in spec.steps.items() if metric in step.measures and step.command]
        # A route of the same name would be started in the step's place.
        step = next((name for name in measuring if name not in spec.routes), None)
        if step and kind in UNMEASURED and not workflow.held_at and not is_thinking(tx, workflow):
            action, why = StartRun(name=step), MEASURES_IT.format(metric)
            propose(
                tx,
                workflow,
                Proposal(action, needs_of(tx, workflow, action), Author.RULE, why, "measuring the goal"),
            )
