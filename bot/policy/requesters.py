"""Keeps anyone but the owner from approving what they asked for."""

from sqlmodel import Session, col, select

from bot.decisions.approvers import who_can_answer
from bot.decisions.models import actions_of, answer_of, chosen_action, is_requester, options_of
from bot.lib import clock
from bot.messages import outbox
from bot.messages.views import Say
from bot.policy.permissions import Need, needs_of, unmet
from bot.spec.actions import Action, StartRun
from pulse.errors import PERSON, NotAllowed
from storage.tables import Author, Decision, Workflow

REFUSAL_HOLDS_FOR = clock.DAY
FOLLOWED_UP_WITHIN = clock.HOUR


def require_not_own(tx: Session, workflow: Workflow, decision: Decision, user_id: str, label: str) -> None:
    """Refuses a requester's own approval. They may decline, or start a run that needs no approval."""
    action = next((each.action for each in options_of(decision) if each.label == label), None)
    if not (action and is_requester(workflow, decision, user_id)):
        return
    if not isinstance(action, StartRun) or unmet(tx, workflow, needs_of(tx, workflow, action)):
        raise NotAllowed(
            f"You asked for this, so you cannot approve it; ask {PERSON}.",
            people=who_can_answer(workflow, decision)[:1],
        )


def behind_answers(tx: Session, workflow: Workflow) -> list[str]:
    """Those who asked the agent for something, and have just answered its question back."""
    own = select(Decision).where(Decision.workflow_id == workflow.id, Decision.asker == Author.PULSE)
    return [
        answer.by
        for decision in tx.exec(own.where(col(Decision.closed_at) > clock.now() - FOLLOWED_UP_WITHIN))
        if (answer := answer_of(decision)) and is_requester(workflow, decision, answer.by)
    ]


def refused_by_owner(tx: Session, workflow: Workflow, action: Action) -> bool:
    """Whether the owner has just said no to this, which no two collaborators may then overrule."""
    recent = Decision.workflow_id == workflow.id, col(Decision.closed_at) > clock.now() - REFUSAL_HOLDS_FOR
    for decision in tx.exec(select(Decision).where(*recent).order_by(col(Decision.closed_at).desc())):
        answer = answer_of(decision)
        if answer and answer.by in (workflow.owner, workflow.on_duty) and action in actions_of(decision):
            return chosen_action(decision) is None
    return False


def tell_owner(tx: Session, workflow: Workflow, action: Action, user_id: str, done: str) -> None:
    """Tells the owner at once when a collaborator starts an outward run that needed no approval."""
    is_outward_run = isinstance(action, StartRun) and Need.OUTWARD in needs_of(tx, workflow, action)
    if is_outward_run and user_id not in (workflow.owner, workflow.on_duty):
        news = f"{done} {PERSON} asked for it. Other people see it, which you allow without asking."
        outbox.tell(tx, workflow.on_duty, Say(text=news, people=[user_id], goal=workflow.id))
