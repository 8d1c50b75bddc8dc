"""What a rule recommends when no model is there to judge."""

from collections.abc import Collection

from sqlmodel import Session

from bot.alarms.sentences import UNMEASURED
from bot.decisions import cards
from bot.decisions.lifecycle import withdraw
from bot.decisions.models import recommendation_of
from bot.policy.permissions import needs_of, unmet
from bot.policy.proposals import Proposal, propose
from bot.spec import Effect, WorkflowSpec
from bot.spec.actions import StartRun
from bot.wakeups.model_availability import is_thinking
from bot.workflows.queries import spec_of
from storage.tables import AlarmKind, Author, Workflow

Alarms = Collection[tuple[AlarmKind, str]]

MEASURES_IT = "This step measures {}, which has no fresh reading."


def recommend_measuring(tx: Session, workflow: Workflow, new: Alarms, ringing: Alarms) -> None:
    if workflow.open_decisions:
        _withdraw_mended(tx, workflow, ringing)
    for kind, metric in new:
        step = _step_measuring(spec_of(workflow), metric) if kind in UNMEASURED else None
        if step and not workflow.held_at and not is_thinking(tx, workflow):
            action, why = StartRun(name=step), MEASURES_IT.format(metric)
            missing = unmet(workflow, needs_of(tx, workflow, action))
            propose(tx, workflow, Proposal(action, missing, Author.RULE, why, "measuring the goal"))


def _step_measuring(spec: WorkflowSpec, metric: str) -> str | None:
    """Of several, the one with the mildest effect."""
    measuring = [name for name, step in spec.steps.items() if metric in step.measures and step.startable]
    # A route of the same name would be started in the step's place.
    startable = [name for name in measuring if name not in spec.routes]
    return min(startable, key=lambda name: list(Effect).index(spec.steps[name].effect), default=None)


def _withdraw_mended(tx: Session, workflow: Workflow, ringing: Alarms) -> None:
    unmeasured = {metric for kind, metric in ringing if kind in UNMEASURED}
    mended = {MEASURES_IT.format(name) for name in spec_of(workflow).metrics if name not in unmeasured}
    for decision in cards.open_decisions(tx, workflow):
        recommended = recommendation_of(decision)
        if decision.asker is Author.RULE and recommended and recommended.why in mended:
            withdraw(tx, workflow, decision, "The reading is no longer overdue.")
