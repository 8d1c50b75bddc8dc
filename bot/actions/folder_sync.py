"""Applies a folder to the store and exports it back, neither undoing what was changed in the other."""

import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import ndiff
from pathlib import Path

from sqlmodel import Session

from bot.actions import source_handover, workflow_edits
from bot.lib import clock, phrases
from bot.memory import memory
from bot.messages import outbox
from bot.messages.views import Connect
from bot.runs import launches
from bot.spec import WorkflowSpec
from bot.spec.folder import Folder, read_folder, write_folder
from bot.spec.folder.load import SOUL_FILE, WORKFLOW_FILE
from bot.spec.plan import schedule_prints
from bot.spec.source_steps import route_of, sources_of
from bot.workflows import log, success_criteria
from bot.workflows.applied import Agreement, set_in_slack
from bot.workflows.change_text import settings_of
from bot.workflows.queries import by_slug, spec_of
from bot.workflows.targets import Opening, set_opening
from pulse.errors import Conflict, Refusal
from storage.tables import Workflow

Flat = dict[str, object]

OR_FORCE = "choose another folder, or overwrite it with --force"


@dataclass(frozen=True)
class Applied:
    created: bool
    changed: list[str]
    restored: bool = False


def apply(tx: Session, folder: Folder, *, force: bool = False) -> Applied:
    if workflow := by_slug(tx, folder.spec.slug):
        from_slack, taken_over = set_in_slack(workflow), source_handover.taken_over(workflow, folder.spec)
        if not force:
            _keep_slack_edits(workflow, folder)
            _keep_commands_working(workflow, folder)
            source_handover.require_none(workflow, taken_over)
        if restored := bool(workflow.archived_at):
            workflow_edits.restore(tx, workflow, None)
        changed = workflow_edits.update(tx, workflow, folder.spec, folder.soul, None)
        if _moves_commands(workflow, folder):
            changed.append("the folder in which its commands run")
            # An approval covered the files that were there.
            workflow.plan_revision += 1
            workflow.plan_review_at = clock.now()
            log.record(tx, workflow, f"Moved its commands from {workflow.folder} to {folder.path.resolve()}")
        for name, source in taken_over.items():
            changed.append(f"the source of {name} ({source.in_words()}, set in Slack and now yours)")
            log.record(tx, workflow, f"The operator took over the source of {name}, which was set in Slack")
        # What was refused while it came from Slack may work now.
        for name, source in sources_of(folder.spec).items():
            if from_slack.get(name) == source:
                launches.fetch_now(tx, workflow, route_of(name))
        applied = Applied(False, changed, restored)
    else:
        workflow, applied = workflow_edits.create(tx, folder.spec, folder.soul, None), Applied(True, [])
        outbox.tell(tx, workflow.owner, Connect(goal=workflow.id, welcome=True))
    workflow.folder, workflow.sanctioned = str(folder.path.resolve()), sorted(schedule_prints(folder.spec))
    workflow.applied, workflow.exported = _agreement(workflow), {}
    for name, metric in folder.spec.metrics.items():
        # Stored settings do not show whether a direction was stated, so that is noted here.
        if metric.keep and "direction" in metric.model_fields_set:
            set_opening(workflow, name, Opening.SOUND)
    return applied


def export(tx: Session, workflow: Workflow, path: Path, *, force: bool = False) -> None:
    if not force:
        _keep_folder_edits(workflow, path)
    write_folder(path, spec_of(workflow), workflow.soul, memory.as_markdown(tx, workflow))
    workflow.exported = workflow.exported | {str(path.resolve()): _agreement(workflow)}


def _agreement(workflow: Workflow) -> str:
    return Agreement(spec=spec_of(workflow), soul=workflow.soul).model_dump_json()


