"""Times and ids in a workflow's reports. Whatever could be read two ways is refused."""

import os
import re
from datetime import UTC, datetime, timedelta

from pulse.errors import Refusal
from pulse.metric_lines import parse_moment

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def new_id() -> str:
    return os.urandom(16).hex()


def now() -> str:
    return datetime.now(UTC).isoformat()


def parse_expiry(text: str) -> datetime:
    if duration := re.fullmatch(r"([0-9]{1,5})([smhdw])", text):
        return datetime.now(UTC) + timedelta(**{_UNITS[duration[2]]: int(duration[1])})
    if moment := parse_moment(text):
        return moment
    raise Refusal(f"--expires {text!r} is not a duration or a time; write 12h, 3d or 2027-03-31T09:00:00Z.")
