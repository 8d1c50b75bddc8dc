"""What the store holds of one workflow, as the files of a backup."""

import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import Session, col, select

from bot import memory
from bot.folder.reading import SOUL_FILE, WORKFLOW_FILE
from bot.folder.rendering import render_workflow
from bot.folder.writing import MEMORY_FILE
from bot.goals.lookup import spec_of
from bot.learning import entries as learned
from bot.secrets import MASK, mask
from bot.spec import BuilderSpec, StepSpec, WorkflowSpec
from storage.tables import LogEntry, Reading, ReadingState, Workflow

# Each file can be sent as it is to POST /v1/readings, which takes up to 1 MB.
READINGS_A_FILE = 2_000
LARGEST_READINGS_FILE = 900_000
LOG_FIELDS = {"at", "what", "person", "by_pulse", "why", "hypothesis", "outcome"}


@dataclass(frozen=True)
class Snapshot:
    files: dict[str, str]
    # The settings spelt out a credential, which is not in `files`.
    masked: bool


def take(tx: Session, workflow_id: int, secrets: Collection[str]) -> Snapshot:
    workflow = tx.get_one(Workflow, workflow_id)
    spec = _without_credentials(spec_of(workflow), secrets)
    entries = tx.exec(select(LogEntry).where(LogEntry.workflow_id == workflow.id).order_by(col(LogEntry.id)))
    files = {
        # Not over the folder's own file, whose comments could hold anything.
        WORKFLOW_FILE: render_workflow(spec, Path(os.devnull)),
        MEMORY_FILE: memory.as_markdown(tx, workflow),
        "log.json": _listed(
            [entry.model_dump_json(include=LOG_FIELDS, exclude_none=True) for entry in entries]
        ),
    }
    if workflow.soul:
        files[SOUL_FILE] = workflow.soul
    for entry in learned.readable(tx, workflow, None):
        files[f"memory/{entry.store}-{entry.step}.md"] = f"# {learned.in_full(entry)}\n"
    return Snapshot(files | dict(_readings(tx, workflow)), masked=spec != spec_of(workflow))


def _without_credentials(spec: WorkflowSpec, secrets: Collection[str]) -> WorkflowSpec:
    def safe(text: str, name: str = "") -> str:
        # ${NAME} only names a secret, though it stands where one would.
        spelt_out = re.sub(r"\$\{\w+\}", "", text)
        setting = f"{name}={text}" if spelt_out == text else spelt_out
        return text if mask(setting, secrets) == setting else MASK

    def command(of: StepSpec | BuilderSpec) -> dict[str, object]:
        env = {name: safe(value, name) for name, value in of.env.items()}
        return {"command": of.command and [safe(word) for word in of.command], "env": env}

    def step(each: StepSpec) -> StepSpec:
        # Whatever a header spells out is taken for a credential, as that is what headers are for.
        headers = {name: value if "${" in value else MASK for name, value in each.headers.items()}
        webhook = each.webhook and safe(each.webhook)
        return each.model_copy(update=command(each) | {"headers": headers, "webhook": webhook})

    steps = {name: step(each) for name, each in spec.steps.items()}
    builder = spec.builder and spec.builder.model_copy(update=command(spec.builder))
    return spec.model_copy(update={"steps": steps, "builder": builder})


def _readings(tx: Session, workflow: Workflow) -> Iterator[tuple[str, str]]:
    metrics = spec_of(workflow).metrics
    query = (
        select(Reading).where(Reading.workflow_id == workflow.id).order_by(col(Reading.at), col(Reading.id))
    )
    batches: list[list[str]] = []
    set_aside, size = [], 0
    for reading in tx.exec(query.execution_options(yield_per=READINGS_A_FILE)):
        if (
            reading.state not in (ReadingState.COUNTED, ReadingState.UNAVAILABLE)
            or reading.metric not in metrics
        ):
            set_aside.append(_reported(reading, state=reading.state))
            continue
        line = _reported(reading)
        if not batches or len(batches[-1]) == READINGS_A_FILE or size + len(line) > LARGEST_READINGS_FILE:
            batches.append([])
            size = 0
        batches[-1].append(line)
        size += len(line)
    for number, batch in enumerate(batches, 1):
        yield f"readings/{number:05}.json", _listed(batch)
    yield "readings-set-aside.json", _listed(set_aside)


def _reported(reading: Reading, **more: str) -> str:
    fields = {
        # With an id, sending a file twice changes nothing, and two amounts of one moment stay two.
        "id": reading.key or f"backup-{reading.id}",
        "metric": reading.metric,
        "at": (reading.day if reading.whole_day else reading.at).isoformat(),
        "value": reading.value,
        "unavailable": reading.unavailable,
        "action": reading.action,
        "run": reading.run,
    }
    return json.dumps({name: value for name, value in fields.items() if value is not None} | more)


def _listed(lines: list[str]) -> str:
    return "[\n" + ",\n".join(lines) + "\n]\n"
