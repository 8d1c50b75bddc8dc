"""Repeats a call until Pulse answers, as after a restart."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import datetime, timezone

from pulse.api import Busy, Json, Unreachable
from pulse.notices import tell

RETRY_SECONDS = 1
LONGEST_REST_SECONDS = 60


def with_retries(call: Callable[[], Json], expiry: datetime | None) -> Json:
    while True:
        try:
            return call()
        except Unreachable as error:
            if expiry and datetime.now(timezone.utc) > expiry:
                raise
            tell(f"{error} Trying again until it answers.")
            asked_for = min(error.seconds, LONGEST_REST_SECONDS) if isinstance(error, Busy) else 0
            time.sleep(max(RETRY_SECONDS, asked_for))
