"""What Pulse says when it will not do something."""


class Refusal(Exception):
    """One sentence for a person: the cause and the mend. Raising it undoes the whole write."""

    def __init__(self, sentence: str, *, field: str | None = None) -> None:
        super().__init__(sentence)
        self.field = field


class NotFound(Refusal):
    pass


class NotAllowed(Refusal):
    pass


class Conflict(Refusal):
    """The request disagrees with what is already stored."""
