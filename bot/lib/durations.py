"""Lengths of time, as people type them and as Pulse writes them."""

import re
from datetime import timedelta
from functools import lru_cache
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from bot.lib.validation import as_validator, shown
from pulse.errors import Refusal

SECONDS_IN = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
LONGEST = timedelta(days=3650)

_PART = re.compile(
    r"(?:(?P<amount>[0-9]{1,20}(?:\.[0-9]{1,9})?) ?|(?:an?|one) )"
    r"(?P<unit>weeks?|wks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms])(?![a-z])"
    r"(?:,? and |,? )?"
)


@lru_cache(maxsize=256)
def parse_duration(text: str) -> timedelta:
    typed = " ".join(text.split())
    if re.fullmatch(r"[0-9]{1,20} ?M", typed):
        raise Refusal(f"{shown(text)} could be minutes or months; write minutes as 15m and a month as 30d.")
    if re.search(r"month|year", typed, re.IGNORECASE):
        raise Refusal(f"{shown(text)} has no fixed length; write it in days or weeks, such as 30d.")
    parts = list(_PART.finditer(typed.lower()))
    units = [part["unit"][0] for part in parts]
    if not parts or "".join(part[0] for part in parts) != typed.lower() or len(set(units)) < len(units):
        raise Refusal(f"{shown(text)} is not a duration; write a number and a unit, such as 15m, 12h or 3d.")
    seconds = sum(float(part["amount"] or 1) * SECONDS_IN[part["unit"][0]] for part in parts)
    if not 1 <= seconds <= LONGEST.total_seconds():
        raise Refusal(f"{shown(text)} is out of range; give a duration from 1s to {LONGEST.days}d.")
    return timedelta(seconds=round(seconds))


def format_duration(duration: timedelta) -> str:
    """Writes a length of time in the largest unit that loses nothing: 3d, but 73h."""
    seconds = round(duration.total_seconds())
    unit = next((unit for unit, size in SECONDS_IN.items() if seconds and seconds % size == 0), "s")
    return f"{seconds // SECONDS_IN[unit]}{unit}"


def to_duration(value: object) -> timedelta:
    """Holds a timedelta made in code to the same bounds as text, so that whatever is stored reads back."""
    return parse_duration(format_duration(value) if isinstance(value, timedelta) else str(value))


Duration = Annotated[
    timedelta,
    PlainValidator(as_validator(to_duration), json_schema_input_type=str),
    PlainSerializer(format_duration, return_type=str, when_used="json"),
]
