"""What a callback is told, and what its reply makes of the answer."""

from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, select

from bot.decisions import cards
from bot.decisions.models import Answer, quoted
from bot.decisions.unmasked import answer_for_asker
from bot.lib import clock
from bot.lib.retry import RetryPolicy
from bot.workflows import log, uptime
from storage.queries import first
from storage.tables import Decision, DecisionKey, DecisionState, Workflow
from storage.tables.connectors import Callback

# The day is of Pulse's own uptime.
RETRY = RetryPolicy(jitter=0.2, give_up_after=clock.DAY)
UNSETTLED = (DecisionState.ANSWERED, DecisionState.UNKNOWN)


@dataclass(frozen=True)
class CallbackRequest:
    url: str = field(repr=False)
    signing_secret: str = field(repr=False)
    message_id: str
    body: dict[str, Any]


def begin(tx: Session, callback_id: int) -> CallbackRequest | None:
    """Gives what to send. The try counts as unsure until its reply comes, since Pulse may go down in it."""
    if not (callback := tx.get(Callback, callback_id)):
        return None
    callback.tries += 1
    callback.unsure_tries += 1
    decision, key = tx.get_one(Decision, callback.decision_id), tx.get_one(DecisionKey, callback.key_id)
    workflow = tx.get_one(Workflow, callback.workflow_id)
    answer = None if key.withdrawn else answer_for_asker(tx, decision)
    unanswered = DecisionState.WITHDRAWN if key.withdrawn else decision.state
    body = {
        "type": f"decision.{_kind(answer) if answer else unanswered}",
        "workflow": workflow.slug,
        "id": key.key,
        "state": DecisionState.ANSWERED if answer else unanswered,
        # The one field to test: it is null unless an option was chosen.
        "option": answer.option if answer else None,
        "answer": answer.model_dump() if answer else None,
    }
    return CallbackRequest(callback.url, workflow.signing_secret, callback.message_id, body)


def taken(tx: Session, request: CallbackRequest) -> None:
    if not (callback := _still_wanted(tx, request)):
        return
    tx.delete(callback)
    decision = tx.get_one(Decision, callback.decision_id)
    if _carries_an_answer(tx, callback, decision) and decision.state in UNSETTLED:
        decision.collected_at, decision.collector = clock.now(), callback.message_id
        workflow = tx.get_one(Workflow, callback.workflow_id)
        cards.close(tx, workflow, decision, DecisionState.APPLIED, "The workflow took the answer.")
        decision.provisional = True


def not_taken(tx: Session, request: CallbackRequest, cause: str, *, unsure: bool, final: bool) -> None:
    if not (callback := _still_wanted(tx, request)):
        return
    callback.unsure_tries -= not unsure
    since = callback.trying_since or clock.now()
    if not final and clock.now() < uptime.extended(tx, since, since + RETRY.give_up_after):
        callback.due_at = clock.now() + RETRY.wait(callback.tries)
    else:
        _give_up(tx, callback, cause)


def _still_wanted(tx: Session, request: CallbackRequest) -> Callback | None:
    """Finds the callback by its message id: if it was deleted meanwhile, another may have its row id."""
    return first(tx, select(Callback).where(Callback.message_id == request.message_id))


def _give_up(tx: Session, callback: Callback, cause: str) -> None:
    decision = tx.get_one(Decision, callback.decision_id)
    workflow = tx.get_one(Workflow, callback.workflow_id)
    mattered, callback.due_at = _carries_an_answer(tx, callback, decision), None
    unsure = callback.unsure_tries > 0
    reached = "may not have reached" if unsure else "did not reach"
    if mattered:
        log.tell_daily(tx, workflow, f"The answer to {quoted(decision)} {reached} the workflow: {cause}.")
    if mattered and decision.state in UNSETTLED:
        decision.collected_at = clock.now() if unsure else decision.collected_at
        state = DecisionState.UNKNOWN if unsure else DecisionState.FAILED
        cards.close(tx, workflow, decision, state, f"It {reached} the workflow: {cause}.")
    # Only Retry, on a card whose outcome is unknown, has any more use for the address.
    if not (mattered and decision.state is DecisionState.UNKNOWN):
        tx.delete(callback)


def _carries_an_answer(tx: Session, callback: Callback, decision: Decision) -> bool:
    return decision.answer is not None and not tx.get_one(DecisionKey, callback.key_id).withdrawn


def _kind(answer: Answer) -> str:
    if answer.option:
        return "chosen"
    return "refused" if answer.refused else "replied"
