"""Asking the owner, waiting for the answer, and saying what came of it."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import Session

from bot.decisions import collection, lifecycle, questions, standing_answers
from bot.decisions.models import Answer, Question, options_of
from bot.decisions.unmasked import answer_for_asker, whole
from bot.messages import outbox
from bot.spec.bodies import Body, Key
from bot.workflows import attachments
from handlers.api.calls import Call, Endpoint, Wait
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


def view_of(tx: Session, decision: Decision, key: DecisionKey | None = None) -> DecisionView:
    answer, left, decision = (
        answer_for_asker(tx, decision),
        key is not None and key.withdrawn,
        whole(decision),
    )
    return DecisionView(
        id=key.key if key else decision.key,
        state=DecisionState.WITHDRAWN if left else decision.state,
        question=decision.question,
        options=[option.label for option in options_of(decision)],
        answer=None if left else answer,
        outcome=decision.outcome,
    )


def listed(tx: Session, decision: Decision) -> DecisionView:
    """A decision for a list that every caller may read, and so without an approval's option."""
    view = view_of(tx, decision)
    if view.answer and collection.holds_once(decision):
        # Released clients print each answer's option or else its text.
        view.answer = view.answer.model_copy(update={"option": None, "draft": None, "text": TO_COLLECT})
    return view


async def post_decision(call: Call) -> DecisionView:
    """Ask the owner. A standing answer comes back at once."""
    question = call.body.model_copy(update={"run": call.token.run or call.body.run})
    may_call = call.services.settings.pulse_callbacks

    def write(tx: Session, workflow: Workflow) -> DecisionView:
        key, decision = questions.ask(tx, workflow, question, call.author, may_call=may_call)
        # A program with no name polls next, and could not then be told from a rival. So the poll collects.
        if not (call.query.collector or key.withdrawn) and collection.is_there_to_collect(tx, decision):
            unread = {"state": DecisionState.OPEN, "answer": None, "outcome": TO_COLLECT}
            return view_of(tx, decision, key).model_copy(update=unread)
        return _handed_over(tx, key, decision, call.query.collector)

    return await call.write(write)


async def get_decision(call: Call) -> DecisionView:
    """A decision's state and answer. `wait` holds the reply while it is open, and marks it as blocking.
    Reading an approval collects it: act on `answer.option` only."""
    find = partial(questions.find, key=call.request.match_info["id"])

    def look(tx: Session, workflow: Workflow) -> DecisionView:
        key, decision = find(tx, workflow)
        return view_of(tx, decision, key)

    def block(tx: Session, workflow: Workflow) -> int:
        _, decision = find(tx, workflow)
        questions.wait_for(tx, workflow, decision)
        return decision.id

    view = await call.read(look)
    if call.query.wait and view.state is DecisionState.OPEN:
        topic = outbox.topic("decision", await call.write(block))
        await call.hold(topic, lambda tx, workflow: look(tx, workflow).state is not DecisionState.OPEN)
        view = await call.read(look)
    # An answer that is handed to a closed connection has not been picked up.
    if view.answer is None or call.request.transport is None:
        return view
    return await call.write(lambda tx, workflow: _handed_over(tx, *find(tx, workflow), call.query.collector))


async def post_applied(call: Call) -> DecisionView:
    """Say that the answer was carried out, or could not be."""
    return await _change(call, lifecycle.report_applied)


async def post_withdraw(call: Call) -> DecisionView:
    """Take back a question that is not answered yet."""
    return await _change(call, lifecycle.withdraw_for)


async def _change(call: Call, change: Callable[..., None]) -> DecisionView:
    def write(tx: Session, workflow: Workflow) -> DecisionView:
        key, decision = questions.find(tx, workflow, call.request.match_info["id"])
        change(tx, workflow, key, decision, call.body)
        return view_of(tx, decision, key)

    return await call.write(write)


def _handed_over(tx: Session, key: DecisionKey, decision: Decision, collector: str | None) -> DecisionView:
    view = view_of(tx, decision, key)
    if view.answer and standing_answers.is_forgotten(tx, decision):
        view.state, view.answer, view.outcome = DecisionState.WITHDRAWN, None, questions.FORGOTTEN
    elif view.answer and not collection.collect(tx, decision, collector):
        view.answer, view.collected_answer = None, view.answer
        if view.state is DecisionState.ANSWERED:
            view.state, view.outcome = "collected", COLLECTED
    return view


ENDPOINTS = [
    Endpoint(
        "POST",
        "/v1/decisions",
        post_decision,
        "ask_owner",
        Question,
        query=AskingCollector,
        largest_body=attachments.LARGEST_BODY,
    ),
    Endpoint("GET", "/v1/decisions/{id}", get_decision, "get_decision", query=WaitingCollector),
    Endpoint("POST", "/v1/decisions/{id}/applied", post_applied, "mark_applied", lifecycle.Result),
    Endpoint("POST", "/v1/decisions/{id}/withdraw", post_withdraw, "withdraw_decision", lifecycle.Withdrawal),
]