def _keep_slack_edits(workflow: Workflow, folder: Folder) -> None:
    if workflow.archived_at:
        mend = f"bring it back with `/pulse unarchive {workflow.slug}`, or apply with --force"
        raise Conflict(f"{workflow.name} is archived; {mend}.")
    stored, filed = _flat(spec_of(workflow), workflow.soul), _filed(workflow, folder)
    agreed = _last_agreed(workflow, folder)
    if lost := _edits(stored, filed, agreed):
        # An export would be refused in its turn if the folder has edits too.
        keep = (
            "copy them into the folder"
            if _edits(filed, stored, agreed)
            else f"take them with `pulse export {workflow.slug} {shlex.quote(str(folder.path))}`"
        )
        cause = f"{workflow.name} has changes that the folder lacks; {keep}, or overwrite them with --force."
        raise Conflict("\n".join([cause, *(_difference(key, stored, filed) for key in lost)]))


def _moves_commands(workflow: Workflow, folder: Folder) -> bool:
    has_commands = folder.spec.builder is not None or any(step.command for step in folder.spec.steps.values())
    return has_commands and workflow.folder not in (None, str(folder.path.resolve()))


def _keep_commands_working(workflow: Workflow, folder: Folder) -> None:
    """Refuses to move the goal to a folder that lacks its scripts, as an exported one does."""
    words = [word for step in folder.spec.steps.values() for word in step.command or ()]
    for word in words if _moves_commands(workflow, folder) else ():
        if os.path.isfile(Path(workflow.folder or "") / word) and not os.path.isfile(folder.path / word):  # noqa: PTH113
            raise Conflict(
                f"{workflow.name} runs in {workflow.folder}, which has {word}, and {folder.path} does not; "
                "copy its files over, or apply with --force."
            )


def _keep_folder_edits(workflow: Workflow, path: Path) -> None:
    if not os.path.lexists(path / WORKFLOW_FILE):
        if os.path.lexists(path / SOUL_FILE):
            raise Conflict(f"{path} already has a {SOUL_FILE}; {OR_FORCE}.")
        return
    try:
        folder = read_folder(path)
    except Refusal:
        raise Conflict(f"{path} has edits that cannot be applied as they stand; {OR_FORCE}.") from None
    if folder.spec.slug != workflow.slug:
        raise Conflict(f"{path} holds the goal {folder.spec.slug}; {OR_FORCE}.")
    stored, filed = _flat(spec_of(workflow), workflow.soul), _filed(workflow, folder)
    if edits := _edits(filed, stored, _last_agreed(workflow, folder)):
        raise Conflict(f"{path} has edits that were never applied ({phrases.listed(edits)}); {OR_FORCE}.")


def _last_agreed(workflow: Workflow, folder: Folder) -> Flat | None:
    """What this folder and the store last both held: at the export to it, or else at the last apply."""
    if not (stored := workflow.exported.get(str(folder.path.resolve()), workflow.applied)):
        return None
    agreed = Agreement.model_validate_json(stored)
    return _flat(agreed.spec, agreed.soul)


def _edits(side: Flat, other: Flat, agreed: Flat | None) -> list[str]:
    """The keys that `side` has changed and `other` has not taken. If they never agreed, all that differ."""
    if agreed is None:
        return [key for key in side if side[key] != other.get(key)]
    return [key for key in side | other if side.get(key) not in (agreed.get(key), other.get(key))]


def _filed(workflow: Workflow, folder: Folder) -> Flat:
    """What applying the folder would store."""
    return _flat(folder.spec, success_criteria.brought_up_to_date(workflow, folder.spec, folder.soul))


def _flat(spec: WorkflowSpec, soul: str) -> Flat:
    return dict(_leaves("", settings_of(spec))) | {"primary metric": spec.primary, "soul": soul}


def _leaves(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _leaves(f"{path}.{key}".lstrip("."), child)
    else:
        yield path, value


def _difference(key: str, stored: Flat, filed: Flat) -> str:
    if key != "soul":
        return f"  {key}: {_shown(stored.get(key))} in Pulse, {_shown(filed.get(key))} in the folder"
    lines = ndiff(str(filed[key]).splitlines(), str(stored[key]).splitlines())
    changed = (f"    {line}" for line in lines if line.startswith(("+", "-")))
    return "\n".join(["  soul (+ only in Pulse, - only in the folder):", *changed])


def _shown(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "not set" if value is None else phrases.trimmed(json.dumps(value, ensure_ascii=False), 400)
