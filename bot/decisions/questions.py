"""Raising a decision: a standing answer settles it, an open twin takes it in, or it gets a card."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, col, select

from bot.config import callback_urls
from bot.decisions import approvers, callbacks, cards, defaults, drafts, limits, standing_answers
from bot.decisions.models import (
    OWN,
    Agreement,
    Option,
    Question,
    Recommendation,
    answer_of,
    is_remembered,
    most_needed,
    needs_people,
    quoted,
)
from bot.decisions.unmasked import masked, store_answer, whole
from bot.lib import clock, phrases
from bot.lib.validation import shown
from bot.spec import Effect
from bot.spec.bodies import fingerprint_of
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import is_thinking
from bot.workflows import attachments, log
from bot.workflows.team import quorum_for
from pulse.errors import Conflict, NotFound, Refusal
from storage.queries import first, insert
from storage.tables import Author, Decision, DecisionKey, DecisionKind, DecisionState, Workflow

ADVICE_WAITED_FOR = timedelta(seconds=28)
OWNERS_ALONE = (Effect.SPEND, Effect.IRREVERSIBLE)
FORGOTTEN = "The answer has been removed from memory, so the question is to be asked again."

Asked = tuple[DecisionKey, Decision]


@dataclass(frozen=True)
class Prepared:
    """What Pulse's own cards add: the options as it will carry them out, and who may choose one."""

    options: Sequence[Option]
    basis: str = ""
    owner_only: bool = False
    may_stand: bool = False
    at_once: bool = False
    asked_because: str | None = None
    recommender: Author | None = None
    # The question already holds what the agent thinks.
    advised: bool = False
    requesters: Sequence[str] = ()
    spends: bool = False
    agreements: Sequence[Agreement] = ()


def ask(
    tx: Session,
    workflow: Workflow,
    question: Question,
    asker: Author,
    prepared: Prepared | None = None,
    *,
    may_call: Sequence[str] = (),
) -> Asked:
    """Raises a decision. Tried in order are a standing answer, Pulse's answer, a card, its default."""
    if question.callback is not None:
        callback_urls.require_allowed(question.callback, may_call)
    key = question.id or secrets.token_hex(8)
    # An expiry given as "in 12 hours" differs on every try.
    fingerprint = question.fingerprint("expires_at", "default_at", "run")
    if known := _asked(tx, workflow, key):
        if known[0].fingerprint != fingerprint:
            raise Conflict(f"id {shown(key)} belongs to another decision; give this one its own.", field="id")
        if not standing_answers.is_forgotten(tx, known[1]):
            known[0].run = question.run or known[0].run
            return known
        _free_key(tx, workflow, *known)
    for name, at in (("expires_at", question.expires_at), ("default_at", question.default_at)):
        if at and at <= clock.now():
            raise Refusal(f"{name} has already passed; give a time to come.", field=name)
    decision = _unstored(workflow, key, question, asker, prepared or _as_offered(tx, question))
    _require_approvers(workflow, decision)
    is_plain = not (decision.owner_only or needs_people(decision))
    if question.default and asker not in OWN and is_plain and defaults.in_force(tx, workflow):
        decision.default_option, decision.default_at = masked(decision, question.default), question.default_at
    if twin := _open_twin(tx, decision):
        decision = _join(twin, whole(decision))
    else:
        _answer_from_memory(tx, workflow, insert(tx, decision))
        if question.draft:
            drafts.add(tx, decision, question.draft)
        for file in question.attachments or ():
            attachments.keep(tx, workflow, file, decision_id=decision.id)
        for_the_agent = decision.state is DecisionState.OPEN and asker not in OWN
        if for_the_agent and not prepared:
            limits.require_room(workflow)
        unadvised = for_the_agent and not (prepared and prepared.advised)
        if unadvised and agent_queue.question_raised(tx, workflow, decision) and is_thinking(tx, workflow):
            decision.card_at = clock.now() + ADVICE_WAITED_FOR
    if decision.state is DecisionState.OPEN:
        cards.send_card(tx, workflow, decision)
    alias = DecisionKey(
        workflow_id=workflow.id, key=key, fingerprint=fingerprint, run=question.run, decision_id=decision.id
    )
    insert(tx, alias)
    if question.callback:
        callbacks.keep(tx, alias, decision, question.callback)
    return alias, decision


def find(tx: Session, workflow: Workflow, key: str) -> Asked:
    if asked := _asked(tx, workflow, key):
        return asked
    raise NotFound(f"{workflow.name} has no decision with the id {shown(key)}; use the id that asking gave.")


def wait_for(tx: Session, workflow: Workflow, decision: Decision) -> None:
    """Marks a decision as blocking work, since a caller waits for it."""
    if decision.state is DecisionState.OPEN and not decision.blocking:
        decision.blocking = True
        cards.send_card(tx, workflow, decision)


def _asked(tx: Session, workflow: Workflow, key: str) -> Asked | None:
    query = select(DecisionKey, Decision).join(Decision, col(Decision.id) == DecisionKey.decision_id)
    return tx.exec(query.where(DecisionKey.workflow_id == workflow.id, DecisionKey.key == key)).first()


