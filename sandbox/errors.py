"""The ways in which the stand-in says no."""

from typing import Any


class SlackError(Exception):
    """Slack's answer to a call that it will not carry out, under Slack's own error name."""

    def __init__(self, error: str, *reasons: str, **fields: Any) -> None:
        super().__init__(": ".join([error, *reasons]))
        self.error = error
        self.reasons = list(reasons)
        self.fields = fields


class Malformed(SlackError):
    """A refusal that shows a bug in the app, whatever state the workspace is in."""


class Unsupported(SlackError):
    """Well-formed blocks that this workspace does not have."""


class Impossible(Exception):
    """A person could not do this in Slack's client."""


class Incomplete(Impossible):
    """Slack's client would hold this form back and mark these blocks."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(f"The form cannot be sent: {errors}")
        self.errors = errors


class NotAcknowledged(Exception):
    """The app did not acknowledge a delivery in time."""


class NotConnected(NotAcknowledged):
    """There was no app to deliver to."""
