"""Readings as programs write them: in a METRIC line, a ping or `pulse report`.

A program's number is the plain part of what people may type, so 7.500 is 7.5 and nothing is guessed.
Labels follow the name, as in Prometheus: signups{channel=reddit,plan="Pro, yearly"}=41.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timezone

from pulse.errors import Refusal, shortened
from pulse.labels import Labels, checked, parse_label
from pulse.masking import mask

LONGEST_NAME = 64
DATE_KEYS = ("at", "date")

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# fromisoformat alone would read the Unix time 1801011200 as a day in 1801.
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
# Bounded, so that a line full of braces or quotes is read in linear time.
_BRACES = r'\{(?:"[^"]{0,200}"|[^"{}]){0,800}\}'


def cause_of(refusal: Refusal, line: str, secrets: Iterable[str] = ()) -> str:
    """Why a line was refused. If it holds a secret, none of it is quoted: a piece could not be masked."""
    return str(refusal) if mask(line, secrets) == line else "it is malformed, and holds a secret."


def parse_number(text: str, *, name: str) -> float:
    if not text.strip():
        raise Refusal(
            f"{name} has no value; if it could not be measured, say so with "
            f"`pulse report {name} --unavailable REASON`."
        )
    if not re.fullmatch(_NUMBER, text.strip()) or abs(float(text)) == float("inf"):
        raise Refusal(
            f"{shortened(text)!r} is not a plain number; write {name} in digits with no separators or units, "
            "such as 6490 or 6.49."
        )
    return float(text)


def parse_reading(pair: str) -> tuple[str, float, Labels]:
    subject, equals, value = partition(pair, "=")
    name, labels = parse_name(subject)
    if not equals or not 0 < len(name) <= LONGEST_NAME:
        raise Refusal(f"{shortened(pair)!r} is not a reading; write NAME=VALUE, such as subscribers=6490.")
    return name, parse_number(value, name=name), labels


def parse_name(subject: str) -> tuple[str, Labels]:
    """A metric's name, and the labels in braces after it."""
    name, brace, rest = subject.strip().partition("{")
    if not brace:
        return name, {}
    if not re.fullmatch(_BRACES, brace + rest):
        raise Refusal(
            f"the labels of {shortened(name)!r} cannot be read; write them as in "
            'signups{channel=reddit,plan="Pro, yearly"}.'
        )
    pairs = [parse_label(each) for each in re.findall(r'(?:"[^"]*"|[^,"])+', rest[:-1]) if each.strip()]
    return name.strip(), checked((key, _unquoted(value.strip())) for key, value in pairs)


def partition(text: str, separator: str) -> tuple[str, str, str]:
    """As `str.partition`, but not within a reading's labels."""
    place = _without_labels(text).find(separator)
    return (text, "", "") if place < 0 else (text[:place], separator, text[place + 1 :])


def _without_labels(text: str) -> str:
    """The text with its labels blotted out, so that their punctuation separates nothing."""
    return re.sub(f" ?{_BRACES}", lambda labels: "_" * len(labels[0]), text) if "{" in text else text


def _unquoted(value: str) -> str:
    return value[1:-1] if re.fullmatch(r"\".*\"|'.*'", value) else value


def split_line(text: str) -> tuple[list[str], str | None]:
    """The pairs of a METRIC line, and the date or time that it gives them."""
    pairs, dates = [], set()
    text, start = " ".join(text.split()), 0
    for blotted in re.split(r" (?=[^ =]+=)", _without_labels(text)):
        pair, start = text[start : start + len(blotted)], start + len(blotted) + 1
        name, _, value = pair.partition("=")
        if name.strip() in DATE_KEYS:
            dates.add(parse_at(value.strip(), name=name.strip()))
        else:
            pairs.append(pair)
    if len(dates) > 1 or not pairs:
        raise Refusal("a line takes one date and its readings, as in revenue=120 at=2027-03-31.")
    return pairs, next(iter(dates), None)


def parse_at(text: str, *, name: str) -> str:
    """A date or a time, for the API. A date stays one: it means that whole day in the goal's time zone."""
    if re.fullmatch(_DATE, text):
        with suppress(ValueError):
            return date.fromisoformat(text).isoformat()
    if moment := parse_moment(text):
        return moment.isoformat()
    raise Refusal(
        f"{name} {shortened(text)!r} is not a date or a time; write 2027-03-31 or 2027-03-31T09:00:00Z."
    )


def parse_moment(text: str) -> datetime | None:
    """An ISO time, in UTC. One with no offset is this machine's."""
    if re.match(rf"{_DATE}(?:[T ]|$)", text):
        # Before Python 3.11, fromisoformat takes only an offset as +01:00, and fractions of 3 or 6 digits.
        text = re.sub(r"(?<=:\d\d)[.,](\d+)", lambda fraction: f".{fraction[1]:0<6.6}", text)
        text = re.sub(r"(?<=.{13})([-+]\d\d)(\d\d)?$", lambda zone: f"{zone[1]}:{zone[2] or '00'}", text)
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromisoformat(text.replace("Z", "+00:00")).astimezone(timezone.utc)
    return None
