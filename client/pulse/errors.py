"""What Pulse says when it will not do something."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta

# A control character, so that no text that Pulse accepts can pass for it.
PERSON = "\x1a"


class Refusal(Exception):
    """One sentence for a person: the cause and the mend. Raising it undoes the whole write.

    Each PERSON in the sentence stands for one of `people`, whom Slack shows by name.
    """

    def __init__(self, sentence: str, *, field: str | None = None, people: Sequence[str] = ()) -> None:
        super().__init__(sentence)
        self.field = field
        self.people = list(people)


class NotFound(Refusal):
    pass


class NotAllowed(Refusal):
    pass


class Conflict(Refusal):
    """The request disagrees with what is already stored."""


class TooMany(Refusal):
    """The same request will be taken later."""

    def __init__(self, sentence: str, *, retry_after: timedelta) -> None:
        super().__init__(sentence)
        self.retry_after = retry_after


def shortened(text: str, longest: int = 64) -> str:
    """Text cut to fit in a sentence. The cut is marked, so that half an address does not become a link."""
    return text if len(text) <= longest else text[: longest - 1] + "…"
