"""Takes a person's answer to a decision. The first one that settles it wins, and is remembered."""

from sqlmodel import Session

from bot.actions import inquiry_answers
from bot.actions.approvals import act_on
from bot.decisions import agreements, approvers, cards
from bot.decisions.models import (
    BY_DEFAULT,
    BY_PULSE,
    Answer,
    actions_of,
    answer_of,
    chosen_action,
    is_remembered,
    quoted,
    recommendation_of,
    takes_only_options,
)
from bot.decisions.unmasked import store_answer
from bot.lib import clock, phrases
from bot.memory import memory
from bot.messages.people import name_of
from bot.policy.holds import is_about_a_hold
from bot.policy.requesters import require_not_own
from bot.wakeups import agent_queue
from bot.workflows import log
from pulse.errors import PERSON, Conflict, Refusal
from storage.tables import Author, Decision, DecisionKind, DecisionState, Person, Workflow

NOT_A_PERSON = {BY_PULSE: "by me", BY_DEFAULT: "by default"}


def require_answerable(workflow: Workflow, decision: Decision, who: Person) -> None:
    approvers.require_approver(workflow, decision, who, "answer this")
    if given := answer_of(decision):
        words = phrases.one_line(given.words)
        did = "refused this" if given.refused else f"answered “{words}”"
        if how := NOT_A_PERSON.get(given.by):
            raise Conflict(f"That was already answered “{words}” {how}, so nothing was changed.")
        if given.by == who.id:
            raise Conflict(f"You already {did}, so nothing was changed.")
        raise Conflict(f"{PERSON} already {did}, so nothing was changed.", people=[given.by])
    if decision.state is DecisionState.WITHDRAWN:
        reason = phrases.one_line(decision.outcome or "").rstrip(".")
        raise Conflict(f"That question was withdrawn ({reason}), so nothing was changed.")
    out_of_time = decision.expires_at and decision.expires_at <= clock.now()
    if out_of_time or decision.state is DecisionState.EXPIRED:
        raise Conflict("That question has expired, so nothing was changed.")


def offers_always(workflow: Workflow, decision: Decision, who: Person) -> bool:
    return decision.kind is DecisionKind.APPROVAL and decision.may_stand and who.id == workflow.owner


def answer(
    tx: Session,
    workflow: Workflow,
    decision: Decision,
    who: Person,
    given: Answer,
    *,
    always: bool = False,
    seen: int = 0,
    draft: str | None = None,
) -> None:
    """`seen` is the version of the draft that the person had before them, and `draft` their edit of it."""
    require_answerable(workflow, decision, who)
    if always and not offers_always(workflow, decision, who):
        raise Refusal("This answer cannot be made to stand; untick the box.", field="always")
    if takes_only_options(decision) and not given.option:
        raise Refusal("This card stays until an option is chosen. To talk about it, reply in its thread.")
    if given.option:
        require_not_own(tx, workflow, decision, who.id, given.option)
        agreements.require_seen(decision, seen)
    if draft is not None:
        agreements.edit(tx, workflow, decision, draft, who.id)
    if not (settled := agreements.settled_by(tx, workflow, decision, given)):
        return
    given = store_answer(decision, settled)
    cards.close(tx, workflow, decision, DecisionState.ANSWERED, None)

    said = f"{quoted(decision)} → {given.words}"
    recommended = recommendation_of(decision)
    if recommended and recommended.option and recommended.option != given.option:
        said += f" (not the recommended “{phrases.one_line(recommended.option, 100)}”)"
    if given.agreed:
        said += f" (agreed by {phrases.listed([name_of(tx, each) for each in given.agreed])})"
    if given.edited:
        said += " (as edited)"
    if given.by_email:
        said += " (answered by email)"
    judged = _can_have_an_outcome(decision, given)
    log.record(tx, workflow, said, person=who.id, why=given.reason, decision=decision, judged=judged)
    memory.keep_answer(tx, workflow, decision, who, said, given, stands=always or is_remembered(decision))
    act_on(tx, workflow, decision)
    if not inquiry_answers.owner_answered(tx, workflow, decision):
        # Typed words can ask for anything, and nobody approves what they asked for.
        typed = (given.text or given.reason) and who.id != workflow.owner
        agent_queue.answered(
            tx, workflow, decision, who, said, given.reason, prompted_by=who.id if typed else None
        )


def _can_have_an_outcome(decision: Decision, given: Answer) -> bool:
    """Whether the answer can later be judged by the metric. What was turned down was never done."""
    declined = actions_of(decision) and not chosen_action(decision)
    return not (given.refused or declined or decision.asker is Author.RULE or is_about_a_hold(decision))
