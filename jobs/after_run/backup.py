"""One zip file of a workflow's state, of which the newest few are kept."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from bot.lib import clock, phrases
from bot.reports import workflow_backup
from bot.runs.after_run import Outcome
from bot.workflows.queries import spec_of
from jobs.after_run.produced import Copier
from jobs.commands.environment import known_secrets
from jobs.data_folder import BACKUPS, PRIVATE_FILE, PRIVATE_FOLDER, replacing
from jobs.services import Services
from storage.tables import Workflow
from storage.tables.after_run import ChoreState

KEPT = 7
MOST_NAMED = 3
# A shorter value, such as a region's name, is in many a file by chance.
SHORTEST_SECRET = 8
MASKED = "a secret written in workflow.yml is masked, where ${NAME} would be kept"


async def back_up(services: Services, workflow_id: int) -> Outcome:
    # A long history takes seconds, for which it must not hold one of the database's own readers.
    left_out = await asyncio.to_thread(_write, services, workflow_id)
    if not left_out:
        return Outcome()
    named = [phrases.one_line(each) for each in left_out[:MOST_NAMED]]
    if more := len(left_out) - len(named):
        named.append(f"its left-out.txt lists {more:,} more")
    return Outcome(ChoreState.PARTIAL, "; ".join(named))


def _write(services: Services, workflow_id: int) -> list[str]:
    """Writes the backup, and gives what was left out of it."""
    with services.database.snapshot() as tx:
        workflow = tx.get_one(Workflow, workflow_id)
    home, spec = services.settings.pulse_home, spec_of(workflow)
    secrets = {each for each in known_secrets(spec, services.settings) if len(each) >= SHORTEST_SECRET}
    safe = workflow_backup.without_credentials(spec, secrets)
    with _new_backup(home / BACKUPS / workflow.slug) as archive:
        with services.database.snapshot() as tx:
            for name, pieces in workflow_backup.files(tx, workflow, safe):
                _add(archive, name, pieces)
        left_out = [MASKED] * (safe != spec) + _add_produced(archive, workflow, home, secrets)
        if left_out:
            _add(archive, "left-out.txt", (f"{line}\n" for line in left_out))
    return left_out


@contextmanager
def _new_backup(place: Path) -> Iterator[ZipFile]:
    for folder in (place.parent, place):
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
    path = place / f"{clock.now():%Y%m%dT%H%M%SZ}.zip"
    with replacing(path, "backup", PRIVATE_FILE) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        yield archive
    # Only once the new one is on disk; and never the new one, should the clock have been set back.
    older = sorted(set(place.glob("????????T??????Z.zip")) - {path}, reverse=True)
    for each in older[KEPT - 1 :]:
        each.unlink()


def _add(archive: ZipFile, name: str, pieces: Iterable[str]) -> None:
    entry = ZipInfo(name, time.localtime()[:6])
    entry.compress_type = archive.compression
    with TextIOWrapper(archive.open(entry, "w"), "utf-8", newline="") as file:
        file.writelines(pieces)


def _add_produced(archive: ZipFile, workflow: Workflow, home: Path, secrets: set[str]) -> list[str]:
    declared = [entry for step in spec_of(workflow).steps.values() for entry in step.produces]
    if not (workflow.folder and declared):
        return []
    if not Path(workflow.folder).is_dir():
        return ["the workflow’s folder is not there, so none of its files is kept"]
    return Copier(Path(workflow.folder), home, secrets).copy(declared, archive)
