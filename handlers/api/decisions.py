"""Asking the owner, waiting for the answer, and saying what came of it."""

from functools import partial
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import Session

from bot.decisions import collection, lifecycle, questions, standing_answers
from bot.decisions.models import Answer, Question, answer_of, options_of
from bot.decisions.unmasked import whole
from bot.messages import outbox
from bot.spec.bodies import Body, Key
from handlers.api.calls import Call, Endpoint
from handlers.api.long_poll import Wait, hold
from storage.tables import Decision, DecisionKey, DecisionState, Workflow

COLLECTED = "An approval holds once, and this one has gone to another caller or to its callback."
TO_COLLECT = (
    "An option was chosen, and only the one caller that collects it is told which: "
    "repeat `pulse decide` with its --id and --wait, or use get_decision or GET /v1/decisions/ID."
)


class Collector(Body):
    collector: Key | None = Field(
        default=None,
        description="a random name of your own, the same in each call. An approval is given to one caller, "
        "and can be read again only under the name that collected it",
    )


class AskingCollector(Collector):
    # Programs written when this call took no query may send one that means nothing.
    model_config = ConfigDict(extra="ignore")


class WaitingCollector(Collector, Wait):
    pass


class DecisionView(BaseModel):
    id: str
    state: DecisionState | Literal["collected"]
    question: str
    options: list[str]
    answer: Answer | None
    outcome: str | None
    collected_answer: Answer | None = Field(
        default=None, description="in place of answer, an approval that is another's: not to be acted on"
    )


def view_of(decision: Decision, key: DecisionKey | None = None) -> DecisionView:
    left, decision = key is not None and key.withdrawn, whole(decision)
    return DecisionView(
        id=key.key if key else decision.key,
        state=DecisionState.WITHDRAWN if left else decision.state,
        question=decision.question,
        options=[option.label for option in options_of(decision)],
        answer=None if left else answer_of(decision),
        outcome=decision.outcome,
    )


def listed(decision: Decision) -> DecisionView:
    """For a list that every caller may read, and so without an approval's option."""
    view = view_of(decision)
    if view.answer and collection.holds_once(decision):
        # Released clients print each answer's option or else its text.
        view.answer = view.answer.model_copy(update={"option": None, "text": TO_COLLECT})
    return view


async def post_decision(call: Call) -> DecisionView:
    """Ask the owner. A standing answer comes back at once."""
    question = call.body.model_copy(update={"run": call.token.run or call.body.run})
    may_call = call.services.settings.pulse_callbacks

    def write(tx: Session, workflow: Workflow) -> DecisionView:
        key, decision = questions.ask(tx, workflow, question, call.author, may_call=may_call)
        return _handed_over(tx, workflow, key, decision, call.query.collector, asking=True)

    return await call.write(write)


async def get_decision(call: Call) -> DecisionView:
    """A decision's state and answer. `wait` holds the reply while it is open, and marks it as blocking.
    Reading an approval collects it: act on `answer.option` only."""
    name, collector = call.request.match_info["id"], call.query.collector
    key, decision = await call.read(lambda tx, workflow: questions.find(tx, workflow, name))
    if call.query.wait and view_of(decision, key).state is DecisionState.OPEN:
        await call.write(
            lambda tx, workflow: questions.wait_for(tx, workflow, questions.find(tx, workflow, name)[1])
        )
        await hold(call, outbox.topic("decision", decision.id), partial(_is_settled, name=name))
        key, decision = await call.read(lambda tx, workflow: questions.find(tx, workflow, name))
    # An answer that is handed to a closed connection has not been picked up.
    if decision.answer is None or call.request.transport is None:
        return view_of(decision, key)
    return await call.write(
        lambda tx, workflow: _handed_over(tx, workflow, *questions.find(tx, workflow, name), collector)
    )


async def post_applied(call: Call) -> DecisionView:
    """Say that the answer was carried out, or could not be."""

    def write(tx: Session, workflow: Workflow) -> DecisionView:
        key, decision = questions.find(tx, workflow, call.request.match_info["id"])
        lifecycle.report_applied(tx, workflow, key, decision, call.body)
        return view_of(decision, key)

    return await call.write(write)


async def post_withdraw(call: Call) -> DecisionView:
    """Take back a question that is not answered yet."""

    def write(tx: Session, workflow: Workflow) -> DecisionView:
        key, decision = questions.find(tx, workflow, call.request.match_info["id"])
        lifecycle.withdraw_for(tx, workflow, key, decision, call.body)
        return view_of(decision, key)

    return await call.write(write)


def _handed_over(
    tx: Session,
    workflow: Workflow,
    key: DecisionKey,
    decision: Decision,
    collector: str | None,
    *,
    asking: bool = False,
) -> DecisionView:
    view = view_of(decision, key)
    if view.answer and standing_answers.is_forgotten(tx, decision):
        view.state, view.answer, view.outcome = DecisionState.WITHDRAWN, None, questions.FORGOTTEN
    elif view.answer and not collection.collect(tx, workflow, decision, collector, asking=asking):
        view.answer, view.collected_answer = None, view.answer
        if view.state is DecisionState.ANSWERED:
            view.state, view.outcome = "collected", COLLECTED
    return view


def _is_settled(tx: Session, workflow: Workflow, name: str) -> bool:
    key, decision = questions.find(tx, workflow, name)
    return view_of(decision, key).state is not DecisionState.OPEN


# An id is the asker's own, and may hold braces.
_ONE = "/v1/decisions/{id:[^/]+}"

ENDPOINTS = [
    Endpoint("POST", "/v1/decisions", post_decision, DecisionView, Question, query=AskingCollector),
    Endpoint("GET", _ONE, get_decision, DecisionView, query=WaitingCollector),
    Endpoint("POST", f"{_ONE}/applied", post_applied, DecisionView, lifecycle.Result),
    Endpoint("POST", f"{_ONE}/withdraw", post_withdraw, DecisionView, lifecycle.Withdrawal),
]
