"""What the bodies that workflows send have in common."""

import hashlib
import re
from datetime import UTC, date, datetime
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
)

from bot.lib.numbers import LARGEST
from bot.lib.validation import CONTROL_CHARACTER, shown
from bot.spec.times import YEARS
from pulse.command_output import ERROR_KEPT, LOG_KEPT, as_error
from pulse.masking import mask, mask_known

# Colour codes, and the marks that turn text around, so that it reads as something it is not.
_UNSEEN = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\u202d\u202e]")
# How much more than is kept gets masked with it, and then dropped. No secret or private key is this long.
MARGIN = 8_000


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    def fingerprint(self, *leaving_out: str) -> str:
        return fingerprint_of(self.model_dump_json(exclude=set(leaving_out)))


def fingerprint_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def cleaned(text: str) -> str:
    """Outside text as it may be stored and shown: without the secrets that Pulse knows, or their like."""
    return text and mask(without_controls(text)).strip()


def kept_whole(text: str) -> str:
    """Outside text that a guess must not spoil, such as a link to open: only known secrets are masked."""
    return text and mask_known(without_controls(text)).strip()


def log_tail(text: str) -> str:
    """The end of a log, masked. Masking is slow, so the log is cut first."""
    text = text.rstrip()
    near = text[-LOG_KEPT - MARGIN :]
    # The cut may have left half a secret in the margin, and masking may have moved it nearer the end.
    margin = len(cleaned(near[:MARGIN])) if len(near) < len(text) else 0
    return cleaned(near)[margin:][-LOG_KEPT:]


def error_head(text: str) -> str:
    """As `log_tail`, for the start of an error."""
    text = text.lstrip()
    near = text[: ERROR_KEPT + MARGIN]
    masked = cleaned(near)
    if len(near) < len(text):
        masked = masked[: max(0, len(masked) - len(cleaned(near[ERROR_KEPT:])))] + "…"
    return as_error(masked)


def without_controls(text: str) -> str:
    return CONTROL_CHARACTER.sub("", _UNSEEN.sub("", text))


def _not_blank(text: str) -> str:
    if not text:
        raise ValueError("it is blank; give it some words, or leave it out if it is optional.")
    return text


def _moment_or_day(value: object) -> datetime | date:
    # Left to pydantic, a bare number would be read as a Unix time, and a time at midnight as a day.
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    mend = "write a date such as 2027-03-31, or a time such as 2027-03-31T09:00:00Z"
    if not re.match(r"\d{4}-\d\d-\d\d", text):
        raise ValueError(f"{shown(value)} is not a date or a time; {mend}.")
    try:
        when = date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text.upper())
    except ValueError:
        raise ValueError(f"{shown(value)} is not on the calendar; {mend}.") from None
    if when.year not in YEARS:
        raise ValueError(f"{shown(value)} is out of range; give a year from {YEARS[0]} to {YEARS[-1]}.")
    if not isinstance(when, datetime):
        return when
    if when.tzinfo is None:
        raise ValueError(f"{shown(value)} has no time zone; end it with Z or an offset such as +01:00.")
    return when.astimezone(UTC)


def _moment(value: object) -> datetime:
    if not isinstance(when := _moment_or_day(value), datetime):
        raise ValueError(f"{shown(value)} has no time of day; write it as in 2027-03-31T09:00:00Z.")
    return when


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"{shown(value)} is not a number; send 1 or 0.")
    return value


WORDS = AfterValidator(lambda text: _not_blank(cleaned(text)))
WHOLE_WORDS = AfterValidator(lambda text: _not_blank(kept_whole(text)))

Key = Annotated[str, Field(min_length=1, max_length=200)]
Remark = Annotated[str, Field(max_length=2_000), WORDS]
Amount = Annotated[float, Field(allow_inf_nan=False, ge=-LARGEST, le=LARGEST), BeforeValidator(_not_a_switch)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
MomentOrDay = Annotated[
    datetime | date,
    PlainValidator(_moment_or_day, json_schema_input_type=datetime | date),
    PlainSerializer(str),
]
Log = Annotated[str, AfterValidator(log_tail)]
Error = Annotated[str, AfterValidator(error_head)]
