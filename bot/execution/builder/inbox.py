"""The side of an errand that a Builder sees when Pulse does not start it."""

from typing import Annotated

from pydantic import Field
from sqlmodel import Session, select

from bot.actions import builder_tasks
from bot.actions.approvals import ask_again, why_void
from bot.execution.builder import replies
from bot.lib import clock, phrases
from bot.lib.validation import shown
from bot.policy.permissions import Need, unmet
from bot.spec.bodies import WORDS, Body
from bot.workflows import log
from bot.workflows.budget import past_budget
from pulse.errors import Conflict, NotFound
from storage.queries import first
from storage.tables import Decision, Errand, ErrandKind, ErrandState, Workflow


class Reply(Body):
    text: Annotated[str, Field(max_length=100_000), WORDS] = Field(
        description="the answer, or what was changed"
    )
    ok: bool = Field(default=True, description="false if it could not be answered or fixed")


def has_new(tx: Session, workflow: Workflow) -> bool:
    return any(each.state is ErrandState.WAITING for each in _listed(tx, workflow))


def take(tx: Session, workflow: Workflow) -> list[tuple[Errand, bool]]:
    """Each with whether it is new. One that was taken stays listed, or a lost response would lose it."""
    taken = []
    for errand in _listed(tx, workflow):
        is_new = errand.state is ErrandState.WAITING
        if is_new and (reason := why_not_now(tx, workflow, errand)):
            replies.settle(tx, workflow, errand, ErrandState.FAILED, reason)
            continue
        if is_new:
            errand.state, errand.chase_at = ErrandState.TAKEN, clock.now() + builder_tasks.CHASED_AFTER
        taken.append((errand, is_new))
    return taken


def why_not_now(tx: Session, workflow: Workflow, errand: Errand) -> str | None:
    """It is checked again as the Builder gets it. An approval that no longer holds is asked for again."""
    if errand.decision_id:
        decision = tx.get_one(Decision, errand.decision_id)
        if void := why_void(tx, workflow, decision):
            ask_again(tx, workflow, decision, void)
        return void and f"{void[0].lower()}{void[1:]}."
    if not errand.in_inbox and past_budget(tx, workflow):
        return "the month’s budget was used up before it began."
    if errand.kind is ErrandKind.QUESTION:
        return None
    if workflow.paused_at or workflow.held_at:
        return f"the goal was {'paused' if workflow.paused_at else 'put on hold'} before it began."
    return "the owner no longer allows it without asking." if unmet(workflow, {Need.CHANGE}) else None


def reply(tx: Session, workflow: Workflow, key: str, given: Reply) -> Errand:
    errand = first(tx, select(Errand).where(Errand.workflow_id == workflow.id, Errand.key == key))
    if errand is None or not errand.in_inbox:
        raise NotFound(f"The inbox has nothing with the id {shown(key)}; use an id that it lists.")
    state = ErrandState.DONE if given.ok else ErrandState.FAILED
    if errand.state in (*builder_tasks.UNANSWERED, ErrandState.UNKNOWN):
        replies.settle(tx, workflow, errand, state, given.text)
    elif (errand.state, errand.reply) != (state, phrases.trimmed(given.text, replies.LONGEST_REPLY)):
        raise Conflict(
            "That has another reply already, so nothing was changed; use `ask_pulse` to add to it."
        )
    return errand


def chase(tx: Session, errand_id: int) -> None:
    """A reply that comes after this is still taken."""
    errand = tx.get_one(Errand, errand_id)
    if errand.chase_at is None or errand.chase_at > clock.now():
        return
    workflow = tx.get_one(Workflow, errand.workflow_id)
    if errand.state is ErrandState.TAKEN:
        replies.settle(tx, workflow, errand, ErrandState.UNKNOWN, "it read the request, and never replied.")
        return
    errand.chase_at = clock.now() + clock.WEEK
    waited, what = phrases.span(clock.now() - errand.at), phrases.one_line(errand.text, 150)
    if not (workflow.paused_at or workflow.archived_at):
        log.note(tx, workflow, f"The Builder has not read its inbox for {waited}. It holds: {what}")


def _listed(tx: Session, workflow: Workflow) -> list[Errand]:
    return [each for each in builder_tasks.unanswered(tx, workflow) if each.in_inbox]
