"""Turns pydantic's errors into one sentence that names the field, the cause and the mend."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from bot.lib.validation_errors import Fault, main_fault
from pulse.errors import Refusal

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

LONGEST_SHOWN = 64
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")

# Keyed by how pydantic's error types begin: `int` covers int_type, int_parsing and int_from_float.
EXPECTED = {
    "string": "text",
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "decimal": "a number",
    "finite": "a finite number",
    "datetime": "a time such as 2027-03-31T09:00:00Z",
    "timezone_aware": "a time with its offset, such as 2027-03-31T09:00:00Z",
    "date": "a date such as 2027-03-31",
    "time_delta": "a length of time",
    "time": "a time of day such as 09:00",
    "url": "an address such as https://example.com/hook",
    "uuid": "a UUID",
    **dict.fromkeys(("list", "tuple", "set", "frozen_set"), "a list"),
    **dict.fromkeys(("dict", "mapping", "model"), "keys with values"),
}

# Filled from the error's context and the value given.
PREDICATES = {
    "greater_than": "must be more than {gt}, not {given}",
    "greater_than_equal": "must be at least {ge}, not {given}",
    "less_than": "must be less than {lt}, not {given}",
    "less_than_equal": "must be at most {le}, not {given}",
    "multiple_of": "must be a multiple of {multiple_of}, not {given}",
    "string_too_long": "is too long; shorten it to {max_length:,} characters",
    "string_too_short": "is too short; give it a length of at least {min_length:,}",
    "string_pattern_mismatch": "must match the pattern {pattern}, which {given} does not",
    "string_unicode": "holds a broken character; give it as valid UTF-8",
    "too_long": "has too many entries; give at most {max_length:,}",
    "too_short": "has too few entries; give at least {min_length:,}",
    "json_invalid": "is not valid JSON ({error}); correct it there",
}


def explain(error: ValidationError, model: type[BaseModel]) -> Refusal:
    fault = main_fault(error, model)
    field = ".".join(_printable(str(part)) for part in fault.path)
    return Refusal(_sentence(fault, field), field=field or None)


def validated(model: type[Model], data: object) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise explain(error, model) from None


def as_validator(parse: Callable[[Any], T]) -> Callable[[Any], T]:
    """Lets a parser that raises Refusal serve in a model, where only a ValueError learns its field."""

    def validate(value: Any) -> T:
        try:
            return parse(value)
        except Refusal as refusal:
            raise ValueError(str(refusal)) from None

    return validate


def shown(value: object) -> str:
    """A value as it may stand in a sentence: short, on one line, and in nobody's programming language."""
    if isinstance(value, Mapping):
        return "a set of keys"
    if isinstance(value, list | tuple | set):
        return "a list"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return f'"{_printable(value)}"' if isinstance(value, str) else _printable(str(value))


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower_case = {name.lower(): name for name in known}
    matches = get_close_matches(word[:LONGEST_SHOWN].lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def _printable(text: str) -> str:
    cut = text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "…"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in cut)


def _sentence(fault: Fault, field: str) -> str:
    subject, given = field or "The content", shown(fault.given)
    if fault.type in ("value_error", "assertion_error"):
        message = str(fault.context.get("error", fault.message)).rstrip(".")
        message += "" if message.endswith("?") else "."
        return f"{field}: {message}" if field else message
    if fault.type == "missing":
        known = fault.siblings.get(str(fault.path[-1]))
        hint = f" ({known.description.rstrip('.')})" if known and known.description else ""
        return f"{subject} is missing; add it{hint}."
    if fault.type == "extra_forbidden":
        return f"{subject} is not a known key; {_known_key_advice(fault)}"
    if fault.type in PREDICATES:
        return f"{subject} {PREDICATES[fault.type].format(given=given, **fault.context)}."
    if expected := _expected(fault):
        return f"{subject} must be {expected}, not {given}."
    return f"{subject} cannot be {given}: {fault.message.replace('Input should', 'it should').rstrip('.')}."


def _known_key_advice(fault: Fault) -> str:
    if match := nearest(str(fault.path[-1]), fault.siblings):
        return f"did you mean {match}?"
    return f"remove it or use one of {', '.join(fault.siblings)}." if fault.siblings else "remove it."


def _expected(fault: Fault) -> str | None:
    if fault.type in ("enum", "literal_error"):
        return str(fault.context["expected"]).replace("'", "")
    return next((words for kind, words in EXPECTED.items() if f"{fault.type}_".startswith(f"{kind}_")), None)
