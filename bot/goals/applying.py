"""From a folder to the store, without undoing what was changed in Slack meanwhile."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from sqlmodel import Session

from bot import outbox, phrases
from bot.errors import Conflict
from bot.goals import editing
from bot.goals.lookup import by_slug, read_spec, spec_of
from bot.shows import Connect
from bot.spec import WorkflowSpec
from storage.tables import Workflow

Flat = dict[str, object]


@dataclass(frozen=True)
class Applied:
    workflow: Workflow
    created: bool
    changed: list[str]


def apply(tx: Session, spec: WorkflowSpec, soul: str, *, force: bool = False) -> Applied:
    workflow = by_slug(tx, spec.slug)
    created, changed = workflow is None, []
    if workflow is None:
        workflow = editing.create(tx, spec, soul, None)
        outbox.tell(tx, workflow.owner, Connect(goal=workflow.id, welcome=True))
    else:
        if not force:
            _refuse_to_overwrite(workflow, spec, soul)
        changed = editing.changed_parts(spec_of(workflow), spec) + ["soul"] * (soul != workflow.soul)
        if workflow.archived_at:
            editing.restore(tx, workflow, None)
        editing.update(tx, workflow, spec, soul, None)
    mark_in_step(workflow)
    return Applied(workflow, created, changed)


def mark_in_step(workflow: Workflow) -> None:
    """The folder and the store now agree."""
    workflow.applied_spec, workflow.applied_soul = workflow.spec, workflow.soul


def unapplied_edits(workflow: Workflow, spec: WorkflowSpec, soul: str) -> list[str]:
    """What a folder holds that an export would overwrite."""
    return _edits(workflow, _flat(spec, soul), _flat(spec_of(workflow), workflow.soul))


def _edits(workflow: Workflow, side: Flat, other: Flat) -> list[str]:
    """Where one side has moved on since the last apply, and the other does not agree with it."""
    if workflow.applied_spec is None:
        # A goal made in Slack was never applied, so every difference is an edit.
        return [key for key in side if side[key] != other.get(key)]
    applied = _flat(read_spec(workflow.applied_spec), workflow.applied_soul or "")
    return [key for key in side | other if side.get(key) not in (applied.get(key), other.get(key))]


def _refuse_to_overwrite(workflow: Workflow, spec: WorkflowSpec, soul: str) -> None:
    stored, folder = _flat(spec_of(workflow), workflow.soul), _flat(spec, soul)
    lost = [
        f"  {key}: {_shown(stored.get(key))} in Pulse, {_shown(folder.get(key))} in the folder"
        for key in _edits(workflow, stored, folder)
    ]
    if workflow.archived_at:
        lost.append("  archived: yes in Pulse, and applying would bring it back")
    if lost:
        mend = f"take them with `pulse export {workflow.slug} DIR`, or overwrite them with --force"
        raise Conflict("\n".join([f"{workflow.name} has changes that the folder lacks; {mend}.", *lost]))


def _flat(spec: WorkflowSpec, soul: str) -> Flat:
    return dict(_leaves("", spec.model_dump(mode="json", by_alias=True))) | {
        "primary metric": spec.primary,
        "soul": soul,
    }


def _leaves(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _leaves(f"{path}.{key}".lstrip("."), child)
    else:
        yield path, value


def _shown(value: object) -> str:
    return "not set" if value is None else phrases.trimmed(json.dumps(value, ensure_ascii=False), 400)
