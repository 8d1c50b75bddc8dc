"""Starts a folder, or exports a goal to one."""

import os
from importlib.resources import files
from pathlib import Path
from string import Template

from bot.lib.validation import validated
from bot.spec import WorkflowSpec, slugify
from bot.spec.folder.load import SOUL_FILE, WORKFLOW_FILE
from bot.spec.folder.render import render_workflow
from pulse.errors import Refusal

MEMORY_FILE = "memory/goal.md"


def write_folder(path: Path | str, spec: WorkflowSpec, soul: str, memory_markdown: str) -> None:
    folder = Path(path)
    _write(folder / WORKFLOW_FILE, render_workflow(spec, folder / WORKFLOW_FILE))
    # A soul left from before would come back with the next apply.
    if soul or (folder / SOUL_FILE).exists():
        _write(folder / SOUL_FILE, soul)
    _write(folder / MEMORY_FILE, memory_markdown)


def init_folder(path: Path | str, owner: str | None) -> None:
    """Writes workflow.yml, and soul.md unless the folder has one."""
    folder = Path(path)
    _start(folder, WORKFLOW_FILE, owner)
    if not (folder / SOUL_FILE).exists():
        _write(folder / SOUL_FILE, _template(SOUL_FILE))


def init_jobs_folder(path: Path | str, owner: str | None, schedules: list[str]) -> str:
    """Writes a workflow.yml with these lines of schedules, and gives its slug. Jobs need no soul."""
    return _start(Path(path), "jobs.yml", owner, schedules="\n".join(schedules))


def _start(folder: Path, template: str, owner: str | None, **parts: str) -> str:
    if os.path.lexists(folder / WORKFLOW_FILE):
        raise Refusal(f"{folder / WORKFLOW_FILE} already exists; edit it, or choose another folder.")
    slug = slugify(folder.resolve().name)
    if owner:
        validated(WorkflowSpec, {"slug": slug, "owner": owner})
    # Unquoted, a folder named null would give no slug at all.
    workflow = Template(_template(template)).safe_substitute(parts, slug=f'"{slug}"', owner=owner or "")
    _write(folder / WORKFLOW_FILE, workflow)
    return slug


def _template(name: str) -> str:
    return (files("bot.spec.folder") / "templates" / name).read_text(encoding="utf-8")


def _write(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise Refusal(f"{file} cannot be written ({error.strerror}); choose another folder.") from None
