"""Starts the action that an answer to one of Pulse's own cards approves, at most once."""

from sqlmodel import Session

from bot.actions.execute import Authorization, carry_out
from bot.decisions import cards, drafts
from bot.decisions.lifecycle import follow_up
from bot.decisions.models import (
    Answer,
    actions_of,
    answer_of,
    awaits_pulse,
    basis,
    chosen_action,
    is_requester,
    recommendation_of,
)
from bot.lib import clock
from bot.messages.outbox import Address
from bot.policy.permissions import Need, needs_of, unmet
from bot.policy.proposals import Proposal, propose
from bot.policy.rebase import renewed
from bot.policy.requesters import tell_owner
from bot.policy.schedule_zones import LEFT
from bot.spec.actions import Action, EditPlan, Fix, SetDirection, SetScheduleZone, SetTarget, StartRun
from bot.spec.plan import takes_a_draft
from bot.wakeups.agent_queue import goal_conversation
from bot.workflows.queries import spec_of
from pulse.errors import Refusal
from storage.tables import Author, Authority, Decision, DecisionState, Via, Workflow


def follow(tx: Session, decision_id: int) -> None:
    """Acts on a decision that is due, such as one answered from memory. A click is acted on at once."""
    decision = tx.get_one(Decision, decision_id)
    act_on(tx, tx.get_one(Workflow, decision.workflow_id), decision)
    follow_up(tx, decision_id)


def act_on(tx: Session, workflow: Workflow, decision: Decision) -> None:
    answer, action = answer_of(decision), chosen_action(decision)
    if not (answer and awaits_pulse(decision)):
        return
    decision.collected_at = clock.now()
    if action is None:
        cards.close(tx, workflow, decision, DecisionState.APPLIED, _nothing_done(workflow, decision))
        return
    try:
        with tx.begin_nested():
            _carry_out(tx, workflow, decision, action, answer)
    except Refusal as refusal:
        cards.close(tx, workflow, decision, DecisionState.FAILED, str(refusal))


def ask_again_if_void(tx: Session, workflow: Workflow, decision: Decision) -> str | None:
    """Replaces an approval that no longer covers what its card showed. Gives the reason, as a clause."""
    approved = chosen_action(decision)
    if not (approved and (because := _why_void(tx, workflow, decision, approved))):
        return None
    try:
        action = renewed(workflow, approved)
        if isinstance(action, StartRun) and (draft := drafts.present(tx, decision)):
            if not takes_a_draft(spec_of(workflow), action.name):
                raise Refusal(f"{action.name} no longer takes a draft.")
            action = action.model_copy(update={"draft": draft.text})
        again = Proposal(
            action,
            unmet(tx, workflow, needs_of(tx, workflow, action)),
            *_author_and_reason(decision),
            may_stand=False,
            at_once=True,
            requesters=decision.requesters or (),
            overdue_metric=decision.overdue_metric,
        )
        propose(tx, workflow, again)
        outcome = f"{because}, so I have asked again."
    except Refusal as refusal:
        outcome = f"{because}, so nothing was done. {refusal}"
    cards.close(tx, workflow, decision, DecisionState.FAILED, outcome)
    return because[0].lower() + because[1:]


def _why_void(tx: Session, workflow: Workflow, decision: Decision, action: Action) -> str | None:
    if not decision.basis:
        return None
    if decision.basis != basis(workflow, action):
        changed = "The plan" if isinstance(action, StartRun | EditPlan | Fix) else "The goal"
        return f"{changed} changed after I asked"
    if Need.BUDGET in needs_of(tx, workflow, action) and not decision.past_budget:
        return "The month’s budget ran out after I asked"
    return None


def _carry_out(tx: Session, workflow: Workflow, decision: Decision, action: Action, answer: Answer) -> None:
    if ask_again_if_void(tx, workflow, decision):
        return
    conversation_id = goal_conversation(tx, workflow).id if decision.asker is Author.PULSE else None
    # A requester's own click approves nothing: it starts only what the owner's settings allow.
    person = answer.by
    own = is_requester(workflow, decision, person)
    authority = Authority.AUTONOMY if own else Authority.APPROVAL
    address = None if conversation_id else _requesters_address(workflow, decision)
    author, why = _author_and_reason(decision)
    authorization = Authorization(authority, person, why, decision, conversation_id, address, author)
    done = carry_out(tx, workflow, action, authorization)
    # In neither case has anybody else seen the request.
    if own or answer.standing:
        for user_id in [person] if own else decision.requesters or ():
            tell_owner(tx, workflow, action, user_id, done)
    # A run's end, or the Builder's reply, closes the card.
    if not isinstance(action, StartRun | Fix):
        cards.close(tx, workflow, decision, DecisionState.APPLIED, done)


def _requesters_address(workflow: Workflow, decision: Decision) -> Address | None:
    """Whoever typed `run` hears how it went, as they would have with no card in between."""
    user_id = next((each for each in decision.requesters or () if each != workflow.owner), None)
    return Address(Via.DM, user_id) if user_id else None


def _nothing_done(workflow: Workflow, decision: Decision) -> str:
    offered = actions_of(decision)
    if any(isinstance(action, SetTarget | SetDirection) for action in offered):
        return f"The target is unchanged. To change it, type /pulse edit {workflow.slug}"
    if any(isinstance(action, SetScheduleZone) for action in offered):
        return LEFT
    return "Nothing was done." if offered else "Noted."


def _author_and_reason(decision: Decision) -> tuple[Author, str | None]:
    recommended = recommendation_of(decision)
    return (recommended.author, recommended.why) if recommended else (decision.asker, None)
