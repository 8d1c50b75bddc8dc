"""The tools for decisions: asking, advising, answering and withdrawing."""

from typing import Literal

from pydantic import Field, ValidationError
from sqlmodel import select

from bot.agent.tools.tool import Arguments, CardProse, Id, Prose, Tool, Words, outcome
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
from pulse.errors import Conflict, NotAllowed, NotFound, Refusal
from storage.queries import first
from storage.tables import Author, Decision, DecisionKind, DecisionState, Inquiry

MOST_OPEN = 5


class AskOwner(Arguments):
    """Ask the owner one clear question that memory does not answer, or for what only they can do, with
    2 to 5 short options. Recommend one unless it is a matter of taste. The answer only informs you: to get
    something done, call its tool."""

    question: CardProse
    options: list[str] = Field(min_length=2, max_length=5)
    recommend: str | None = None
    why: CardProse | None = None
    preference: bool = Field(default=False, description="the answer should stand from now on")


class Advise(Arguments):
    """Recommend an option of the workflow's open decision. Leave option out for "I don't know your
    preference". With answer true, at answer act, it is your answer and the work goes on."""

    decision: Id
    option: str | None = Field(default=None, max_length=300)
    why: CardProse
    evidence: Words | None = None
    confidence: Literal["low", "medium", "high"] = "low"
    answer: bool = False


class Withdraw(Arguments):
    """Withdraw an open decision that no longer needs an answer. It approves nothing."""

    decision: Id
    reason: Prose
    evidence: Words


def ask_owner(context: TurnContext, asked: AskOwner) -> str:
    tx, workflow = context.tx, context.workflow
    own = [each for each in cards.open_decisions(tx, workflow) if each.asker is Author.PULSE]
    if same := next((each for each in own if whole(each).subject == asked.question), None):
        raise Conflict(f"That is already open, as decision {same.id}.")
    if len(own) >= MOST_OPEN:
        raise Refusal(f"{len(own)} of your questions are unanswered already; withdraw one first.")
    fields = asked.model_dump(exclude={"preference"}) | {
        "kind": DecisionKind.PREFERENCE if asked.preference else DecisionKind.APPROVAL,
        "why": asked.why if asked.recommend else None,
    }
    try:
        question = Question.model_validate(fields)
    except ValidationError as error:
        raise explain(error, Question) from None
    prepared = Prepared(
        [Option(label=each.label) for each in question.offered],
        may_stand=asked.preference,
        at_once=context.address is not None,
        requesters=context.actor.prompted_by,
    )
    decision = ask(tx, workflow, question, Author.PULSE, prepared)[1]
    if decision.state is not DecisionState.OPEN:
        return outcome(decision)
    if not asked.recommend:
        why = asked.why and masked(decision, asked.why)
        decision.recommendation = Recommendation(option=None, why=why, author=Author.PULSE).model_dump_json()
    return f"Asked, as decision {decision.id}. The answer will wake you."


def advise(context: TurnContext, asked: Advise) -> str:
    tx, workflow, decision = context.tx, context.workflow, _open(context, asked.decision)
    advice = Recommendation(author=Author.PULSE, **asked.model_dump(exclude={"decision", "answer"}))
    advice.why = masked(decision, asked.why)
    barred = recommendations.why_not_answer(tx, workflow, decision, advice)
    answering = asked.answer and not barred
    recommendations.advise(tx, workflow, decision, advice, answer=answering)
    if answering:
        return "Answered. The workflow goes on, and the owner will read why."
    refusal = f" You cannot answer it yourself: {barred}." if asked.answer else ""
    return f"The owner’s card shows your advice.{refusal}"


def withdraw(context: TurnContext, asked: Withdraw) -> str:
    tx, workflow, decision = context.tx, context.workflow, _open(context, asked.decision)
    if decision.asker is Author.RULE or is_about_a_hold(decision) or _is_an_inquirys(context, decision):
        raise NotAllowed("That card stays until the owner answers it.")
    lifecycle.withdraw(tx, workflow, decision, asked.reason, asked.evidence).by_pulse = True
    said = f"I withdrew {quoted(decision)}: {phrases.one_line(asked.reason)}"
    log.note(tx, workflow, said, quiet=decision.asker is Author.PULSE)
    return "Withdrawn."


def _is_an_inquirys(context: TurnContext, decision: Decision) -> bool:
    return first(context.tx, select(Inquiry.id).where(Inquiry.decision_id == decision.id)) is not None


def _open(context: TurnContext, decision_id: int) -> Decision:
    decision = context.tx.get(Decision, decision_id)
    if decision is None or decision.workflow_id != context.workflow.id:
        raise NotFound("This workflow has no decision with that id.")
    if decision.state is not DecisionState.OPEN:
        raise Conflict(f"That decision is {decision.state}, so nothing was changed.")
    if decision.expires_at and decision.expires_at <= clock.now():
        raise Conflict("That decision has expired, so nothing was changed.")
    return decision


TOOLS = [
    Tool("ask_owner", AskOwner, ask_owner),
    Tool("advise", Advise, advise),
    Tool("withdraw", Withdraw, withdraw),
]
