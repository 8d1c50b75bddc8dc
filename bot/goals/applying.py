"""Between a folder and the store, without either undoing what was changed in the other."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel
from sqlmodel import Session

from bot import memory, outbox, phrases
from bot.errors import Conflict
from bot.folder import Folder, read_folder, write_folder
from bot.folder.reading import WORKFLOW_FILE
from bot.goals import editing
from bot.goals.lookup import by_slug, spec_of
from bot.shows import Connect
from bot.spec import WorkflowSpec
from storage.tables import Workflow

Flat = dict[str, object]


class Agreement(BaseModel):
    """What a folder and the store last both held."""

    folder: Path
    spec: WorkflowSpec
    soul: str


@dataclass(frozen=True)
class Applied:
    created: bool
    changed: list[str]


def apply(tx: Session, folder: Folder, *, force: bool = False) -> Applied:
    if workflow := by_slug(tx, folder.spec.slug):
        if not force:
            _keep_slack_edits(workflow, folder)
        if workflow.archived_at:
            editing.restore(tx, workflow, None)
        applied = Applied(False, editing.update(tx, workflow, folder.spec, folder.soul, None))
    else:
        workflow, applied = editing.create(tx, folder.spec, folder.soul, None), Applied(True, [])
        outbox.tell(tx, workflow.owner, Connect(goal=workflow.id, welcome=True))
    workflow.applied, workflow.exported = _agreement(workflow, folder.path), None
    return applied


def export(tx: Session, workflow: Workflow, path: Path, *, force: bool = False) -> None:
    if (path / WORKFLOW_FILE).exists() and not force:
        _keep_folder_edits(workflow, read_folder(path))
    write_folder(path, spec_of(workflow), workflow.soul, memory.as_markdown(tx, workflow))
    workflow.exported = _agreement(workflow, path)


def _agreement(workflow: Workflow, path: Path) -> str:
    return Agreement(folder=path.resolve(), spec=spec_of(workflow), soul=workflow.soul).model_dump_json()


def _keep_slack_edits(workflow: Workflow, folder: Folder) -> None:
    stored, filed = _flat(spec_of(workflow), workflow.soul), _flat(folder.spec, folder.soul)
    lost = [
        f"  {key}: {_shown(stored.get(key))} in Pulse, {_shown(filed.get(key))} in the folder"
        for key in _edits(stored, filed, _last_agreed(workflow, folder))
    ]
    if workflow.archived_at:
        lost.append("  archived: yes in Pulse, and applying would bring it back")
    if lost:
        mend = f"take them with `pulse export {workflow.slug} DIR`, or overwrite them with --force"
        raise Conflict("\n".join([f"{workflow.name} has changes that the folder lacks; {mend}.", *lost]))


def _keep_folder_edits(workflow: Workflow, folder: Folder) -> None:
    mend = "choose another folder, or overwrite it with --force"
    if folder.spec.slug != workflow.slug:
        raise Conflict(f"{folder.path} holds the goal {folder.spec.slug}; {mend}.")
    stored, filed = _flat(spec_of(workflow), workflow.soul), _flat(folder.spec, folder.soul)
    if edits := _edits(filed, stored, _last_agreed(workflow, folder)):
        raise Conflict(f"{folder.path} has edits that were never applied ({phrases.listed(edits)}); {mend}.")


def _last_agreed(workflow: Workflow, folder: Folder) -> Flat | None:
    """An export speaks only for the folder that it went to: any other is as old as the last apply."""
    exported, applied = (
        each and Agreement.model_validate_json(each) for each in (workflow.exported, workflow.applied)
    )
    agreed = exported if exported and exported.folder == folder.path.resolve() else applied
    return _flat(agreed.spec, agreed.soul) if agreed else None


def _edits(side: Flat, other: Flat, agreed: Flat | None) -> list[str]:
    """Where one side has moved on and the other does not have it. If they never agreed, every difference."""
    if agreed is None:
        return [key for key in side if side[key] != other.get(key)]
    return [key for key in side | other if side.get(key) not in (agreed.get(key), other.get(key))]


def _flat(spec: WorkflowSpec, soul: str) -> Flat:
    settings = dict(_leaves("", spec.model_dump(mode="json", by_alias=True)))
    return settings | {"primary metric": spec.primary, "soul": soul}


def _leaves(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _leaves(f"{path}.{key}".lstrip("."), child)
    else:
        yield path, value


def _shown(value: object) -> str:
    return "not set" if value is None else phrases.trimmed(json.dumps(value, ensure_ascii=False), 400)
