"""The tool that gives a turn's receipt. Only a receipt, never the model's prose, counts as done."""

import re

from pydantic import Field

from bot.agent.tools.tool import Arguments, Prose, Tool
from bot.agent.turn_context import Receipt, TurnContext
from pulse.errors import Refusal


class Conclude(Arguments):
    """Record the result that the task asks for. The turn ends when nothing more is owed."""

    outcome: str = Field(max_length=200)
    summary: Prose = Field(description="for the owner, in plain words")
    days: int | None = Field(default=None, ge=1, le=7, description="until the next full review")


def conclude(context: TurnContext, given: Conclude) -> str:
    turn = context.turn
    if not turn.owed:
        raise Refusal("This turn has concluded already.")
    outcome = re.sub(r"[ -]", "_", given.outcome.strip().lower())
    turn.summary = given.summary
    context.conclude(Receipt(outcome, given.summary, given.days))
    # Where several results are owed, the outcome names the one that this is.
    turn.owed = [each for each in turn.owed if each != outcome] if len(turn.owed) > 1 else []
    return f"Recorded. Still to conclude: {', '.join(turn.owed)}." if turn.owed else "Recorded."


TOOLS = [Tool("conclude", Conclude, conclude)]
