"""Sentences for shapes that request bodies have and workflow.yml does not."""

from typing import Annotated

import pytest
from pydantic import AwareDatetime, BaseModel, FiniteFloat, ValidationError

from bot.lib.validation import explain
from bot.lib.validation_errors import either


class Option(BaseModel, extra="forbid"):
    label: str


class Body(BaseModel, extra="forbid"):
    options: list[Annotated[str | Option, either(dict, Option, str)]] = []
    value: FiniteFloat | None = None
    at: AwareDatetime | None = None


class Many(BaseModel):
    bodies: list[Body]


@pytest.mark.parametrize(
    ("body", "field", "rest"),
    [
        ({"value": float("nan")}, "value", "must be a finite number, not nan."),
        ({"value": "x"}, "value", 'must be a number, not "x".'),
        ({"valeu": 1}, "valeu", "is not a known key; did you mean value?"),
        ({"options": ["a", {"lable": "b"}]}, "options.1.lable", "is not a known key; did you mean label?"),
        ({"options": [[]]}, "options.0", "must be text, not a list."),
        ({"at": "soon"}, "at", 'must be a time such as 2027-03-31T09:00:00Z, not "soon".'),
    ],
)
def test_the_field_is_named_without_the_branches_of_unions(body, field, rest):
    with pytest.raises(ValidationError) as caught:
        Many.model_validate({"bodies": [{}, body]})
    refusal = explain(caught.value, Many)
    assert (refusal.field, str(refusal)) == (f"bodies.1.{field}", f"bodies.1.{field} {rest}")
