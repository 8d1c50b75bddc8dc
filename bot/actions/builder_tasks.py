"""Sending the Builder a question or a fix. It goes to a command that Pulse starts, or else to the inbox."""

import secrets
from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.messages import outbox
from bot.messages.outbox import Address
from bot.runs import launches
from bot.workflows.budget import past_budget
from bot.workflows.queries import spec_of
from pulse.errors import Conflict, NotAllowed, Refusal
from storage.queries import count, first, insert
from storage.signals import signal
from storage.tables import Authority, Errand, ErrandKind, ErrandState, Token, Workflow

# The Builder's reply wakes the agent, which could otherwise ask again for ever.
UNASKED_A_DAY = 5
CHASED_AFTER = clock.DAY
# No route can have this name.
LAUNCH_NAME = "the Builder"
NO_BUILDER = "No Builder is connected to this workflow."
UNANSWERED = (ErrandState.WAITING, ErrandState.TAKEN)


def has_builder(tx: Session, workflow: Workflow) -> bool:
    """One that reads the inbox is known by its token."""
    lasting = select(Token.id).where(Token.workflow_id == workflow.id, col(Token.run).is_(None))
    return bool(spec_of(workflow).builder or first(tx, lasting.where(col(Token.builder))))


def unasked_today(tx: Session, workflow: Workflow, kind: ErrandKind) -> int:
    recent = select(Errand.id).where(Errand.workflow_id == workflow.id, Errand.at > clock.now() - clock.DAY)
    return count(tx, recent.where(Errand.kind == kind, col(Errand.decision_id).is_(None)))


def unanswered(tx: Session, workflow: Workflow) -> Sequence[Errand]:
    query = select(Errand).where(Errand.workflow_id == workflow.id, col(Errand.state).in_(UNANSWERED))
    return tx.exec(query.order_by(col(Errand.id))).all()


def send(
    tx: Session,
    workflow: Workflow,
    kind: ErrandKind,
    text: str,
    *,
    authority: Authority = Authority.AUTONOMY,
    conversation_id: int | None = None,
    address: Address | None = None,
) -> Errand:
    """A fix comes here only through the gate."""
    if not has_builder(tx, workflow):
        raise Refusal(NO_BUILDER)
    if any((each.kind, each.text) == (kind, text) for each in unanswered(tx, workflow)):
        raise Conflict("The Builder has that already, and has not answered yet.")
    errand = Errand(
        workflow_id=workflow.id,
        key=secrets.token_hex(8),
        kind=kind,
        text=text,
        at=clock.now(),
        in_inbox=spec_of(workflow).builder is None,
        conversation_id=conversation_id,
        address=address.stored if address else None,
    )
    insert(tx, errand)
    if errand.in_inbox:
        _put_in_inbox(tx, errand)
    else:
        # In the queue of runs, so that no script is edited while it runs.
        launch = launches.draft(workflow, LAUNCH_NAME, authority)
        launch.errand_id, launch.conversation_id = errand.id, conversation_id
        launches.enqueue(tx, launch)
    return errand


def offer_again(tx: Session, workflow: Workflow, decision_id: int) -> bool:
    """A retried fix keeps its id in the inbox, so that a late reply to the first try settles both."""
    earlier = select(Errand).where(Errand.decision_id == decision_id, col(Errand.in_inbox))
    errand = first(tx, earlier.where(Errand.state == ErrandState.UNKNOWN))
    if errand is None or spec_of(workflow).builder:
        return False
    _put_in_inbox(tx, errand)
    return True


def _put_in_inbox(tx: Session, errand: Errand) -> None:
    errand.state, errand.reply = ErrandState.WAITING, None
    errand.chase_at = clock.now() + CHASED_AFTER
    signal(tx, outbox.topic("errands", errand.workflow_id))


def ask(
    tx: Session, workflow: Workflow, question: str, conversation_id: int, address: Address | None
) -> None:
    if workflow.paused_at:
        raise NotAllowed("The Builder is asked nothing while the goal is paused.")
    if past_budget(tx, workflow) and spec_of(workflow).builder:
        raise NotAllowed("The month’s budget is used up, and starting the Builder would add to it.")
    if unasked_today(tx, workflow, ErrandKind.QUESTION) >= UNASKED_A_DAY:
        raise Refusal(f"The Builder has had {UNASKED_A_DAY} questions in the last day, which is its limit.")
    send(tx, workflow, ErrandKind.QUESTION, question, conversation_id=conversation_id, address=address)
