"""A reflection's tools. None that writes takes a step's name, so no other step's entry can be written."""

from typing import Literal

from pydantic import Field

from bot.agent.tools.tool import Tool, Words
from bot.agent.turn_context import TurnContext
from bot.memory import concerns, learnings
from bot.wakeups.agent_queue import quoted
from storage.tables import Run, Store


class ReadEntry(Tool):
    """Read another step's entries in full."""

    step: str = Field(max_length=200)

    def use(self, context: TurnContext) -> str:
        known = learnings.readable(context.tx, context.workflow, context.wakeups[0].step)
        its = [f"{each.store}: {quoted(each.text, 5_000)}" for each in known if each.step == self.step]
        return "\n".join(its) or "That step has no entry that you may read; the index lists those that do."


class WriteEntry(Tool):
    """Replace your step's entry in a store with `text`, whole and tidied; `summary` is its one line in the
    index. Leave both out if it needs no change; an empty text deletes it. The turn ends once every store
    that is due has had a call."""

    store: Literal["learnings", "knowledge"]
    summary: str | None = Field(default=None, max_length=1_000)
    text: str | None = Field(default=None, max_length=200_000)

    def use(self, context: TurnContext) -> str:
        step, store = context.wakeups[0].step or "", Store(self.store)
        learnings.write(context.tx, context.workflow, step, store, self.summary, self.text)
        context.turn.owed = [each for each in context.turn.owed if each != store]
        return "Recorded."


class RaiseConcern(Tool):
    """Report a defect. To repeat an open concern, give its summary word for word."""

    severity: Literal["low", "medium", "high"]
    classification: Literal["bug", "data", "access", "cost", "design", "other"]
    summary: Words
    impact: Words
    evidence: Words
    reproduction: Words

    def use(self, context: TurnContext) -> str:
        [wakeup] = context.wakeups
        run = context.tx.get(Run, wakeup.about) if wakeup.about else None
        report = concerns.ConcernReport(**self.model_dump())
        concerns.raise_concern(context.tx, context.workflow, report, run.key if run else None, wakeup.step)
        return "Recorded."
