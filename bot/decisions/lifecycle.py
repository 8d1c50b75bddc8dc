"""What becomes of a decision after it is asked: applied, withdrawn, expired, passed on or chased."""

from pydantic import Field
from sqlmodel import Session, col, select, update

from bot.decisions import approvers, callbacks, cards, defaults
from bot.decisions.models import answer_of, is_requester, may_retry, quoted
from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.views import Cards
from bot.spec.bodies import Body, Error, Remark
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import PERSON, Conflict, NotAllowed
from storage.queries import first
from storage.tables import Decision, DecisionKey, DecisionState, Inquiry, LogEntry, NextMove, Workflow

LOOK_AGAIN = clock.MINUTE / 4


class Result(Body):
    ok: bool = Field(default=True, description="false if the answer could not be carried out")
    stopped: bool = Field(default=False, description="true if the work did not go on, because of the answer")
    # Cut short and never refused, or an answer that was carried out would be left unconfirmed.
    result: Error | None = Field(default=None, description="what happened, for the card and the log")

    @property
    def state(self) -> DecisionState:
        if not self.ok:
            return DecisionState.FAILED
        return DecisionState.STOPPED if self.stopped else DecisionState.APPLIED


class Withdrawal(Body):
    reason: Remark = Field(description="why the question no longer needs an answer")
    evidence: Remark | None = Field(default=None, description="what shows it, for the log")


def report_applied(
    tx: Session, workflow: Workflow, key: DecisionKey, decision: Decision, report: Result
) -> None:
    if decision.state is DecisionState.OPEN and not key.withdrawn:
        raise Conflict(
            "That decision is not answered yet, so there is nothing to apply; wait for its answer."
        )
    answer = answer_of(decision)
    if key.withdrawn or answer is None:
        ended = "was withdrawn" if key.withdrawn else f"is {decision.state}"
        raise Conflict(f"That decision {ended}, so it has no answer to apply; ask again with a new id.")
    # A second try may mend a failure; nothing takes back the word that an answer was applied.
    state, result = report.state, report.result or None
    final = decision.state is DecisionState.APPLIED and not decision.provisional
    if final or (decision.state, decision.outcome) == (state, result):
        return
    # Whoever reports on an answer has had it, so it is left for nobody else to collect.
    decision.collected_at = decision.collected_at or clock.now()
    cards.close(tx, workflow, decision, state, result)
    reason = phrases.one_line(report.result or "no reason was given.")
    if state is DecisionState.STOPPED and answer.text and not answer.standing:
        # Whoever wrote "yes, go ahead" believes that the work went on.
        log.tell_daily(tx, workflow, f"The workflow stopped at the answer to {quoted(decision)}: {reason}")
    elif state is DecisionState.FAILED:
        log.tell_daily(tx, workflow, f"The answer to {quoted(decision)} could not be applied: {reason}")


def withdraw_for(
    tx: Session, workflow: Workflow, key: DecisionKey, decision: Decision, why: Withdrawal
) -> None:
    """Withdraws one asker's question. A card that others have joined stays open for them."""
    if key.withdrawn or decision.state in (DecisionState.WITHDRAWN, DecisionState.EXPIRED):
        return
    if decision.state is not DecisionState.OPEN:
        raise Conflict("That decision is already answered, so it cannot be withdrawn; read its answer.")
    key.withdrawn = True
    askers = select(DecisionKey).where(DecisionKey.decision_id == decision.id, ~col(DecisionKey.withdrawn))
    if heir := first(tx, askers.order_by(col(DecisionKey.id))):
        decision.key = heir.key
        callbacks.release(tx, decision)
    else:
        withdraw(tx, workflow, decision, why.reason, why.evidence)


def withdraw(
    tx: Session, workflow: Workflow, decision: Decision, reason: str, evidence: str | None = None
) -> LogEntry:
    cards.close(tx, workflow, decision, DecisionState.WITHDRAWN, reason)
    why = f"{reason} (evidence: {evidence})" if evidence else reason
    return log.record(tx, workflow, f"{quoted(decision)} was withdrawn", why=why, decision=decision)


