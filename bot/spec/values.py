"""What the models of workflow.yml share: their base, and value types that read text as people type it."""

import re
from functools import cache
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from bot.lib.numbers import parse_number
from bot.lib.validation import CONTROL_CHARACTER, as_validator, shown


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_by_name=True, validate_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _skip_blanks(cls, data: Any) -> Any:
        """A known key with nothing after it is as good as absent. An unknown one is still a mistake."""
        if data in ("", None):
            return {}
        if isinstance(data, str):
            keys = ", ".join(field.alias or name for name, field in cls.model_fields.items())
            raise ValueError(f"{shown(data)} has no key; write it as key: value, with one of {keys}.")
        if not isinstance(data, dict):
            return data
        blanks = _blanks(cls)
        return {key: value for key, value in data.items() if value not in blanks.get(key, ())}


@cache
def _blanks(section: type[Section]) -> dict[str | None, tuple[object, ...]]:
    return {
        key: ("",) if type(None) in get_args(field.annotation) else ("", None)
        for name, field in section.model_fields.items()
        for key in (name, field.alias)
    }


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _split_at_commas(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.startswith(("-", "–", "—", "•")):
        raise ValueError(f"{shown(value)} is not a list; start each item with a plain - and a space.")
    return [item.strip() for item in value.split(",") if item.strip()]


def _text(text: str) -> str:
    if CONTROL_CHARACTER.search(text):
        raise ValueError(f"{shown(text)} holds a control character; remove it.")
    return text


def _one_line(text: str) -> str:
    if len(text.strip().splitlines()) > 1:
        raise ValueError(f"{shown(text)} runs over several lines; put it on one.")
    return " ".join(_text(text).split())


def shaped(pattern: str, cause_and_mend: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{shown(text)} {cause_and_mend}.")
        return text

    return AfterValidator(check)


def secret_shaped(pattern: str, sentence: str) -> AfterValidator:
    """As `shaped`, but the error does not repeat the value, which may be a secret."""

    def check(given: str | SecretStr) -> str | SecretStr:
        if not re.fullmatch(pattern, given if isinstance(given, str) else given.get_secret_value()):
            raise ValueError(sentence)
        return given

    return AfterValidator(check)


ANY_CASE = BeforeValidator(_lower_case)
# `collaborators: U1, U2` can only mean a list.
BRACKETS_OPTIONAL = BeforeValidator(_split_at_commas)
ONE_LINE = AfterValidator(_one_line)

Number = Annotated[float, BeforeValidator(as_validator(lambda value: parse_number(str(value))))]
Text = Annotated[str, Field(max_length=10_000), AfterValidator(_text)]
Line = Annotated[str, Field(max_length=2_000), ONE_LINE, Field(min_length=1)]
