"""What the store holds of one workflow, as the files of a backup."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, select

from bot.memory import learnings as learned
from bot.memory import memory
from bot.metrics.readings import labels
from bot.metrics.readings.batch_dedupe import backup_key
from bot.spec import BuilderSpec, MetricSpec, StepSpec, WorkflowSpec
from bot.spec.folder.load import SOUL_FILE, WORKFLOW_FILE
from bot.spec.folder.render import render_workflow
from bot.spec.folder.save import MEMORY_FILE
from bot.spec.sources import SourceSpec
from pulse.masking import MASK, mask
from storage.tables import LogEntry, Note, Reading, ReadingState, Workflow

# Each file can be sent as it is to POST /v1/readings, which takes up to 1 MB.
READINGS_A_FILE = 2_000
LARGEST_READINGS_FILE = 900_000
LOG_FIELDS = {"at", "what", "person", "by_pulse", "why", "hypothesis", "outcome"}
RESTORABLE = (ReadingState.COUNTED, ReadingState.UNAVAILABLE)
ROWS_AT_ONCE = 500
_ADDRESSES = {"json_url", "prometheus", "csv"}

# A file's name, and its text in pieces. Each must be read to its end before the next is asked for.
File = tuple[str, Iterable[str]]


def files(tx: Session, workflow: Workflow, spec: WorkflowSpec) -> Iterator[File]:
    """The backup's files, with `spec` as its settings. Only one file of readings is in memory at a time."""
    # Not over the folder's own file, whose comments could hold anything.
    yield WORKFLOW_FILE, [render_workflow(spec, Path(os.devnull))]
    if workflow.soul:
        yield SOUL_FILE, [workflow.soul]
    yield MEMORY_FILE, [memory.as_markdown(tx, workflow)]
    for entry in learned.readable(tx, workflow, None):
        yield f"memory/{entry.store}-{entry.step}.md", [f"# {learned.in_full(entry)}\n"]
    yield "log.json", _listed(_log(tx, workflow))
    yield "notes.json", _listed(_notes(tx, workflow))
    counts = and_(col(Reading.state).in_(RESTORABLE), col(Reading.metric).in_(spec.metrics))
    for number, batch in enumerate(_batches(map(_reported, _readings(tx, workflow, counts))), 1):
        yield f"readings/{number:05}.json", _listed(batch)
    set_aside = (_reported(each, state=each.state) for each in _readings(tx, workflow, ~counts))
    yield "readings-set-aside.json", _listed(set_aside)


def without_credentials(spec: WorkflowSpec, secrets: Collection[str]) -> WorkflowSpec:
    def safe(text: str, name: str = "") -> str:
        # ${NAME} only names a secret, though it stands where one would.
        spelt_out = re.sub(r"\$\{\w+\}", "", text)
        setting = f"{name}={text}" if spelt_out == text else spelt_out
        return text if mask(setting, secrets) == setting else MASK

    def command(of: StepSpec | BuilderSpec) -> dict[str, object]:
        env = {name: safe(value, name) for name, value in of.env.items()}
        return {"command": of.command and [safe(word) for word in of.command], "env": env}

    def headers(of: StepSpec | SourceSpec) -> dict[str, object]:
        # Whatever a header spells out is taken for a credential, as that is what headers are for.
        return {"headers": {name: value if "${" in value else MASK for name, value in of.headers.items()}}

    def step(each: StepSpec) -> StepSpec:
        webhook = each.webhook and safe(each.webhook)
        return each.model_copy(update=command(each) | headers(each) | {"webhook": webhook})

    def metric(each: MetricSpec) -> MetricSpec:
        if not (source := each.source):
            return each
        texts = {key: text for key, text in source if type(text) is str}
        addresses = {key: _host_alone(texts[key]) for key in _ADDRESSES & texts.keys()}
        hidden = {key: safe(text) for key, text in texts.items()} | addresses
        return each.model_copy(update={"source": source.model_copy(update=headers(source) | hidden)})

    metrics = {name: metric(each) for name, each in spec.metrics.items()}
    steps = {name: step(each) for name, each in spec.steps.items()}
    builder = spec.builder and spec.builder.model_copy(update=command(spec.builder))
    return spec.model_copy(update={"metrics": metrics, "steps": steps, "builder": builder})


def _host_alone(address: str) -> str:
    """The rest of a web address, such as a share link, is often all that guards it."""
    if not (parts := re.fullmatch(r"(\w+://|)(?:[^/?#]*@)?([^/?#]*)/?(.*)", address)):
        return MASK
    return parts[1] + parts[2] + f"/{MASK}" * bool(parts[3])


def _log(tx: Session, workflow: Workflow) -> Iterator[str]:
    query = select(LogEntry).where(LogEntry.workflow_id == workflow.id).order_by(col(LogEntry.id))
    for entry in tx.exec(query.execution_options(yield_per=ROWS_AT_ONCE)):
        yield entry.model_dump_json(include=LOG_FIELDS, exclude_none=True)


def _notes(tx: Session, workflow: Workflow) -> Iterator[str]:
    query = select(Note).where(Note.workflow_id == workflow.id).order_by(col(Note.id))
    for note in tx.exec(query.execution_options(yield_per=ROWS_AT_ONCE)):
        yield json.dumps({"text": note.text, "at": note.day.isoformat()})


def _readings(tx: Session, workflow: Workflow, which: ColumnElement[bool]) -> Iterable[Reading]:
    query = select(Reading).where(Reading.workflow_id == workflow.id, which)
    return tx.exec(query.order_by(col(Reading.at), col(Reading.id)).execution_options(yield_per=ROWS_AT_ONCE))


def _batches(lines: Iterable[str]) -> Iterator[list[str]]:
    batch, size = list[str](), 0
    for line in lines:
        if len(batch) == READINGS_A_FILE or size + len(line) > LARGEST_READINGS_FILE:
            yield batch
            batch, size = [], 0
        batch.append(line)
        size += len(line)
    if batch:
        yield batch


def _reported(reading: Reading, **more: str) -> str:
    fields = {
        # With an id, sending a file twice changes nothing, and two amounts of one moment stay two.
        "id": backup_key(reading),
        "metric": reading.metric,
        "at": (reading.day if reading.whole_day else reading.at).isoformat(),
        "value": reading.value,
        "unavailable": reading.unavailable,
        "action": reading.action,
        "labels": labels.decoded(reading.labels) or None,
        "run": reading.run,
    }
    return json.dumps({name: value for name, value in fields.items() if value is not None} | more)


def _listed(lines: Iterable[str]) -> Iterator[str]:
    yield "["
    for place, line in enumerate(lines):
        yield f",\n{line}" if place else f"\n{line}"
    yield "\n]\n"
