"""A form as it was submitted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlmodel import Session

from blocks.actions import Form, Target
from blocks.text import Json
from bot.lib.numbers import parse_number
from bot.lib.validation import CONTROL_CHARACTER
from handlers.slack import modals
from jobs.screens import Screen
from pulse.errors import Refusal
from storage.tables import Decision, Person, Workflow


@dataclass(frozen=True)
class Submission:
    kind: Form
    screen: Screen
    who: Person
    target: Target
    values: Json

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
        name: _value(inputs["value"]) for name, inputs in view["state"]["values"].items() if "value" in inputs
    }


def _value(state: Json) -> object:
    held = next(
        (value for key, value in state.items() if key == "value" or key.startswith("selected_")), None
    )
    if isinstance(held, dict):
        return held["value"]
    # What comes along with pasted text cannot be seen, so nobody could be asked to remove it.
    return CONTROL_CHARACTER.sub("", held).strip() or None if isinstance(held, str) else held
