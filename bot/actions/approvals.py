"""An answer to one of Pulse's own cards starts the prepared action, at most once."""

from sqlmodel import Session

from bot import clock
from bot.actions.carrying import Warrant, carry_out
from bot.actions.describing import basis
from bot.actions.models import Action, EditPlan, SetTarget, StartRun
from bot.actions.needs import OWNERS_ALONE, needs_of
from bot.actions.proposing import Proposal, propose
from bot.agent.waking import goal_conversation
from bot.decisions import cards
from bot.decisions.following import follow_up
from bot.decisions.models import answer_of, awaits_pulse, chosen_action, options_of, recommendation_of
from bot.errors import Refusal
from bot.goals.lookup import spec_of
from bot.workflows.holds import require_free
from bot.workflows.plan import Plan, rebased
from storage.tables import Author, Authority, Decision, DecisionState, Workflow


def follow(tx: Session, decision_id: int) -> None:
    """An answer from memory, or a Retry, is acted on here; a click's is acted on at once."""
    decision = tx.get_one(Decision, decision_id)
    act_on(tx, tx.get_one(Workflow, decision.workflow_id), decision)
    follow_up(tx, decision_id)


def act_on(tx: Session, workflow: Workflow, decision: Decision) -> None:
    answer, action = answer_of(decision), chosen_action(decision)
    if not (answer and awaits_pulse(decision)):
        return None
    decision.collected_at = clock.now()
    if action is None:
        aimed = any(isinstance(each.action, SetTarget) for each in options_of(decision))
        unchanged = (
            f"The target is unchanged. To change it, type /pulse edit {workflow.slug}" if aimed else "Noted."
        )
        return cards.close(tx, workflow, decision, DecisionState.APPLIED, unchanged)
    try:
        with tx.begin_nested():
            if void := _why_void(tx, workflow, decision, action):
                return ask_again(tx, workflow, decision, void)
            if isinstance(action, StartRun):
                require_free(workflow)
            warrant = Warrant(
                Authority.APPROVAL, answer.by, None, decision, _conversation_behind(tx, workflow, decision)
            )
            done = carry_out(tx, workflow, action, warrant)
    except Refusal as refusal:
        return cards.close(tx, workflow, decision, DecisionState.FAILED, str(refusal))
    if isinstance(action, StartRun):
        return cards.moved(tx, workflow, decision)
    return cards.close(tx, workflow, decision, DecisionState.APPLIED, done)


def ask_again(tx: Session, workflow: Workflow, decision: Decision, because: str) -> None:
    action, recommended = chosen_action(decision), recommendation_of(decision)
    outcome = f"{because}, so nothing was done."
    try:
        if isinstance(action, EditPlan):
            present = Plan.of(spec_of(workflow))
            action = EditPlan(before=present, after=rebased(action.before, action.after, present))
        if isinstance(action, StartRun | EditPlan):
            why = recommended.why if recommended else None
            needs = needs_of(tx, workflow, action)
            propose(
                tx,
                workflow,
                Proposal(action, needs, decision.asker, why, "what was approved before", may_stand=False),
            )
            outcome = f"{because}, so I have asked again."
    except Refusal as refusal:
        outcome = f"{outcome} {refusal}"
    cards.close(tx, workflow, decision, DecisionState.FAILED, outcome)


def _why_void(tx: Session, workflow: Workflow, decision: Decision, action: Action) -> str | None:
    if decision.basis and decision.basis != basis(workflow, action):
        return "What this was about changed after I asked"
    # The budget can run out between a card and its answer.
    if needs_of(tx, workflow, action) & OWNERS_ALONE and not decision.owner_only:
        return "This has since become the owner’s to decide"
    return None


def _conversation_behind(tx: Session, workflow: Workflow, decision: Decision) -> int | None:
    return goal_conversation(tx, workflow).id if decision.asker is Author.PULSE else None
