"""What a test has the stand-in reply, and how it reads what Pulse sent."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from bot.wakeups.prompt_files import prompt
from storage.tables import TurnKind


@dataclass
class Reply:
    blocks: list
    stop_reason: str | None = None
    output_tokens: int | None = None
    # Tokens spent before the first block. They count against max_tokens.
    thinking: int = 0

    def __add__(self, other):
        return Reply(self.blocks + other.blocks)


@dataclass
class Failure:
    """With status 200 it comes in mid-stream."""

    status: int
    kind: str = "api_error"
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    code: str | None = None


@dataclass
class Wire:
    """A reply that travels badly: only its first `events` arrive, with `pause` seconds before each."""

    reply: Reply
    events: int | None = None
    pause: float = 0
    # What follows them: "end", "cut" or "silence".
    then: str = "end"


OVERLOADED_MID_STREAM = Failure(200, "overloaded_error", "Overloaded")


def say(text, **how):
    return Reply([{"type": "text", "text": text}], **how)


def call(tool, /, **arguments):
    """Add several to make them in one reply."""
    return Reply([{"type": "tool_use", "name": tool, "input": arguments}])


@dataclass
class Request:
    body: dict
    usage: dict
    at: datetime

    @property
    def _turn(self):
        """Its kind and its messages, told by the product's own prompts so that no test pins their words."""
        messages = self.body["messages"]
        for place in reversed(range(len(messages))):
            first = messages[place]["content"][0]
            for kind in TurnKind if messages[place]["role"] == "user" else ():
                if f"\n{prompt(kind).partition('{')[0]}" in first.get("text", ""):
                    return kind, messages[place:]
        raise AssertionError("The request has no task.")

    @property
    def kind(self):
        return self._turn[0]

    @property
    def opening(self):
        return self._turn[1][0]["content"][0]["text"]

    @property
    def step(self):
        """How many replies this turn has had."""
        return sum(message["role"] == "assistant" for message in self._turn[1])

    @property
    def results(self):
        """Of the calls in the last reply."""
        return [block for block in self.body["messages"][-1]["content"] if block["type"] == "tool_result"]

    @property
    def result(self):
        return "\n".join(str(block["content"]) for block in self.results)

    @property
    def enclosed(self):
        """The blocks that came with a person's message."""
        return self._turn[1][1]["content"]

    @property
    def length(self):
        """How many messages it has, besides the one that is enclosed for this turn alone."""
        return len(self.body["messages"]) - bool(self.enclosed)

    @property
    def beside(self):
        """Their text."""
        return "\n".join(block.get("text", "") for block in self.enclosed)

    @property
    def everything(self):
        blocks = [block for message in self.body["messages"] for block in message["content"]]
        return "\n".join(
            str(block.get("text") or block.get("content") or block.get("input") or "") for block in blocks
        )

    def number(self, after):
        """The last id that follows a word in this turn's opening, as in "decision 7" or "Message 3"."""
        return int(re.findall(rf"{after} (\d+)", self.opening, re.IGNORECASE)[-1])

    @property
    def weighted_tokens(self):
        usage = self.usage
        return (
            usage["input_tokens"]
            + 1.25 * usage["cache_creation_input_tokens"]
            + 0.1 * usage["cache_read_input_tokens"]
        )


def routine(request):
    """The least that each kind of turn asks for."""
    if request.kind in ("check", "review_gate") and request.step == 0:
        return call("read", what="overview")
    if request.kind == "check":
        status = re.search(r"is (not measured|off track|at risk|on track)", request.result)
        return call(
            "conclude",
            outcome=status[1] if status else "at_risk",
            summary="The number and the runs are as the status says.",
        )
    if request.kind in ("talk", "request", "qa") and request.results:
        return say("Done.")
    if request.kind == "reflection":
        stores = re.findall(r"(?m)^Due: (\w+)", request.opening)
        return sum((call("write_entry", store=store) for store in stores), Reply([]))
    receipts = {
        "review_gate": {"outcome": "none"},
        "review_dashboard": {"outcome": "dashboard"},
        "review_finalize": {"outcome": "done", "days": 7},
        "plan_review": {"outcome": "sound"},
        "inquiry": {"outcome": "none"},
        "evaluation": {"outcome": "cannot_tell"},
    }
    return (
        call("conclude", summary="Nothing stands out.", **receipts[request.kind])
        if request.kind in receipts
        else say("-")
    )
