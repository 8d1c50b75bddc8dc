"""Sentences for shapes that request bodies have and workflow.yml does not."""

import pytest
from pydantic import AwareDatetime, BaseModel, FiniteFloat, RootModel, ValidationError

from bot.lib.validation import explain


class Option(BaseModel, extra="forbid"):
    label: str


class Body(BaseModel, extra="forbid"):
    options: list[str | Option] = []
    value: FiniteFloat | None = None
    at: AwareDatetime | None = None


OneOrMany = RootModel[Body | list[Body]]


@pytest.mark.parametrize(
    ("body", "field", "rest"),
    [
        ({"value": float("nan")}, "value", "must be a finite number, not nan."),
        ([{}, {"value": "x"}], "1.value", 'must be a number, not "x".'),
        ([{"valeu": 1}], "0.valeu", "is not a known key; did you mean value?"),
        ({"options": ["a", {"lable": "b"}]}, "options.1.lable", "is not a known key; did you mean label?"),
        ({"options": [5]}, "options.0", "must be text or keys with values, not 5."),
        ({"at": "soon"}, "at", 'must be a time such as 2027-03-31T09:00:00Z, not "soon".'),
    ],
)
def test_the_field_is_named_without_the_branches_of_unions(body, field, rest):
    with pytest.raises(ValidationError) as caught:
        OneOrMany.model_validate(body)
    refusal = explain(caught.value, OneOrMany)
    assert (refusal.field, str(refusal)) == (field, f"{field} {rest}")