def retry(tx: Session, workflow: Workflow, decision: Decision, person: str) -> None:
    """Offers the answer to the workflow again."""
    if not may_retry(decision):
        raise Conflict("That has been retried or settled since, so nothing was changed.")
    if is_requester(workflow, decision, person):
        raise NotAllowed(
            f"You asked for this, so you cannot retry it; ask {PERSON}.", people=[workflow.owner]
        )
    decision.collected_at = decision.collector = decision.closed_at = None
    decision.chased = False
    cards.close(tx, workflow, decision, DecisionState.ANSWERED, None)
    callbacks.try_again(tx, decision)
    tx.exec(update(Inquiry).where(col(Inquiry.decision_id) == decision.id).values(next_move=NextMove.ASKER))
    log.record(tx, workflow, f"Offered the answer to {quoted(decision)} again", person=person)


def stop_chasing(tx: Session, workflow: Workflow, decision: Decision, person: str) -> None:
    if decision.state is not DecisionState.ANSWERED or decision.collected_at:
        raise Conflict("I am no longer waiting for that answer to be picked up, so nothing was changed.")
    cards.close(tx, workflow, decision, DecisionState.FAILED, "The workflow never picked the answer up.")
    callbacks.forget(tx, decision)
    log.record(tx, workflow, f"Stopped waiting for {quoted(decision)} to be applied", person=person)


def follow_up(tx: Session, decision_id: int) -> None:
    decision = tx.get_one(Decision, decision_id)
    workflow = tx.get_one(Workflow, decision.workflow_id)
    # Time that Pulse has since spent down puts a deadline off.
    cards.set_deadline(tx, decision)
    if decision.due_at is None or decision.due_at > clock.now():
        return
    if decision.state is DecisionState.ANSWERED:
        _chase(tx, workflow, decision)
    elif decision.expires_at and decision.expires_at <= clock.now():
        cards.close(tx, workflow, decision, DecisionState.EXPIRED, None)
        log.record(tx, workflow, f"{quoted(decision)} expired unanswered", decision=decision)
        log.tell_daily(tx, workflow, f"{quoted(decision)} expired with no answer.")
    else:
        defaults.fall_due(tx, workflow, decision)
        if decision.card_at and decision.card_at <= clock.now():
            cards.release(tx, workflow, decision)
        ignored = decision.escalate_at is not None and decision.escalate_at <= clock.now()
        if ignored and decision.state is DecisionState.OPEN:
            _escalate(tx, workflow, decision)
    # Storing the changes sets the next deadline.
    tx.flush()
    if decision.due_at and decision.due_at <= clock.now():
        decision.due_at = clock.now() + LOOK_AGAIN


def _escalate(tx: Session, workflow: Workflow, decision: Decision) -> None:
    """Passes the card on to the other approvers, or reminds those who have it and have not answered."""
    after = spec_of(workflow).escalate_after
    decision.escalate_at = clock.now() + after if workflow.paused_at else None
    waited = phrases.span(clock.now() - decision.created_at)
    lead = f"This has {'blocked work' if decision.blocking else 'waited'} for {waited} with no answer."
    waiting = approvers.yet_to_answer(workflow, decision)[0 if approvers.is_for_all(decision) else 1 :]
    for user_id in [] if workflow.paused_at else waiting:
        outbox.tell(tx, user_id, Cards(goal=workflow.id, decisions=[decision.id], lead=lead))


def _chase(tx: Session, workflow: Workflow, decision: Decision) -> None:
    answer = answer_of(decision)
    if decision.collected_at:
        decision.state = DecisionState.UNKNOWN
        if answer and not answer.standing:
            unsure = f"The workflow took the answer to {quoted(decision)}, and never said what came of it."
            log.tell_daily(tx, workflow, unsure, quiet=True)
    else:
        decision.chased, decision.told = True, False
