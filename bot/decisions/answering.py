"""A person's answer. The first one wins, and is remembered."""

from sqlmodel import Session

from bot import clock, log, memory, phrases
from bot.access import Role, require
from bot.decisions import cards
from bot.decisions.models import Answer, answer_of, can_stand, options_of, quoted, recommendation_of
from bot.errors import PERSON, Conflict, Refusal
from bot.goals.editing import set_metrics
from bot.goals.lookup import spec_of
from storage.tables import Author, Decision, DecisionKind, DecisionState, Person, Workflow

TARGET = ("target", "by", "start", "per", "keep")


def require_answerable(workflow: Workflow, decision: Decision, who: Person) -> None:
    require(who, workflow, Role.OWNER if decision.owner_only else Role.COLLABORATOR, "answer this")
    if given := answer_of(decision):
        did = "refused this" if given.refused else f"answered “{phrases.one_line(given.words)}”"
        if given.by == who.id:
            raise Conflict(f"You already {did}, so nothing was changed.")
        raise Conflict(f"{PERSON} already {did}, so nothing was changed.", people=[given.by])
    if decision.state is DecisionState.WITHDRAWN:
        reason = phrases.one_line(decision.outcome or "").rstrip(".")
        raise Conflict(f"That question was withdrawn ({reason}), so nothing was changed.")
    if decision.state is DecisionState.EXPIRED or (
        decision.expires_at and decision.expires_at <= clock.now()
    ):
        raise Conflict("That question has expired, so nothing was changed.")


def offers_always(workflow: Workflow, decision: Decision, who: Person) -> bool:
    return decision.kind is DecisionKind.APPROVAL and can_stand(decision) and who.id == workflow.owner


def answer(
    tx: Session, workflow: Workflow, decision: Decision, who: Person, given: Answer, *, always: bool = False
) -> None:
    require_answerable(workflow, decision, who)
    if always and not offers_always(workflow, decision, who):
        raise Refusal("This answer cannot be made to stand; untick the box.", field="always")
    decision.answer = given.model_dump_json()
    cards.close(tx, workflow, decision, DecisionState.ANSWERED, None)

    said = f"{quoted(decision)} → {given.words}"
    recommended = recommendation_of(decision)
    if recommended and recommended.option != given.option:
        said += f" (not the recommended “{phrases.one_line(recommended.option, 100)}”)"
    log.record(tx, workflow, said, person=who.id, why=given.reason, decision=decision)
    stands = always or (decision.kind is DecisionKind.PREFERENCE and can_stand(decision))
    memory.keep_answer(tx, workflow, decision, who, said, given, stands=stands)
    if decision.asker is Author.RULE:
        _carry_out(tx, workflow, decision, who, given)


def _carry_out(tx: Session, workflow: Workflow, decision: Decision, who: Person, given: Answer) -> None:
    spec = spec_of(workflow)
    chosen = next((each.metric for each in options_of(decision) if each.label == given.option), None)
    if chosen and spec.primary:
        # The card showed a target, so whatever else was edited while it waited stays.
        aimed = spec.metrics[spec.primary].model_copy(update={name: getattr(chosen, name) for name in TARGET})
        set_metrics(tx, workflow, spec.metrics | {spec.primary: aimed}, who.id)
    unchanged = f"The target is unchanged. To change it, type /pulse edit {workflow.slug}"
    outcome = "The target is updated." if chosen else unchanged
    cards.close(tx, workflow, decision, DecisionState.APPLIED, outcome)
