"""Asking Pulse, the Builder's inbox, and the edits that it proposes."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlmodel import Session

from bot.actions.inquiry_rounds import Asking, rounds_of
from bot.decisions import collection, limits
from bot.execution.builder import edits, inbox, inquiries
from bot.messages import outbox
from handlers.api.calls import Call, Endpoint, Wait
from handlers.api.decisions import COLLECTED, DecisionView, WaitingCollector, view_of
from pulse.errors import NotAllowed
from storage.tables import (
    BuilderTask,
    BuilderTaskKind,
    BuilderTaskState,
    Decision,
    DecisionState,
    Inquiry,
    NextMove,
    Workflow,
)

GET_ONE = "the owner makes one with `/pulse connect`, or the operator with `pulse token SLUG --builder`"


class AnswerView(BaseModel):
    thread: str
    round: int
    answer: str | None = Field(description="null until Pulse has answered")
    ends_in: Literal["question", "decision"] | None
    owner_needed: bool
    why: str | None = Field(description="why the owner is needed")
    by_rule: bool = Field(description="no model judged it")
    next: NextMove = Field(description="whose move it is")
    may_act: bool = Field(description="true once nothing stands in the way of acting on the answer")
    decision: DecisionView | None = Field(description="the owner's card, and their answer")


class BuilderTaskView(BaseModel):
    id: str
    kind: BuilderTaskKind = Field(description="a question changes nothing; a fix may edit, never run or send")
    text: str
    at: datetime
    state: BuilderTaskState
    new: bool = Field(description="false if the inbox has listed it before")


class InboxView(BaseModel):
    inbox: list[BuilderTaskView]


class EditView(BaseModel):
    state: Literal["applied", "asked", "refused"]
    says: str
    decision: DecisionView | None


async def post_ask(call: Call) -> AnswerView:
    """Ask Pulse for status, reasons or direction, or with `done` report what you did. Act on an answer only
    when `may_act` is true. While `next` is pulse or owner, read the thread again."""
    inquiry = await call.write(inquiries.receive, call.body, call.token)
    return await _answer_after(call, inquiry, NextMove.PULSE)


async def get_ask(call: Call) -> AnswerView:
    """A thread's newest answer. `wait` holds the reply until Pulse, or the owner, has made their move."""
    inquiry = await call.read(inquiries.find, call.request.match_info["id"])
    move = NextMove.OWNER if inquiry.next_move is NextMove.OWNER else NextMove.PULSE
    return await _answer_after(call, inquiry, move)


async def get_inbox(call: Call) -> InboxView:
    """The questions and fixes that Pulse has for the Builder. `wait` holds the reply while none is new."""
    _require_builder(call, "read the inbox")
    await call.hold(outbox.topic("tasks", call.token.workflow_id), inbox.has_new)
    # What is handed to a closed connection has not been picked up.
    taken = await call.write(inbox.take) if call.request.transport else []
    return InboxView(inbox=[_task_view(task, new=new) for task, new in taken])


async def post_reply(call: Call) -> BuilderTaskView:
    """Answer a question from the inbox, or say what a fix changed."""
    _require_builder(call, "reply to the inbox")
    task = await call.write(inbox.reply, call.request.match_info["id"], call.body)
    return _task_view(task, new=False)


async def put_plan(call: Call) -> EditView:
    """State the whole shape of the work that runs elsewhere. It cannot touch what Pulse starts."""
    return await _edit(call, lambda tx, workflow: edits.put_plan(tx, workflow, call.body, call.author))


async def post_soul(call: Call) -> EditView:
    """Propose a new soul. The owner gets the difference on a card."""
    if not call.token.builder:
        raise NotAllowed(f"Only a Builder’s token can propose a soul; {GET_ONE}.")
    return await _edit(call, lambda tx, workflow: edits.propose_soul(tx, workflow, call.body))


async def _edit(call: Call, edit: Callable[[Session, Workflow], Decision | str]) -> EditView:
    def write(tx: Session, workflow: Workflow) -> DecisionView | str:
        with limits.counted_edit(tx, workflow):
            result = edit(tx, workflow)
        return result if isinstance(result, str) else view_of(tx, result)

    decision = await call.write(write)
    if isinstance(decision, str):
        return EditView(state="applied", says=decision, decision=None)
    if decision.state is DecisionState.OPEN:
        return EditView(state="asked", says="That needs approval, so it is on a card.", decision=decision)
    return EditView(state="refused", says="That was asked before, and not approved.", decision=decision)


def _require_builder(call: Call, doing: str) -> None:
    if not call.token.builder or call.token.run:
        raise NotAllowed(f"Only a Builder’s lasting token can {doing}; {GET_ONE}.")


async def _answer_after(call: Call, inquiry: Inquiry, move: NextMove) -> AnswerView:
    topic = outbox.topic("inquiry", inquiry.id)
    await call.hold(topic, lambda tx, workflow: _answer_view(tx, workflow, inquiry.key).next is not move)
    return await call.write(_handed_over, inquiry.key, call.query.collector)


def _handed_over(tx: Session, workflow: Workflow, key: str, collector: str | None) -> AnswerView:
    inquiry, view = inquiries.find(tx, workflow, key), _answer_view(tx, workflow, key)
    approval = tx.get(Decision, inquiry.decision_id) if inquiry.decision_id and view.may_act else None
    if approval and not collection.collect(tx, approval, collector):
        view.next, view.may_act, view.why = NextMove.NOBODY, False, COLLECTED
    return view


def _answer_view(tx: Session, workflow: Workflow, key: str) -> AnswerView:
    inquiry = inquiries.find(tx, workflow, key)
    last = rounds_of(inquiry)[-1]
    decision = tx.get(Decision, inquiry.decision_id) if inquiry.decision_id else None
    lapsed = decision is not None and decision.closed_at is not None and decision.answer is None
    move = NextMove.NOBODY if lapsed else inquiry.next_move
    return AnswerView(
        thread=inquiry.key,
        round=len(inquiry.rounds),
        answer=last.answer,
        ends_in=last.ends_in,
        owner_needed=last.owner_needed is not None,
        why=last.owner_needed,
        by_rule=last.by_rule,
        next=move,
        may_act=move is NextMove.ASKER and last.ends_in == "decision",
        decision=view_of(tx, decision) if decision else None,
    )


def _task_view(task: BuilderTask, *, new: bool) -> BuilderTaskView:
    return BuilderTaskView(id=task.key, kind=task.kind, text=task.text, at=task.at, state=task.state, new=new)


ENDPOINTS = [
    Endpoint("POST", "/v1/ask", post_ask, "ask_pulse", Asking, query=WaitingCollector),
    Endpoint("GET", "/v1/ask/{id}", get_ask, "get_answer", query=WaitingCollector),
    Endpoint("GET", "/v1/inbox", get_inbox, "read_inbox", query=Wait),
    Endpoint("POST", "/v1/inbox/{id}/reply", post_reply, "reply_to_inbox", inbox.Reply),
    Endpoint("PUT", "/v1/plan", put_plan, "put_plan", edits.PlanShape),
    Endpoint("POST", "/v1/soul", post_soul, "propose_soul", edits.SoulEdit),
]
