"""Times and ids in a workflow's reports. Whatever could be read two ways is refused."""

import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from bot.errors import Refusal

# fromisoformat alone would read the Unix time 1801011200 as a day in 1801.
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def new_id() -> str:
    return os.urandom(16).hex()


def now() -> str:
    return datetime.now(UTC).isoformat()


def parse_at(text: str) -> str:
    """A date stays a date, because Pulse takes it for that whole day in the goal's time zone."""
    if re.fullmatch(_DATE, text):
        with suppress(ValueError):
            return date.fromisoformat(text).isoformat()
    if moment := _moment(text):
        return moment.isoformat()
    raise Refusal(f"--at {text!r} is not a date or a time; write 2027-03-31 or 2027-03-31T09:00:00Z.")


def parse_expiry(text: str) -> datetime:
    if duration := re.fullmatch(r"([0-9]{1,5})([smhdw])", text):
        return datetime.now(UTC) + timedelta(**{_UNITS[duration[2]]: int(duration[1])})
    if moment := _moment(text):
        return moment
    raise Refusal(f"--expires {text!r} is not a duration or a time; write 12h, 3d or 2027-03-31T09:00:00Z.")


def _moment(text: str) -> datetime | None:
    """A time with no offset is this machine's."""
    if re.match(rf"{_DATE}(?:[T ]|$)", text):
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(text).astimezone(UTC)
    return None
