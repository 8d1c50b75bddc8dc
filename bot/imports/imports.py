"""An import's life: a file arrives, is read, asked about and previewed, and is stored on a person's word."""

from datetime import date

from pydantic import BaseModel
from sqlmodel import Session, col, select

from bot.actions import workflow_edits
from bot.imports import merge, sentences
from bot.imports.choices import Choice, Question, Unclear
from bot.imports.extract import Extract
from bot.lib import clock, phrases
from bot.spec.bodies import cleaned
from bot.workflows import log
from bot.workflows.queries import metric_named
from pulse.errors import Conflict, NotFound, Refusal
from storage.queries import first, insert
from storage.tables import Import, ImportState, Reading, Workflow

LONGEST_NAME = 100
# An answer on the left can change what there is to ask on the right, so those are asked afresh.
RESTS_ON = {
    Choice.COLUMN: (Choice.SHEET, Choice.TABLE, Choice.DATE_COLUMN, Choice.DECIMAL, Choice.LABELS),
    Choice.SHEET: (Choice.TABLE, Choice.DATE_COLUMN, Choice.DATE_ORDER, Choice.DECIMAL, Choice.LABELS),
    Choice.TABLE: (Choice.DATE_COLUMN, Choice.DATE_ORDER, Choice.DECIMAL, Choice.LABELS),
    Choice.DATE_COLUMN: (Choice.DATE_ORDER, Choice.LABELS),
    Choice.METRIC: (Choice.SAME_DAY, Choice.LABELS),
}
OVER = {
    ImportState.CANCELLED: "That import was cancelled; send the file again to start afresh.",
    ImportState.STORED: "That file is already imported, so nothing was changed.",
    ImportState.UNDONE: "That import was undone; send the file again to start afresh.",
}


class Withheld(Refusal):
    """Slack did not hand the file over. Nothing is known to be wrong with the file itself."""


class Receipt(BaseModel):
    extent: str
    tally: merge.Tally
    # Receipts of earlier versions have neither.
    metric: str = ""
    first_day: date = date.max


def offer(tx: Session, workflow: Workflow, name: str, file_id: str) -> Import:
    metric_named(workflow, None)
    offered = _begin(tx, workflow, name, file_id)
    _read_again(offered)
    return offered


def was_read(tx: Session, import_id: int, outcome: Extract | Refusal) -> None:
    offered = tx.get(Import, import_id)
    if offered is None or offered.state is not ImportState.READING:
        return
    offered.version += 1
    if isinstance(outcome, Extract):
        _move(offered, ImportState.READY, outcome.model_dump_json())
    elif isinstance(outcome, Unclear):
        _move(offered, ImportState.ASKING, outcome.question.model_dump_json())
    else:
        state = ImportState.WITHHELD if isinstance(outcome, Withheld) else ImportState.UNREADABLE
        _move(offered, state, str(outcome))


def questions(offered: Import) -> list[Question]:
    if offered.state is ImportState.ASKING:
        return [Question.model_validate_json(offered.content)]
    return Extract.model_validate_json(offered.content).settled if offered.state is ImportState.READY else []


def find(tx: Session, workflow: Workflow, import_id: int | None) -> Import:
    offered = tx.get(Import, import_id or 0)
    if offered is None or offered.workflow_id != workflow.id:
        raise NotFound("That import is no longer there.")
    return offered


def latest(tx: Session, workflow: Workflow) -> Import:
    """The newest import that stored something, and still stands."""
    standing = select(Import).where(Import.workflow_id == workflow.id, Import.state == ImportState.STORED)
    if found := first(tx, standing.join(Reading).order_by(col(Reading.id).desc())):
        return found
    raise NotFound(f"{workflow.name} has no import to undo.")


