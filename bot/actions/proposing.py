"""An action that may not simply be done becomes a decision, with the action prepared."""

from dataclasses import dataclass

from sqlmodel import Session

from bot import phrases
from bot.actions.describing import basis, question
from bot.actions.models import Action
from bot.actions.needs import OWNERS_ALONE, Need
from bot.decisions import cards
from bot.decisions.asking import Prepared, ask
from bot.decisions.models import Option, Question, options_of
from storage.tables import Author, Decision, Workflow

NO = "Not now"
# An answer can stand only for what the owner could also have set to auto.
LEVELS = {Need.RUN, Need.OUTWARD, Need.CHANGE}


@dataclass(frozen=True)
class Proposal:
    action: Action
    needs: set[Need]
    asker: Author
    why: str | None
    # What waits for the answer, if its card should come at once.
    blocks: str | None = None
    may_stand: bool = True


def propose(tx: Session, workflow: Workflow, proposal: Proposal) -> Decision:
    action, against = proposal.action, basis(workflow, proposal.action)
    for decision in cards.open_decisions(tx, workflow):
        if decision.basis == against and any(option.action == action for option in options_of(decision)):
            return decision
    words, yes = question(workflow, action)
    reasons = [need for need in Need if need in proposal.needs and need not in (Need.OWNERS, Need.BUILDER)]
    asked = Question(
        question=phrases.trimmed(
            words + f"\nI am asking because it {phrases.listed(reasons)}." * bool(reasons), 20_000
        ),
        options=[yes, NO],
        recommend=yes if proposal.why else None,
        why=proposal.why,
        blocks=proposal.blocks,
        subject=phrases.one_line(words, 2_000),
    )
    prepared = Prepared(
        options=[Option(label=yes, action=action), Option(label=NO)],
        basis=against,
        owner_only=bool(proposal.needs & OWNERS_ALONE),
        may_stand=proposal.may_stand and proposal.needs <= LEVELS,
    )
    return ask(tx, workflow, asked, proposal.asker, prepared)[1]
