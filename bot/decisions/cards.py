"""Lists decisions, sends their cards, closes them, and works out their deadlines and counts."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, select

from bot.decisions import approvers, callbacks, limits
from bot.decisions.models import OWN, answer_of, awaits_pulse, has_enclosures, is_joint, is_pulses_to_apply
from bot.lib import clock
from bot.messages import outbox
from bot.messages.views import Cards, Decisions
from bot.workflows import uptime
from bot.workflows.queries import spec_of
from storage.queries import count, first
from storage.tables import Decision, DecisionState, Message, Via, Workflow

CHASED_AFTER = clock.HOUR
UNKNOWN_AFTER = clock.DAY
SHOWN_AFTER_CLOSING = clock.HOUR
RETRY_LISTED_FOR = clock.WEEK
SOON = 2 * clock.DAY


def open_decisions(tx: Session, workflow: Workflow) -> Sequence[Decision]:
    """The unanswered decisions: those that block work first, then the oldest."""
    query = select(Decision).where(Decision.workflow_id == workflow.id, Decision.state == DecisionState.OPEN)
    return tx.exec(query.order_by(col(Decision.blocking).desc(), col(Decision.id))).all()


def unapplied(tx: Session, workflow: Workflow) -> Sequence[Decision]:
    query = select(Decision).where(
        Decision.workflow_id == workflow.id, Decision.state == DecisionState.ANSWERED
    )
    return tx.exec(query.order_by(col(Decision.id))).all()


def send_card(tx: Session, workflow: Workflow, decision: Decision) -> None:
    """Sends the card of an urgent question, once, unless the goal is paused."""
    if decision.carded or decision.card_at or workflow.paused_at:
        return
    decision.escalate_at = _passed_on_at(workflow, decision)
    if not _is_urgent(decision):
        return
    unheeded = 0 if decision.asker in OWN else limits.unheeded_cards(tx, workflow)
    readers = approvers.yet_to_answer(workflow, decision)[: None if approvers.is_for_all(decision) else 1]
    if unheeded < limits.MOST_CARDS:
        decision.told = decision.carded = True
    for reader in readers:
        if unheeded >= limits.MOST_CARDS:
            _fold(tx, workflow, decision, reader, is_first=unheeded == limits.MOST_CARDS)
        else:
            outbox.tell(tx, reader, Cards(goal=workflow.id, decisions=[decision.id]))


def _is_urgent(decision: Decision) -> bool:
    """Whether it cannot wait for the daily message, which only the owner gets and which shows no draft."""
    expires_soon = (
        decision.asker not in OWN and decision.expires_at and decision.expires_at < clock.now() + SOON
    )
    in_time = decision.blocking or decision.at_once or decision.default_at or expires_soon
    return bool(in_time or approvers.is_for_all(decision) or has_enclosures(decision))


def _passed_on_at(workflow: Workflow, decision: Decision) -> datetime | None:
    """When the other approvers get it. Before an expiry, they have as long to answer as the first had."""
    if decision.owner_only and not is_joint(decision):
        return None
    now, after, times = clock.now(), spec_of(workflow).escalate_after, []
    if decision.blocking:
        times.append(now + after)
    if decision.expires_at and decision.asker not in OWN:
        times.append(max(now + (decision.expires_at - now) / 2, decision.expires_at - SOON))
    return min(times, default=None)


def send_again(tx: Session, workflow: Workflow) -> None:
    """Sends the open cards to whoever has come on duty. The other approvers have theirs."""
    for decision in open_decisions(tx, workflow):
        if workflow.on_duty not in approvers.yet_to_answer(workflow, decision):
            continue
        if decision.carded and approvers.is_for_all(decision):
            outbox.tell(tx, workflow.on_duty, Cards(goal=workflow.id, decisions=[decision.id]))
        else:
            decision.told = decision.carded = False
            send_card(tx, workflow, decision)


def _fold(tx: Session, workflow: Workflow, decision: Decision, reader: str, *, is_first: bool) -> None:
    """Shows a card in one list with those that follow it, once the owner has too many unanswered."""
    # A default needs a card that the owner has surely had.
    decision.default_at = None
    listing = Decisions(goal=workflow.id)
    if is_first:
        decision.carded = True
        outbox.tell(tx, reader, listing)
        return
    lane = outbox.Address(Via.DM, reader).lane
    sent = select(Message).where(Message.lane == lane, Message.view == listing.model_dump_json())
    if message := first(tx, sent.order_by(col(Message.id).desc())):
        outbox.redraw(message, news=True)
    else:
        outbox.tell(tx, reader, listing)


def release(tx: Session, workflow: Workflow, decision: Decision) -> None:
    """Sends a card that has been waiting for the agent's advice."""
    decision.card_at = None
    if decision.state is DecisionState.OPEN:
        send_card(tx, workflow, decision)


