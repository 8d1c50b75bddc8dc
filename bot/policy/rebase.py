"""Prepares an approved action afresh, against a goal or a plan that has changed since."""

from difflib import SequenceMatcher
from typing import NamedTuple

from bot.policy.proposals import new_soul, new_target
from bot.spec.actions import TARGET, Action, EditPlan, SetSoul, SetTarget
from bot.spec.plan import Plan, rebased
from bot.workflows.queries import spec_of
from pulse.errors import Refusal
from storage.tables import Workflow


class _Edit(NamedTuple):
    start: int
    end: int
    lines: list[str]

    def clashes_with(self, other: "_Edit") -> bool:
        return self == other or (self.start < other.end and other.start < self.end)


def renewed(workflow: Workflow, action: Action) -> Action:
    """The same intent against the workflow as it is now. Refuses where nothing is left to ask."""
    spec = spec_of(workflow)
    match action:
        case EditPlan():
            present = Plan.of(spec)
            return EditPlan(before=present, after=rebased(action.before, action.after, present))
        case SetSoul():
            return new_soul(workflow, _merged(action.before, action.soul, workflow.soul))
        case SetTarget():
            if action.name != spec.primary:
                raise Refusal(f"The target was for {action.name}, which is no longer the primary metric.")
            return new_target(workflow, action.metric.model_dump(mode="json", include=TARGET))
    return action


def _merged(before: str, wanted: str, present: str) -> str:
    """Merges a proposed soul with what was changed meanwhile. Where they clash, the proposal wins."""
    lines = before.splitlines()
    proposed = _edits(lines, wanted)
    kept = [edit for edit in _edits(lines, present) if not any(map(edit.clashes_with, proposed))]
    for edit in sorted([*proposed, *kept], reverse=True):
        lines[edit.start : edit.end] = edit.lines
    return "\n".join(lines)


def _edits(before: list[str], text: str) -> list[_Edit]:
    after = text.splitlines()
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [
        _Edit(start, end, after[new:new_end]) for tag, start, end, new, new_end in changes if tag != "equal"
    ]
