"""What passes between a turn and the model, and how that can fail."""

from dataclasses import dataclass
from typing import Any

from bot.wakeups.meter import Tokens

Json = dict[str, Any]

# The model's time in one turn. No one reply may take longer either.
MOST_SECONDS = 600


@dataclass(frozen=True)
class Request:
    system: str
    tools: list[Any]
    messages: list[Any]
    # A person is waiting for it.
    urgent: bool


# If this is answered just after another request failed, the model is not down.
PROBE = Request(
    system="Reply with the one word OK.",
    tools=[],
    messages=[{"role": "user", "content": [{"type": "text", "text": "Are you there?"}]}],
    urgent=False,
)


@dataclass(frozen=True)
class Reply:
    content: list[Json]
    stop_reason: str
    tokens: Tokens


class Down(Exception):
    """The same request may work later."""

    def __init__(
        self, sentence: str, *, retry_after: int = 0, needs_an_admin: bool = False, used: Tokens | None = None
    ) -> None:
        super().__init__(sentence)
        self.retry_after = retry_after
        self.needs_an_admin = needs_an_admin
        # What a reply had used when it broke off, which is billed all the same.
        self.used = used


class Busy(Down):
    """It is overloaded or rate-limits, which says nothing about the request."""


class Silent(Down):
    """Nothing came for as long as PULSE_MODEL_TIMEOUT allows."""


class Refused(Exception):
    """The same request will never work."""


class Unbound(Refused):
    """The transcript's thinking no longer fits its signatures."""
