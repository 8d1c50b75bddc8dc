"""A form as it was submitted."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from sqlmodel import Session

from blocks.actions import Form, Target
from blocks.text import Json
from bot.lib.numbers import parse_number
from bot.lib.validation import CONTROL_CHARACTER, explain
from bot.spec.sources import SourceKind
from bot.spec.values import Section
from handlers.slack import modals
from jobs.screens import Screen
from pulse.errors import Refusal
from storage.tables import Decision, Person, Workflow

Checked = TypeVar("Checked", bound=Section)


class Previewed(BaseModel):
    """What a form remembers of the last preview of its address."""

    # A fingerprint, since an address can be longer than a form may remember.
    address: str = ""
    kind: SourceKind | None = None
    # The source's settings so far, and the choices that its rows made evident.
    settings: dict[str, str] = {}
    evident: dict[str, str] = {}
    # Once figures are shown: a fingerprint of what decided them, and the metric's name if that did too.
    seen: str = ""
    read_for: str | None = None
    # What a new goal is offered: a name for its number, and a date for a target.
    number: str = ""
    suggested_by: date | None = None


class Metadata(BaseModel):
    """What a form carries beside its target."""

    previewed: Previewed = Previewed()


@dataclass(frozen=True)
class Submission:
    kind: Form
    screen: Screen
    who: Person
    target: Target
    values: Json
    previewed: Previewed
    # What its inputs held when it opened.
    initial: Json

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name)

    @property
    def tx(self) -> Session:
        return self.screen.tx

    @cached_property
    def goal(self) -> Workflow:
        """The form's goal. Access is checked again, since it may have ended while the form was open."""
        return modals.goal_of(self.screen, self.kind, self.target)

    @property
    def decision(self) -> Decision:
        return modals.decision_of(self.tx, self.goal, self.target)

    def number(self, name: str) -> float:
        try:
            return parse_number(self[name])
        except Refusal as refusal:
            raise Refusal(str(refusal), field=name) from None


def values_of(view: Json) -> Json:
    return {
        name: _value(state)
        for name, inputs in view["state"]["values"].items()
        for action, state in inputs.items()
        if action.partition(":")[0] == "value"
    }


def initial_values(view: Json) -> Json:
    inputs = (block for block in view["blocks"] if block["type"] == "input")
    return {block["block_id"]: _value(block["element"], "initial_") for block in inputs}


def checked(model: type[Checked], fields: dict[str, Any]) -> Checked:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        refusal = explain(error, model)
        raise Refusal(str(refusal).removeprefix(f"{refusal.field}: "), field=refusal.field) from None


def _value(state: Json, prefix: str = "selected_") -> object:
    held = next((value for key, value in state.items() if key == "value" or key.startswith(prefix)), None)
    if isinstance(held, dict):
        return held["value"]
    # What comes along with pasted text cannot be seen, so nobody could be asked to remove it.
    return CONTROL_CHARACTER.sub("", held).strip() or None if isinstance(held, str) else held
