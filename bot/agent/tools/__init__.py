"""The agent's tools. None takes a goal as an argument, waits for anything, or gives back much."""

import json
import logging
from collections.abc import Mapping
from contextlib import suppress

from pydantic import ValidationError

from bot.agent import transcript
from bot.agent.outside import Errand, Found
from bot.agent.tools import act, assist, conclude, decide, query, read, reflect, remember
from bot.agent.tools.tool import Tool
from bot.agent.turn_context import LIGHT_TOOLS, REFLECTION_TOOLS, TurnContext
from bot.lib.phrases import trimmed
from bot.lib.validation import explain
from bot.spec.bodies import fingerprint_of
from bot.wakeups.model_calls import Json
from pulse.errors import NotAllowed, NotFound, Refusal

logger = logging.getLogger(__name__)

# What errands brought, or why they brought nothing.
Findings = Mapping[str, Found | Refusal]

MOST_CALLS_AT_ONCE = 8
# In characters. The API refuses a request of over 32 MB.
MEDIA_ROOM = 20_000_000
# These can end a turn, so they are refused after a call that failed.
RECEIPTS = ("conclude", "write_entry")
FAULT = "That failed inside Pulse. Nothing was changed, and its result is unknown."
TOOLS: dict[str, type[Tool]] = {
    "read": read.Read,
    "query": query.Query,
    "run": act.Run,
    "hold": act.Hold,
    "change_plan": act.ChangePlan,
    "ask_builder": act.AskBuilder,
    "propose_goal": act.ProposeGoal,
    "ask_qa": act.AskQa,
    "ask_owner": decide.AskOwner,
    "advise": decide.Advise,
    "withdraw": decide.Withdraw,
    "remember": remember.Remember,
    "focus": remember.Focus,
    "concern": remember.Concern,
    "remind": assist.Remind,
    "draft": assist.Draft,
    "measure": query.Measure,
    "command": assist.Command,
    "conclude": conclude.Conclude,
    "read_entry": reflect.ReadEntry,
    "write_entry": reflect.WriteEntry,
    "raise_concern": reflect.RaiseConcern,
}


def definitions(*, reflecting: bool = False) -> list[Json]:
    return [tool.definition(name) for name, tool in TOOLS.items() if (name in REFLECTION_TOOLS) == reflecting]


def usable(context: TurnContext) -> str:
    return ", ".join(name for name in TOOLS if name in context.tools)


def errands(context: TurnContext, calls: list[Json]) -> dict[str, Errand]:
    """What the calls must have fetched. One that is refused here is refused again, with its result."""
    needed = {}
    for call in calls[:MOST_CALLS_AT_ONCE]:
        with suppress(Refusal):
            if errand := _allowed(context, call).errand(context):
                needed[call["id"]] = errand
    return needed


def answer(context: TurnContext, calls: list[Json], found: Findings) -> list[Json]:
    """Runs the model's calls, and gives one result for each, whatever becomes of it."""
    results: list[Json] = []
    for place, call in enumerate(calls):
        name = call["name"] if call["name"] in TOOLS else "unknown"
        arguments = fingerprint_of(json.dumps(call["input"], sort_keys=True))[:8]
        context.turn.calls = [*context.turn.calls, f"{name} {arguments}"]
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        try:
            if place >= MOST_CALLS_AT_ONCE:
                raise Refusal(f"Not done: make at most {MOST_CALLS_AT_ONCE} calls at once.")
            if name in RECEIPTS and any(each.get("is_error") for each in results):
                raise Refusal("Not recorded: a call before this one failed, so call again in that light.")
            with context.tx.begin_nested():
                result["content"] = _within_room(context, _use(context, call, found), results)
        except Refusal as refusal:
            result |= {"content": trimmed(str(refusal), 1_000), "is_error": True}
        except Exception:
            # An exception's text can hold anything, so it goes only to the log.
            logger.exception("The tool %s failed.", name)
            result |= {"content": FAULT, "is_error": True}
        results.append(result)
    return results


def _use(context: TurnContext, call: Json, found: Findings) -> Found:
    asked = _allowed(context, call)
    if call["name"] not in LIGHT_TOOLS or (isinstance(asked, read.Read) and asked.what == "skill"):
        context.turn.light = False
    if not asked.errand(context):
        return asked.use(context)
    # A call before it in the same reply may have made it possible only now.
    if isinstance(fetched := found.get(call["id"], Refusal("Not done; call it again by itself.")), Refusal):
        raise fetched
    return asked.take(context, fetched)


def _within_room(context: TurnContext, content: Found, results: list[Json]) -> Found:
    if isinstance(content, list):
        held = transcript.size(context.tx, context.conversation) + len(json.dumps([*results, content]))
        if held > MEDIA_ROOM:
            raise Refusal("This turn holds as many images and PDFs as it can, so that one is not shown.")
    return content


def _allowed(context: TurnContext, call: Json) -> Tool:
    name = call["name"]
    if not (tool := TOOLS.get(name)):
        raise NotFound(f"There is no such tool; use {usable(context)}.")
    if name not in context.tools:
        raise NotAllowed(f"{name} is not available in this turn, which has only {usable(context)}.")
    try:
        asked = tool.model_validate(call["input"])
    except ValidationError as error:
        raise explain(error, tool) from None
    if reason := context.why_not(name):
        raise NotAllowed(reason)
    return asked
