"""Gathers the approvers' choices, until enough of them agree or one says no."""

from sqlmodel import Session

from bot.decisions import approvers, drafts
from bot.decisions.models import Agreement, Answer, agreements_of, needed_for, options_of, quoted
from bot.lib import phrases
from bot.messages import outbox
from bot.messages.people import name_of
from bot.messages.views import Cards
from bot.spec.bodies import cleaned
from bot.workflows import log
from pulse.errors import Conflict
from storage.tables import Decision, Workflow

EDITED_SINCE = (
    "The draft has been edited since you read it, so nothing was approved; read it again on the card."
)


def require_seen(decision: Decision, version: int) -> None:
    if version != decision.draft_version:
        raise Conflict(EDITED_SINCE)


def edit(tx: Session, workflow: Workflow, decision: Decision, text: str, user_id: str) -> None:
    """Stores a new version, to which nobody has agreed yet. Those who had are asked again."""
    if (draft := drafts.present(tx, decision)) is None or text == draft.text:
        return
    drafts.add(tx, decision, text, user_id)
    log.record(tx, workflow, f"Edited the draft of {quoted(decision)}", person=user_id)
    lead = f"{name_of(tx, user_id)} edited the draft, so it needs your agreement again."
    for user in {each.person for each in agreements_of(decision)} - {user_id}:
        outbox.tell(tx, user, Cards(goal=workflow.id, decisions=[decision.id], lead=lead))
    decision.agreements = None


def settled_by(tx: Session, workflow: Workflow, decision: Decision, given: Answer) -> Answer | None:
    """The answer that this person's word makes. None if it is only one more agreement, which is stored."""
    option = next((each for each in options_of(decision) if each.label == given.option), None)
    if option is None:
        return given
    own = Agreement(
        person=given.by,
        seat=approvers.seat_of(workflow, decision, given.by) or given.by,
        for_owner=approvers.speaks_for_owner(workflow, decision, given.by),
        option=option.label,
    )
    others = [each for each in agreements_of(decision) if each.person != own.person and each.seat != own.seat]
    agreeing = [*(each for each in others if each.option == option.label), own]
    if approvers.is_enough(decision, option, agreeing):
        agreed = [each.person for each in agreeing] if len(agreeing) > 1 else []
        return given.model_copy(update={"agreed": agreed, "edited": decision.draft_version > 1})
    if approvers.declines(decision, option) or len(agreeing) <= len(others):
        why = " ".join(filter(None, [f"Chose “{option.label}”.", given.reason]))
        return Answer(refused=True, by=given.by, reason=why, by_email=given.by_email)
    if own in agreements_of(decision):
        raise Conflict("You have agreed already, and it waits for the others.")
    decision.agreements = [each.model_dump() for each in agreeing]
    so_far = f"{len(agreeing)} of {max(needed_for(decision, option), len(agreeing) + 1)}"
    said = f"Agreed ({so_far}): {quoted(decision)} → {phrases.one_line(option.label)}"
    log.record(tx, workflow, said, person=given.by, why=given.reason and cleaned(given.reason))
    return None
