"""What Pulse recommends: the agent's advice or answer on a question, and with no model, a rule's."""

from collections.abc import Collection

from sqlmodel import Session

from bot.alarms.kinds import UNMEASURED
from bot.decisions import cards
from bot.decisions.lifecycle import withdraw
from bot.decisions.models import (
    BY_PULSE,
    Answer,
    Recommendation,
    needs_people,
    options_of,
    quoted,
    recommendation_of,
)
from bot.lib import phrases
from bot.policy.permissions import BY_EFFECT, needs_of, unmet
from bot.policy.proposals import Proposal, propose
from bot.spec import Effect, WorkflowSpec
from bot.spec.actions import StartRun
from bot.wakeups.model_availability import is_thinking
from bot.workflows import log
from bot.workflows.budget import past_budget
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed, Refusal
from storage.tables import AlarmKind, Author, Decision, DecisionKind, DecisionState, Workflow

Alarms = Collection[tuple[AlarmKind, str]]


def why_not_answer(tx: Session, workflow: Workflow, decision: Decision, advice: Recommendation) -> str | None:
    if spec_of(workflow).autonomy.answer != "act":
        return "the owner has set answer to recommend"
    if decision.kind is DecisionKind.PREFERENCE or advice.option is None:
        return "a preference is never guessed"
    if workflow.held_at or workflow.paused_at or past_budget(tx, workflow):
        return "the workflow is on hold, paused or past its budget"
    if needs_people(decision):
        return "it names its approvers, or has a quorum, a draft or files"
    if decision.owner_only or unmet(
        tx, workflow, {BY_EFFECT[option.effect] for option in options_of(decision)}
    ):
        return "one of its options goes beyond your permissions"
    return None


def advise(
    tx: Session, workflow: Workflow, decision: Decision, advice: Recommendation, *, answer: bool
) -> None:
    if decision.asker not in (Author.WORKFLOW, Author.BUILDER):
        raise NotAllowed("That decision is Pulse’s own, so only a person can answer it.")
    labels = [option.label for option in options_of(decision)]
    if advice.option is not None and advice.option not in labels:
        raise Refusal(
            f"Give one option’s exact label: {phrases.listed([f'“{each}”' for each in labels], 'or')}."
        )
    decision.recommendation = _beside_the_askers(advice, recommendation_of(decision)).model_dump_json()
    if not answer:
        return cards.release(tx, workflow, decision)
    decision.answer = Answer(option=advice.option, by=BY_PULSE, reason=advice.why).model_dump_json()
    cards.close(tx, workflow, decision, DecisionState.ANSWERED, None)
    said = f"{quoted(decision)} → {advice.option}"
    log.record(tx, workflow, said, why=advice.why, decision=decision, judged=True).by_pulse = True
    return log.tell_daily(tx, workflow, f"I answered {said}. {phrases.one_line(advice.why or '')}")


def _beside_the_askers(advice: Recommendation, earlier: Recommendation | None) -> Recommendation:
    """Advice takes the place of the asker's own recommendation, which the owner still gets to read."""
    if earlier is None:
        return advice
    if earlier.author is Author.PULSE:
        return advice.model_copy(update={"askers": earlier.askers, "askers_why": earlier.askers_why})
    return advice.model_copy(update={"askers": earlier.option, "askers_why": earlier.why})


def recommend_measuring(tx: Session, workflow: Workflow, new: Alarms, ringing: Alarms) -> None:
    """With no model to judge, offers to run the step that measures an overdue metric."""
    if workflow.open_decisions:
        _withdraw_mended(tx, workflow, ringing)
    for kind, metric in new:
        step = _step_measuring(spec_of(workflow), metric) if kind in UNMEASURED else None
        if step and not workflow.held_at and not is_thinking(tx, workflow):
            action, why = StartRun(name=step), f"This step measures {metric}, which has no fresh reading."
            missing = unmet(tx, workflow, needs_of(tx, workflow, action))
            proposal = Proposal(
                action, missing, Author.RULE, why, "measuring the goal", overdue_metric=metric
            )
            propose(tx, workflow, proposal)


def _step_measuring(spec: WorkflowSpec, metric: str) -> str | None:
    """The step that measures the metric. Of several, the one with the mildest effect."""
    measuring = [name for name, step in spec.steps.items() if metric in step.measures and step.startable]
    # A route of the same name would be started in the step's place.
    startable = [name for name in measuring if name not in spec.routes]
    return min(startable, key=lambda name: list(Effect).index(spec.steps[name].effect), default=None)


def _withdraw_mended(tx: Session, workflow: Workflow, ringing: Alarms) -> None:
    unmeasured = {metric for kind, metric in ringing if kind in UNMEASURED}
    for decision in cards.open_decisions(tx, workflow):
        if decision.overdue_metric and decision.overdue_metric not in unmeasured:
            withdraw(tx, workflow, decision, "The reading is no longer overdue.")
