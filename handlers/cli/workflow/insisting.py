"""Waiting through a restart of Pulse."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from handlers.cli.workflow.client import Json, Unreachable
from handlers.cli.workflow.notices import tell

RETRY_SECONDS = 1


def insist(call: Callable[[], Json], expiry: datetime | None) -> Json:
    while True:
        try:
            return call()
        except Unreachable as error:
            if expiry and datetime.now(UTC) > expiry:
                raise
            tell(f"{error} Trying again until it answers.")
            time.sleep(RETRY_SECONDS)
