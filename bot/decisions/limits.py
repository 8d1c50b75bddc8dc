"""Limits on one workflow's questions and edits, so that they swamp neither its owner nor the model."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlmodel import Session, col, or_, select

from bot.decisions.models import BY_DEFAULT, BY_PULSE, OWN, answer_of
from bot.lib import clock
from pulse.errors import Conflict, TooMany
from storage.queries import count
from storage.tables import Decision, DecisionState, Revision, Workflow

MOST_OPEN = 200
MOST_CARDS = 10
EDITS_AN_HOUR = 20


def require_room(workflow: Workflow) -> None:
    """Refuses one open question too many. The new one has been stored, and is in the count."""
    if workflow.open_decisions > MOST_OPEN:
        mend = "withdraw some, or wait until the owner has answered"
        raise Conflict(f"{workflow.name} has {MOST_OPEN} open questions, which is the most it can; {mend}.")


def unheeded_cards(tx: Session, workflow: Workflow) -> int:
    """Counts the cards that wait, and those that ended in the last hour without a person's answer."""
    recent = or_(Decision.state == DecisionState.OPEN, col(Decision.closed_at) > clock.now() - clock.HOUR)
    sent = select(Decision).where(
        Decision.workflow_id == workflow.id, col(Decision.carded), col(Decision.asker).not_in(OWN), recent
    )
    return sum(not given or given.by in (BY_DEFAULT, BY_PULSE) for given in map(answer_of, tx.exec(sent)))


@contextmanager
def counted_edit(tx: Session, workflow: Workflow) -> Iterator[None]:
    """Holds an edit to the hourly limit. One that changes nothing, or is on a card already, is free."""
    before = _edits_this_hour(tx, workflow)
    yield
    if _edits_this_hour(tx, workflow) > max(before, EDITS_AN_HOUR):
        sentence = f"Pulse takes {EDITS_AN_HOUR} different edits an hour; send the last one again later."
        raise TooMany(sentence, retry_after=clock.HOUR)


def _edits_this_hour(tx: Session, workflow: Workflow) -> int:
    since = clock.now() - clock.HOUR
    made = select(Revision.id).where(Revision.workflow_id == workflow.id, Revision.at > since)
    proposed = select(Decision.id).where(
        Decision.workflow_id == workflow.id, Decision.created_at > since, Decision.basis != ""
    )
    return count(tx, made) + count(tx, proposed)
