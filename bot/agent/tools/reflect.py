"""A reflection's tools. None that writes takes a step's name, so no other step's entry can be written."""

from typing import Literal

from pydantic import Field

from bot.agent.tools.tool import Arguments, Tool, Words
from bot.agent.turn_context import TurnContext
from bot.memory import concerns, learnings
from bot.wakeups import agent_queue
from storage.tables import Run, Store


class ReadEntry(Arguments):
    """Read another step's entries in full."""

    step: str = Field(max_length=200)


class WriteEntry(Arguments):
    """Replace your step's entry in a store with `text`, whole and tidied; `summary` is its one line in the
    index. Leave both out if it needs no change; an empty text deletes it. The turn ends once every store
    that is due has had a call."""

    store: Literal["learnings", "knowledge"]
    summary: str | None = Field(default=None, max_length=1_000)
    text: str | None = Field(default=None, max_length=200_000)


class RaiseConcern(Arguments):
    """Report a defect. To repeat an open concern, give its summary word for word."""

    severity: Literal["low", "medium", "high"]
    classification: Literal["bug", "data", "access", "cost", "design", "other"]
    summary: Words
    impact: Words
    evidence: Words
    reproduction: Words


def read_entry(context: TurnContext, asked: ReadEntry) -> str:
    known = learnings.readable(context.tx, context.workflow, context.wakeups[0].step)
    its = [
        f"{each.store}: {agent_queue.quoted(each.text, 5_000)}" for each in known if each.step == asked.step
    ]
    return "\n".join(its) or "That step has no entry that you may read; the index lists those that do."


def write_entry(context: TurnContext, asked: WriteEntry) -> str:
    step, store = context.wakeups[0].step or "", Store(asked.store)
    learnings.write(context.tx, context.workflow, step, store, asked.summary, asked.text)
    context.turn.owed = [each for each in context.turn.owed if each != store]
    return "Recorded."


def raise_concern(context: TurnContext, asked: RaiseConcern) -> str:
    [wakeup] = context.wakeups
    run = context.tx.get(Run, wakeup.about) if wakeup.about else None
    report = concerns.ConcernReport(**asked.model_dump())
    concerns.raise_concern(context.tx, context.workflow, report, run.key if run else None, wakeup.step)
    return "Recorded."


TOOLS = [
    Tool("read_entry", ReadEntry, read_entry),
    Tool("write_entry", WriteEntry, write_entry),
    Tool("raise_concern", RaiseConcern, raise_concern),
]
