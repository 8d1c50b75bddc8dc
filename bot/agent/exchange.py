"""What passes between a turn and the model, and how that can fail."""

from dataclasses import dataclass
from typing import Any

from bot.agent.meter import Tokens

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    system: str
    tools: list[Any]
    messages: list[Any]
    # A person is waiting for it.
    urgent: bool


@dataclass(frozen=True)
class Reply:
    content: list[Json]
    stop_reason: str
    tokens: Tokens


class Down(Exception):
    """The same request may work later."""

    def __init__(self, sentence: str, *, retry_after: int = 0, needs_an_admin: bool = False) -> None:
        super().__init__(sentence)
        self.retry_after = retry_after
        self.needs_an_admin = needs_an_admin


class Silent(Down):
    pass


class Refused(Exception):
    """The same request will never work."""


class Unbound(Refused):
    """The transcript's thinking no longer fits its signatures."""
