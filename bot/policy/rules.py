"""What a rule recommends when no model is there to judge."""

from collections.abc import Collection

from sqlmodel import Session

from bot.alarms.kinds import UNMEASURED
from bot.decisions import cards
from bot.decisions.lifecycle import withdraw
from bot.policy.permissions import needs_of, unmet
from bot.policy.proposals import Proposal, propose
from bot.spec import Effect, WorkflowSpec
from bot.spec.actions import StartRun
from bot.wakeups.model_availability import is_thinking
from bot.workflows.queries import spec_of
from storage.tables import AlarmKind, Author, Workflow

Alarms = Collection[tuple[AlarmKind, str]]


def recommend_measuring(tx: Session, workflow: Workflow, new: Alarms, ringing: Alarms) -> None:
    if workflow.open_decisions:
        _withdraw_mended(tx, workflow, ringing)
    for kind, metric in new:
        step = _step_measuring(spec_of(workflow), metric) if kind in UNMEASURED else None
        if step and not workflow.held_at and not is_thinking(tx, workflow):
            action, why = StartRun(name=step), f"This step measures {metric}, which has no fresh reading."
            missing = unmet(workflow, needs_of(tx, workflow, action))
            proposal = Proposal(
                action, missing, Author.RULE, why, "measuring the goal", overdue_metric=metric
            )
            propose(tx, workflow, proposal)


def _step_measuring(spec: WorkflowSpec, metric: str) -> str | None:
    """Of several, the one with the mildest effect."""
    measuring = [name for name, step in spec.steps.items() if metric in step.measures and step.startable]
    # A route of the same name would be started in the step's place.
    startable = [name for name in measuring if name not in spec.routes]
    return min(startable, key=lambda name: list(Effect).index(spec.steps[name].effect), default=None)


def _withdraw_mended(tx: Session, workflow: Workflow, ringing: Alarms) -> None:
    unmeasured = {metric for kind, metric in ringing if kind in UNMEASURED}
    for decision in cards.open_decisions(tx, workflow):
        if decision.overdue_metric and decision.overdue_metric not in unmeasured:
            withdraw(tx, workflow, decision, "The reading is no longer overdue.")
