"""The files that the agent may read: those that runs and decisions attach, and those that are `readable`."""

from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select

from bot.agent.outside import Found
from bot.spec.readable import is_database
from bot.wakeups.agent_queue import quoted
from bot.workflows import attachments
from bot.workflows.queries import by_id, spec_of
from jobs.commands.environment import known_secrets
from jobs.data_folder import real_path
from jobs.errands import media
from jobs.services import Services
from jobs.sources.pacing import parsed
from jobs.workflow_folder import Folder
from pulse.attachments import LARGEST_FILE
from pulse.errors import NotFound
from storage.queries import first
from storage.tables import Attachment, Workflow

MOST_ATTACHED, MOST_LISTED, MOST_LOOKED_AT = 40, 200, 10_000
TO_READ_MORE = (
    "If you need another, say so: a run can attach it, or the operator can list it under `readable` in "
    "workflow.yml."
)


async def listing(services: Services, workflow_id: int) -> str:
    workflow, attached = await services.database.read(_newest_attached, workflow_id)
    zone = ZoneInfo(workflow.timezone)
    lines = [
        f"File {each.id}: {quoted(each.name)}, {each.size:,} bytes, "
        + f"{each.at.astimezone(zone):%Y-%m-%d %H:%M}, "
        + ("from a run" if each.run else f"with decision {each.decision_id}")
        for each in attached
    ]
    lines += await parsed(lambda: _described(workflow, services.settings.pulse_home))
    lines += [f"Database, for `query`: {each}" for each in spec_of(workflow).databases]
    lead = "Newest first. Read `file` with a number or a path as name." if lines else "There is no file."
    return "\n".join([lead, *lines, TO_READ_MORE])


async def content(services: Services, workflow_id: int, name: str) -> Found:
    workflow, attachment, stored = await services.database.read(_attached, workflow_id, name)

    def read() -> Found:
        secrets = known_secrets(spec_of(workflow), services.settings)
        if path := _readable(workflow, services.settings.pulse_home).get(name.removeprefix("./")):
            try:
                with path.open("rb") as file:
                    return media.shown(name, file.read(LARGEST_FILE + 1), secrets)
            except OSError as error:
                return media.not_shown(name, f"it cannot be read ({error.strerror})")
        if attachment is None:
            raise NotFound(f"No file that you may read has that name; read `files`. {TO_READ_MORE}")
        if stored is None:
            return media.not_shown(attachment.name, "it is no longer kept")
        return media.shown(attachment.name, stored, secrets)

    return await parsed(read)


def _newest_attached(tx: Session, workflow_id: int) -> tuple[Workflow, list[Attachment]]:
    its = select(Attachment).where(Attachment.workflow_id == workflow_id).order_by(col(Attachment.id).desc())
    return by_id(tx, workflow_id), list(tx.exec(its.limit(MOST_ATTACHED)))


def _attached(tx: Session, workflow_id: int, name: str) -> tuple[Workflow, Attachment | None, bytes | None]:
    """Finds an attachment by its number, or the newest of that name."""
    is_number = name.isascii() and name.isdecimal() and len(name) < 16
    which = Attachment.id == int(name) if is_number else Attachment.name == name
    its = select(Attachment).where(Attachment.workflow_id == workflow_id, which)
    attachment = first(tx, its.order_by(col(Attachment.id).desc()))
    return by_id(tx, workflow_id), attachment, attachments.content_of(tx, attachment) if attachment else None


def _readable(workflow: Workflow, home: Path) -> dict[str, Path]:
    """By name. A link counts only if what it leads to is listed too."""
    if not (entries := _entries(workflow)):
        return {}
    folder = Folder(workflow.folder, home)
    # Each entry has its own limit, so that a large folder hides no other.
    paths = (
        path for each in entries for path in islice(folder.paths([each], for_readers=True), MOST_LOOKED_AT)
    )
    listed = {path for path in paths if not folder.closed_to_readers(path) and path.is_file()}
    return {
        str(path.relative_to(folder.path)): real_path(path) for path in listed if real_path(path) in listed
    }


def _entries(workflow: Workflow) -> list[str]:
    return [each for each in spec_of(workflow).readable if not is_database(each)]


def _described(workflow: Workflow, home: Path) -> list[str]:
    if _entries(workflow) and not Path(workflow.folder or "").is_dir():
        return ["The readable files are unknown: the workflow’s folder is not on this machine."]
    states = {name: path.stat() for name, path in _readable(workflow, home).items()}
    lines = []
    for name in sorted(states, key=lambda name: (-states[name].st_mtime, name))[:MOST_LISTED]:
        changed = datetime.fromtimestamp(states[name].st_mtime, UTC).astimezone(ZoneInfo(workflow.timezone))
        lines.append(f"{quoted(name)}, {states[name].st_size:,} bytes, {changed:%Y-%m-%d %H:%M}")
    cut = f" Only the first {MOST_LOOKED_AT:,} of a folder, by name, can be read." * (
        len(states) >= MOST_LOOKED_AT
    )
    more = f"That is {MOST_LISTED} of {len(states):,} readable files.{cut}"
    return lines + [more] * (len(states) > MOST_LISTED)
