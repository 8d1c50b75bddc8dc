"""The tools for decisions: asking, advising, answering and withdrawing."""

from typing import Literal

from pydantic import Field, ValidationError
from sqlmodel import select

from bot.agent.tools.tool import CardProse, Id, Prose, Tool, Words, outcome
from bot.agent.turn_context import TurnContext
from bot.decisions import cards, lifecycle
from bot.decisions.models import Option, Question, Recommendation, quoted
from bot.decisions.questions import Prepared, ask
from bot.decisions.unmasked import masked, whole
from bot.lib import clock, phrases
from bot.lib.validation import explain
from bot.policy import recommendations
from bot.policy.holds import is_about_a_hold
from bot.workflows import log
from bot.workflows.queries import own_row
from pulse.errors import Conflict, NotAllowed, NotFound, Refusal
from storage.queries import first
from storage.tables import Author, Decision, DecisionKind, DecisionState, Inquiry

MOST_OPEN = 5


class AskOwner(Tool):
    """Ask the owner one clear question that memory does not answer, or for what only they can do, with
    2 to 5 short options. Recommend one unless it is a matter of taste. The answer only informs you: to get
    something done, call its tool."""

    question: CardProse
    options: list[str] = Field(min_length=2, max_length=5)
    recommend: str | None = None
    why: CardProse | None = None
    preference: bool = Field(default=False, description="the answer should stand from now on")

    def use(self, context: TurnContext) -> str:
        tx, workflow = context.tx, context.workflow
        if same := next((each for each in _own(context) if whole(each).subject == self.question), None):
            raise Conflict(f"That is already open, as decision {same.id}.")
        require_room(context)
        fields = self.model_dump(exclude={"preference"}) | {
            "kind": DecisionKind.PREFERENCE if self.preference else DecisionKind.APPROVAL,
            "why": self.why if self.recommend else None,
        }
        try:
            question = Question.model_validate(fields)
        except ValidationError as error:
            raise explain(error, Question) from None
        prepared = Prepared(
            [Option(label=each.label) for each in question.offered],
            may_stand=self.preference,
            at_once=context.address is not None,
            requesters=context.actor.prompted_by,
        )
        decision = ask(tx, workflow, question, Author.PULSE, prepared)[1]
        if decision.state is not DecisionState.OPEN:
            return outcome(decision)
        if not self.recommend:
            why = self.why and masked(decision, self.why)
            advice = Recommendation(option=None, why=why, author=Author.PULSE)
            decision.recommendation = advice.model_dump_json()
        return f"Asked, as decision {decision.id}. The answer will wake you."


class Advise(Tool):
    """Recommend an option of the workflow's open decision. Leave option out for "I don't know your
    preference". With answer true, at answer act, it is your answer and the work goes on."""

    decision: Id
    option: str | None = Field(default=None, max_length=300)
    why: CardProse
    evidence: Words | None = None
    confidence: Literal["low", "medium", "high"] = "low"
    answer: bool = False

    def use(self, context: TurnContext) -> str:
        tx, workflow, decision = context.tx, context.workflow, _open(context, self.decision)
        advice = Recommendation(author=Author.PULSE, **self.model_dump(exclude={"decision", "answer"}))
        advice.why = masked(decision, self.why)
        barred = recommendations.why_not_answer(tx, workflow, decision, advice)
        answering = self.answer and not barred
        recommendations.advise(tx, workflow, decision, advice, answer=answering)
        if answering:
            return "Answered. The workflow goes on, and the owner will read why."
        refusal = f" You cannot answer it yourself: {barred}." if self.answer else ""
        return f"The owner’s card shows your advice.{refusal}"


class Withdraw(Tool):
    """Withdraw an open decision that no longer needs an answer. It approves nothing."""

    decision: Id
    reason: Prose
    evidence: Words

    def use(self, context: TurnContext) -> str:
        tx, workflow, decision = context.tx, context.workflow, _open(context, self.decision)
        inquiry = select(Inquiry.id).where(Inquiry.decision_id == decision.id)
        if decision.asker is Author.RULE or is_about_a_hold(decision) or first(tx, inquiry) is not None:
            raise NotAllowed("That card stays until the owner answers it.")
        lifecycle.withdraw(tx, workflow, decision, self.reason, self.evidence).by_pulse = True
        said = f"I withdrew {quoted(decision)}: {phrases.one_line(self.reason)}"
        log.tell_daily(tx, workflow, said, quiet=decision.asker is Author.PULSE)
        return "Withdrawn."


def require_room(context: TurnContext) -> None:
    if (waiting := len(_own(context))) >= MOST_OPEN:
        raise Refusal(f"{waiting} of your questions are unanswered already; withdraw one first.")


def _own(context: TurnContext) -> list[Decision]:
    return [each for each in cards.open_decisions(context.tx, context.workflow) if each.asker is Author.PULSE]


def _open(context: TurnContext, decision_id: int) -> Decision:
    if not (decision := own_row(context.tx, context.workflow, Decision, decision_id)):
        raise NotFound("This workflow has no decision with that id.")
    if decision.state is not DecisionState.OPEN:
        raise Conflict(f"That decision is {decision.state}, so nothing was changed.")
    if decision.expires_at and decision.expires_at <= clock.now():
        raise Conflict("That decision has expired, so nothing was changed.")
    return decision