def _free_key(tx: Session, workflow: Workflow, key: DecisionKey, forgotten: Decision) -> None:
    """Frees the id of a preference that memory no longer holds, so that it can be asked afresh."""
    tx.delete(key)
    tx.flush()
    if forgotten.state is DecisionState.ANSWERED:
        cards.close(tx, workflow, forgotten, DecisionState.FAILED, FORGOTTEN)


def _require_approvers(workflow: Workflow, decision: Decision) -> None:
    """Refuses what its asker has made impossible. The operator's quorum waits for more collaborators."""
    if stranger := next(
        (each for each in decision.approvers or () if each not in approvers.steering(workflow)), None
    ):
        mend = "name its owner or collaborators"
        raise Refusal(f"approvers: {stranger} does not steer {workflow.name}; {mend}.", field="approvers")
    if decision.approvers and decision.owner_only and workflow.owner not in decision.approvers:
        cause = "an option spends money or cannot be undone, which needs the owner"
        raise Refusal(f"approvers: {cause}; add {workflow.owner}.", field="approvers")
    seats = len(approvers.seats(workflow, decision))
    if (needed := most_needed(decision) if decision.approvers else decision.quorum or 1) > seats:
        mend = (
            "name more approvers" if decision.approvers else "lower it, or have the owner add collaborators"
        )
        raise Refusal(
            f"quorum: {needed} people must agree, and only {seats} can answer; {mend}.", field="quorum"
        )


def _as_offered(tx: Session, question: Question) -> Prepared:
    """Spending and irreversible actions are the owner's, and are asked every time."""
    grave = any(each.effect in OWNERS_ALONE for each in question.offered)
    options = [
        Option(label=each.label, effect=each.effect, quorum=quorum_for(tx, [each.effect]))
        for each in question.offered
    ]
    spends = any(each.effect is Effect.SPEND for each in options)
    return Prepared(options, owner_only=grave, may_stand=not grave, spends=spends)


def _unstored(
    workflow: Workflow, key: str, question: Question, asker: Author, prepared: Prepared
) -> Decision:
    subject = question.subject or question.question
    offered = sorted(option.model_dump_json() for option in prepared.options)
    decision = Decision(
        workflow_id=workflow.id,
        key=key,
        asker=asker,
        kind=question.kind,
        question=question.question,
        subject=subject,
        options=[option.model_dump(mode="json") for option in prepared.options],
        likeness=fingerprint_of(json.dumps([subject, question.kind, offered, prepared.basis, asker in OWN])),
        blocking=bool(question.blocks or question.callback),
        owner_only=prepared.owner_only,
        spends=prepared.spends,
        approvers=question.approvers,
        quorum=question.quorum,
        agreements=[each.model_dump() for each in prepared.agreements] or None,
        has_attachments=bool(question.attachments),
        may_stand=prepared.may_stand and not question.draft,
        requesters=list(prepared.requesters) or None,
        basis=prepared.basis,
        at_once=prepared.at_once,
        asked_because=prepared.asked_because,
        created_at=clock.now(),
        expires_at=question.expires_at,
    )
    decision.may_stand &= standing_answers.is_exact(decision) and not needs_people(decision)
    _mask_texts(decision, question, prepared.recommender or asker)
    return decision


def _mask_texts(decision: Decision, question: Question, recommender: Author) -> None:
    decision.options = [each | {"label": masked(decision, str(each["label"]))} for each in decision.options]
    if question.recommend:
        decision.recommendation = Recommendation(
            option=masked(decision, question.recommend),
            why=question.why and masked(decision, question.why),
            author=recommender,
        ).model_dump_json()
    elif question.why:
        # With no recommendation to stand under, the reason is part of the question.
        decision.question += f"\n\n{question.why}"
    decision.question = masked(decision, decision.question)
    decision.subject = masked(decision, decision.subject)
    decision.blocks = question.blocks and masked(decision, question.blocks)


def _open_twin(tx: Session, decision: Decision) -> Decision | None:
    if not is_remembered(decision):
        return None
    alike = select(Decision).where(
        Decision.workflow_id == decision.workflow_id, Decision.likeness == decision.likeness
    )
    return first(tx, alike.where(Decision.state == DecisionState.OPEN))


def _join(twin: Decision, newcomer: Decision) -> Decision:
    twin.blocking = twin.blocking or newcomer.blocking
    twin.blocks = twin.blocks or (newcomer.blocks and masked(twin, newcomer.blocks))
    # The card is there for as long as any asker can use its answer.
    twin.expires_at = twin.expires_at and newcomer.expires_at and max(twin.expires_at, newcomer.expires_at)
    return twin


def _answer_from_memory(tx: Session, workflow: Workflow, decision: Decision) -> None:
    # Memory must not release work that has since been stopped as a whole.
    if decision.kind is DecisionKind.APPROVAL and (workflow.held_at or workflow.paused_at):
        return
    if (earlier := standing_answers.settling(tx, decision)) and (given := answer_of(whole(earlier))):
        answer = store_answer(decision, given.model_copy(update={"standing": True}))
        cards.close(tx, workflow, decision, DecisionState.ANSWERED, None)
        said = f"{quoted(decision)} → {phrases.one_line(answer.words)}"
        log.record(tx, workflow, f"Answered from memory: {said}", decision=decision)
        log.tell_daily(tx, workflow, f"I answered from memory: {said}", quiet=True)