def answer(tx: Session, offered: Import, version: int, about: str, place: int) -> None:
    _require_as_shown(offered, version)
    question = next((each for each in questions(offered) if each.about == about), None)
    if question is None or not 0 <= place < len(question.answers):
        raise NotFound("That is no longer one of the choices.")
    outdated = RESTS_ON.get(question.about, ())
    kept = {key: value for key, value in offered.choices.items() if key not in outdated}
    offered.choices = kept | {about: list(question.answers)[place]}
    _read_again(offered)


def start_over(tx: Session, offered: Import, version: int) -> None:
    _require_as_shown(offered, version)
    offered.choices = {}
    _read_again(offered)


def cancel(tx: Session, offered: Import, person: str) -> None:
    if offered.state in OVER:
        raise Conflict(OVER[offered.state])
    offered.closed_by = person
    _move(offered, ImportState.CANCELLED)


def accept(tx: Session, workflow: Workflow, offered: Import, version: int, person: str) -> None:
    _require_as_shown(offered, version)
    if offered.state is not ImportState.READY:
        raise Conflict("That file has not been read yet, so there is nothing to import.")
    _store(tx, workflow, offered, Extract.model_validate_json(offered.content), person)


def store_at_once(tx: Session, workflow: Workflow, name: str, extract: Extract) -> merge.Tally:
    """Stores a file with no preview, for the operator, whose command is the go-ahead."""
    return _store(tx, workflow, _begin(tx, workflow, name, None), extract, None)


def undo(tx: Session, workflow: Workflow, offered: Import, person: str | None) -> None:
    if offered.state is not ImportState.STORED:
        raise Conflict("That import is already undone, so nothing was changed.")
    merge.take_back(tx, workflow, offered)
    offered.closed_by = person
    _move(offered, ImportState.UNDONE)
    did = "Undid" if person else "The operator undid"
    log.record(tx, workflow, f"{did} the import of {offered.name}", person=person)


def count_from(tx: Session, workflow: Workflow, offered: Import, person: str) -> None:
    """Moves the date that the target adds up from, so that the file's earlier days count towards it."""
    if offered.state is not ImportState.STORED:
        raise Conflict("That import was undone, so nothing was changed.")
    receipt = Receipt.model_validate_json(offered.content)
    if not merge.later_start(workflow, receipt.metric, receipt.first_day):
        raise Conflict("The target no longer leaves any of those days out, so nothing was changed.")
    workflow_edits.count_from(tx, workflow, receipt.metric, receipt.first_day, person)


def require_fitting(workflow: Workflow, extract: Extract) -> None:
    if metric_named(workflow, extract.metric)[1].kind is not extract.kind:
        raise Conflict("The metric has changed its kind since the file was read, so it must be read again.")


def _begin(tx: Session, workflow: Workflow, name: str, file_id: str | None) -> Import:
    name = phrases.one_line(cleaned(name), LONGEST_NAME)
    return insert(tx, Import(workflow_id=workflow.id, name=name, file_id=file_id, state=ImportState.READING))


def _store(
    tx: Session, workflow: Workflow, offered: Import, extract: Extract, person: str | None
) -> merge.Tally:
    require_fitting(workflow, extract)
    tally = merge.store(tx, workflow, extract, offered)
    receipt = Receipt(
        extent=sentences.extent(extract), tally=tally, metric=extract.metric, first_day=extract.days[0][0]
    )
    offered.closed_by = person
    _move(offered, ImportState.STORED, receipt.model_dump_json())
    if tally.stored:
        did = "Imported" if person else "The operator imported"
        log.record(tx, workflow, f"{did} {offered.name}: {receipt.extent}", person=person)
    return tally


def _require_as_shown(offered: Import, version: int) -> None:
    if offered.state in OVER:
        raise Conflict(OVER[offered.state])
    if offered.state is ImportState.READING or offered.version != version:
        raise Conflict("The preview has just changed, so nothing was done; look at it again.")


def _read_again(offered: Import) -> None:
    _move(offered, ImportState.READING)
    offered.due_at = clock.now()


def _move(offered: Import, state: ImportState, content: str = "") -> None:
    offered.state, offered.content, offered.due_at = state, content, None
