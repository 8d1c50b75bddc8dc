"""What a person is told when Pulse, not they, went wrong."""

import logging
import secrets
import sys

from jobs.slack.web_api import Unavailable
from pulse.errors import Refusal
from storage.disk import Unwritable
from storage.postgres import Unreachable

logger = logging.getLogger(__name__)


def apology() -> Refusal:
    """Words the exception being handled for a person. Its own text stays in the log, under a reference."""
    error = sys.exception()
    if isinstance(error, Refusal):
        return error
    if isinstance(error, Unavailable):
        return Refusal(
            "Slack is not answering my questions just now, so nothing was changed; try again shortly."
        )
    if isinstance(error, Unwritable):
        return Refusal("I cannot store anything just now, so nothing was changed; try again shortly.")
    if isinstance(error, Unreachable):
        # A connection can be lost after the commit and before word of it.
        return Refusal("I cannot reach my database just now, so that may not have been done; check shortly.")
    reference = secrets.token_hex(3)
    logger.exception("Fault %s", reference)
    return Refusal(
        f"That went wrong on my side, and nothing was changed. Admins find it in the log as {reference}."
    )
