"""One zip file of a workflow's state, of which the newest few are kept."""

import asyncio
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from bot import clock, phrases
from bot.goals.lookup import spec_of
from bot.workflows import snapshot
from bot.workflows.after_run import Outcome
from jobs.after_run.files import PRIVATE_FILE, PRIVATE_FOLDER, replacing
from jobs.after_run.produced import Copier
from jobs.environment import known_secrets
from jobs.services import Services
from storage.tables import Workflow
from storage.tables.after_run import ChoreState

KEPT = 7
MOST_NAMED = 3
# A shorter value, such as a region's name, is in many a file by chance.
SHORTEST_SECRET = 8
MASKED = "a secret written in workflow.yml is masked, where ${NAME} would be kept"


async def back_up(services: Services, workflow_id: int) -> Outcome:
    workflow = await services.database.read(lambda tx: tx.get_one(Workflow, workflow_id))
    known = await asyncio.to_thread(known_secrets, spec_of(workflow), services.settings)
    secrets = {each for each in known if len(each) >= SHORTEST_SECRET}
    stored = await services.database.read(snapshot.take, workflow_id, secrets)
    left_out = await asyncio.to_thread(_write, services.settings.pulse_home, workflow, stored, secrets)
    if not left_out:
        return Outcome()
    named = [phrases.one_line(each) for each in left_out[:MOST_NAMED]]
    if more := len(left_out) - len(named):
        named.append(f"its left-out.txt lists {more:,} more")
    return Outcome(ChoreState.PARTIAL, "; ".join(named))


def _write(home: Path, workflow: Workflow, stored: snapshot.Snapshot, secrets: set[str]) -> list[str]:
    place = home / "backups" / workflow.slug
    for folder in (place.parent, place):
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
    path = place / f"{clock.now():%Y%m%dT%H%M%SZ}.zip"
    left_out = [MASKED] * stored.masked
    with replacing(path, "backup", PRIVATE_FILE) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, text in stored.files.items():
            archive.writestr(name, text)
        if workflow.folder:
            declared = [entry for step in spec_of(workflow).steps.values() for entry in step.produces]
            if declared and not Path(workflow.folder).is_dir():
                left_out.append("the workflow’s folder is not there, so none of its files is kept")
            left_out += Copier(Path(workflow.folder), home, secrets).copy(declared, archive)
        if left_out:
            archive.writestr("left-out.txt", "\n".join(left_out) + "\n")
    # Only once the new one is on disk; and never the new one, should the clock have been set back.
    older = sorted(set(place.glob("????????T??????Z.zip")) - {path}, reverse=True)
    for each in older[KEPT - 1 :]:
        each.unlink()
    return left_out
