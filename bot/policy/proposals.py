"""Turns an action that needs approval into a decision, with the action prepared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError
from sqlmodel import Session

from bot.decisions import cards
from bot.decisions.lifecycle import withdraw
from bot.decisions.models import LONGEST_QUESTION, Agreement, Option, Question, actions_of, basis
from bot.decisions.questions import Prepared, ask, wait_for
from bot.lib import clock, phrases
from bot.lib.validation import explain
from bot.policy.card_text import question
from bot.policy.permissions import OWNERS_ALONE, SPENDING, Need, needs_of, quorum_of
from bot.policy.requesters import refused_by_owner
from bot.spec import MetricSpec
from bot.spec.actions import Action, SetSoul, SetTarget, StartRun
from bot.spec.bodies import cleaned
from bot.spec.soul import parse_soul
from bot.workflows.queries import metric_named
from pulse.errors import Refusal
from storage.tables import Author, Decision, Workflow

NO = "Not now"
REVIEW_FIRST = "Review first, or run now?"
# An answer can stand only for what the owner could also have set to auto.
LEVELS = {Need.RUN, Need.OUTWARD, Need.CHANGE}
# The question says these itself.
UNSAID = {Need.OWNERS, Need.BUILDER}


@dataclass(frozen=True)
class Proposal:
    action: Action
    needs: set[Need]
    author: Author
    why: str | None
    # The work that waits for the answer.
    blocks: str | None = None
    may_stand: bool = True
    at_once: bool = False
    # The people who asked for it.
    requesters: Sequence[str] = ()
    overdue_metric: str | None = None
    # The id by which its card is found again, and the label of the option that does nothing.
    key: str | None = None
    no: str = NO
    # The owner asked for it in person, which counts towards its quorum.
    owner_agrees: bool = False

    @property
    def asked_because(self) -> str | None:
        return phrases.listed([need for need in Need if need in self.needs - UNSAID]) or None


def propose(tx: Session, workflow: Workflow, proposal: Proposal) -> Decision:
    action, needs = proposal.action, proposal.needs
    against, past_budget = basis(workflow, action), Need.BUDGET in needs
    for earlier in offering(tx, workflow, action):
        if (earlier.basis, earlier.past_budget) == (against, past_budget):
            return _join(tx, workflow, earlier, proposal)
        withdraw(tx, workflow, earlier, "It is out of date, so I have asked afresh.")
        proposal = replace(proposal, requesters=_requesters(earlier, proposal))
    (words, yes), owner = question(workflow, action), workflow.owner
    overrules = bool(proposal.requesters) and refused_by_owner(tx, workflow, action)
    asked = Question(
        question=phrases.trimmed(words, LONGEST_QUESTION),
        options=[yes, proposal.no],
        id=proposal.key,
        recommend=yes if proposal.why else None,
        why=proposal.why,
        blocks=proposal.blocks,
        subject=phrases.one_line(words, 2_000),
        draft=action.draft if isinstance(action, StartRun) else None,
    )
    prepared = Prepared(
        options=[
            Option(label=yes, action=action, quorum=quorum_of(tx, needs_of(tx, workflow, action))),
            Option(label=proposal.no),
        ],
        basis=against,
        at_once=proposal.at_once,
        asked_because=proposal.asked_because,
        owner_only=bool(needs & OWNERS_ALONE) or overrules,
        requesters=proposal.requesters,
        spends=bool(needs & SPENDING),
        agreements=[Agreement(person=owner, seat=owner, for_owner=True, option=yes)] * proposal.owner_agrees,
        # Only a run comes up again: a change, once made, has nothing left to stand for.
        may_stand=proposal.may_stand and isinstance(action, StartRun) and needs <= LEVELS,
        recommender=proposal.author,
    )
    # Whoever thought of it, it is Pulse that asks and carries it out.
    asker = Author.RULE if proposal.author in (Author.RULE, Author.PERSON) else Author.PULSE
    decision = ask(tx, workflow, asked, asker, prepared)[1]
    decision.past_budget, decision.overdue_metric = past_budget, proposal.overdue_metric
    return decision


def ask_review_first(
    tx: Session, workflow: Workflow, action: StartRun, user_id: str, *, owner_only: bool
) -> Decision:
    """Asks someone who may start a run whether to review the plan first. The card is their reply."""
    for earlier in offering(tx, workflow, action):
        withdraw(tx, workflow, earlier, "It has been asked for again.")
    at_once = action.model_copy(update={"unreviewed": True})
    options = [Option(label="Review first", action=action), Option(label="Run now", action=at_once)]
    title, _, steps = question(workflow, action)[0].partition("\n")
    route = f"The route is {action.name}. {steps}"
    asked = Question(
        question=f"{REVIEW_FIRST}\nThe plan’s latest change is not reviewed yet.\n{route}",
        options=[option.label for option in options],
        subject=f"{title} {REVIEW_FIRST}",
        expires_at=clock.now() + clock.DAY,
    )
    prepared = Prepared(options, basis(workflow, action), owner_only, requesters=[user_id], spends=owner_only)
    decision = ask(tx, workflow, asked, Author.RULE, prepared)[1]
    decision.told, decision.past_budget = True, Need.BUDGET in needs_of(tx, workflow, action)
    return decision


def offering(tx: Session, workflow: Workflow, action: Action) -> list[Decision]:
    """The open cards that would do this."""
    return [each for each in cards.open_decisions(tx, workflow) if action in actions_of(each)]


def _join(tx: Session, workflow: Workflow, decision: Decision, proposal: Proposal) -> Decision:
    """Adds an asker to an open card, which can then no longer wait for the daily message."""
    decision.requesters = _requesters(decision, proposal) or None
    decision.asked_because = decision.asked_because or proposal.asked_because
    decision.owner_only = decision.owner_only or bool(proposal.needs & OWNERS_ALONE)
    decision.spends |= bool(proposal.needs & SPENDING)
    if proposal.blocks:
        decision.blocks = decision.blocks or proposal.blocks
        wait_for(tx, workflow, decision)
    elif proposal.at_once:
        decision.at_once = True
        cards.release(tx, workflow, decision)
    return decision


def _requesters(earlier: Decision, proposal: Proposal) -> list[str]:
    return sorted({*(earlier.requesters or ()), *proposal.requesters})


def new_soul(workflow: Workflow, written: str) -> SetSoul:
    soul = cleaned(written) + "\n"
    parse_soul(soul)
    if soul.split() == workflow.soul.split():
        raise Refusal("The soul says that already.")
    return SetSoul(before=workflow.soul, soul=soul)


def new_target(workflow: Workflow, wanted: dict[str, Any]) -> SetTarget:
    name, present = metric_named(workflow, None)
    # A target has one shape, so a date takes the place of the other two.
    other_shapes = {"per": None, "keep": False} if wanted.get("by") else {}
    try:
        metric = MetricSpec.model_validate(present.model_dump(mode="json") | other_shapes | wanted)
    except ValidationError as error:
        raise explain(error, MetricSpec) from None
    if metric == present:
        raise Refusal("That is the target already.")
    if metric.by and metric.by < clock.today(workflow.timezone):
        raise Refusal(f"{metric.by} has passed; give a date that is still to come.")
    return SetTarget(name=name, metric=metric)