def default_due(decision: Decision) -> datetime | None:
    """When its default is taken. That time does not run until its card has arrived."""
    return decision.default_at if decision.delivered_at else None


def send_held_cards(tx: Session, workflow: Workflow) -> None:
    for decision in open_decisions(tx, workflow):
        send_card(tx, workflow, decision)


def close(
    tx: Session, workflow: Workflow, decision: Decision, state: DecisionState, outcome: str | None
) -> None:
    was_open = decision.state is DecisionState.OPEN
    decision.state, decision.outcome, decision.provisional = state, outcome, False
    if was_open:
        _tell_requesters(tx, workflow, decision)
    decision.closed_at = decision.closed_at or clock.now()
    callbacks.release(tx, decision)


def _tell_requesters(tx: Session, workflow: Workflow, decision: Decision) -> None:
    """Sends the closed card to whoever asked, as a new message, since a redrawn one notifies nobody."""
    answer = answer_of(decision)
    # A standing answer is given while they are asking, and is in the reply.
    if answer and answer.standing:
        return
    for user_id in decision.requesters or ():
        if user_id not in (workflow.owner, answer and answer.by):
            outbox.tell(tx, user_id, Cards(goal=workflow.id, decisions=[decision.id]))


def set_deadline(tx: Session, decision: Decision) -> None:
    """Works out when the decision next needs looking at."""
    deadlines = []
    if decision.state is DecisionState.OPEN:
        deadlines = [decision.expires_at, decision.escalate_at, decision.card_at, default_due(decision)]
    elif awaits_pulse(decision):
        deadlines = [clock.now()]
    # What Pulse applies needs no deadline: its run reports its own end.
    elif decision.state is DecisionState.ANSWERED and not is_pulses_to_apply(decision):
        if decision.collected_at:
            deadlines = [uptime.extended(tx, decision.collected_at, decision.collected_at + UNKNOWN_AFTER)]
        elif decision.closed_at and not decision.chased:
            deadlines = [uptime.extended(tx, decision.closed_at, decision.closed_at + CHASED_AFTER)]
    decision.due_at = min(filter(None, deadlines), default=None)


def count_open(tx: Session, workflow: Workflow) -> None:
    still_open = Decision.workflow_id == workflow.id, Decision.state == DecisionState.OPEN
    workflow.open_decisions = count(tx, select(Decision.id).where(*still_open))


def current(tx: Session, workflow: Workflow) -> list[Decision]:
    """The decisions to list: the open ones, then answers that are stuck, then those just closed."""
    lately = col(Decision.closed_at) > clock.now() - SHOWN_AFTER_CLOSING
    chased = col(Decision.chased) & (col(Decision.state) == DecisionState.ANSWERED)
    retriable = col(Decision.collected_at) > clock.now() - UNKNOWN_AFTER - RETRY_LISTED_FOR
    unknown = (col(Decision.state) == DecisionState.UNKNOWN) & retriable
    closed = tx.exec(
        select(Decision)
        .where(Decision.workflow_id == workflow.id, lately | chased | unknown)
        .order_by(chased.desc(), col(Decision.id).desc())
    )
    by_people = [each for each in closed if not ((answer := answer_of(each)) and answer.standing)]
    return [*open_decisions(tx, workflow), *by_people]
