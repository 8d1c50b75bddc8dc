"""A form as it was submitted."""

from dataclasses import dataclass
from typing import Any

from sqlmodel import Session

from blocks.actions import Target
from blocks.text import Json
from bot.lib.validation import CONTROL_CHARACTER
from bot.workflows.access import Role
from bot.workflows.queries import by_id
from jobs.screens import Screen
from storage.tables import Person, Workflow


@dataclass(frozen=True)
class Filled:
    screen: Screen
    who: Person
    target: Target
    values: Json

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name)

    @property
    def tx(self) -> Session:
        return self.screen.tx

    def goal(self, needed: Role, doing: str) -> Workflow:
        """Checked again, since a form can stay open for longer than its opener stays allowed."""
        return self.screen.goal(by_id(self.tx, self.target.goal).id, needed, doing)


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
