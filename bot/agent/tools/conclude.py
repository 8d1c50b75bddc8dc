"""The tool that gives a turn's receipt. Only a receipt, never the model's prose, counts as done."""

import re

from pydantic import Field

from bot.agent.tools.tool import Prose, Tool
from bot.agent.turn_context import Receipt, TurnContext
from pulse.errors import Refusal


class Conclude(Tool):
    """Record the result that the task asks for. The turn ends when nothing more is owed."""

    outcome: str = Field(max_length=200)
    summary: Prose = Field(description="for the owner, in plain words")
    days: int | None = Field(default=None, ge=1, le=7, description="until the next full review")

    def use(self, context: TurnContext) -> str:
        turn = context.turn
        if not turn.owed:
            raise Refusal("This turn has concluded already.")
        outcome = re.sub(r"[ -]", "_", self.outcome.strip().lower())
        turn.summary = self.summary
        context.conclude(Receipt(outcome, self.summary, self.days))
        # Where several results are owed, the outcome names the one that this is.
        turn.owed = [each for each in turn.owed if each != outcome] if len(turn.owed) > 1 else []
        return f"Recorded. Still to conclude: {', '.join(turn.owed)}." if turn.owed else "Recorded."
