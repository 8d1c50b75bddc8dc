"""An import's life: a file arrives, is read, asked about and previewed, and is stored on a person's word."""

import time
from datetime import date, timedelta

from pydantic import BaseModel
from sqlmodel import Session, col, select

from bot.actions import workflow_edits
from bot.imports import merge, sentences
from bot.imports.choices import Choice, Question, Unclear
from bot.imports.extract import Extract
from bot.lib import clock, phrases
from bot.metrics.readings.partial_imports import UNDER_WAY
from bot.spec.bodies import cleaned
from bot.workflows import log
from bot.workflows.queries import look_again, metric_named
from pulse.errors import Conflict, NotFound, Refusal
from storage.database import Database
from storage.queries import first, insert
from storage.tables import Import, ImportState, Reading, Workflow

LONGEST_NAME = 100
BETWEEN_PARTS_SECONDS = 0.03
LEFT_TO_THE_SERVER_AFTER = timedelta(seconds=5)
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
    ImportState.STORING: "That file is already being imported, so nothing was changed.",
    ImportState.UNDOING: "That import is being undone; send the file again to start afresh.",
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


class _Progress(BaseModel):
    receipt: Receipt
    rest: Extract


def offer(tx: Session, workflow: Workflow, name: str, file_id: str) -> Import:
    metric_named(workflow, None)
    offered = _begin(tx, workflow, name, file_id)
    _move(offered, ImportState.READING)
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
    _move(offered, ImportState.READING)


def start_over(tx: Session, offered: Import, version: int) -> None:
    _require_as_shown(offered, version)
    offered.choices = {}
    _move(offered, ImportState.READING)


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


def store_at_once(tx: Session, workflow: Workflow, name: str, extract: Extract) -> Import:
    """Stores a file with no preview, for the operator, whose command is the go-ahead."""
    _store(tx, workflow, offered := _begin(tx, workflow, name, None), extract, None)
    return offered


def go_on(tx: Session, import_id: int) -> Import:
    """Stores or takes back the next part of a long file, if one is left."""
    offered = tx.get_one(Import, import_id)
    workflow = tx.get_one(Workflow, offered.workflow_id)
    if offered.state is ImportState.STORING:
        try:
            _store_part(tx, workflow, offered, _Progress.model_validate_json(offered.content))
        except Refusal as refusal:
            give_up(tx, import_id, str(refusal))
    elif offered.state is ImportState.UNDOING:
        _undo_part(tx, workflow, offered, offered.content)
    return offered


def give_up(tx: Session, import_id: int, why: str) -> Import:
    """Takes back the parts of a file whose rest cannot be stored."""
    offered = tx.get_one(Import, import_id)
    if offered.state in UNDER_WAY:
        failure = why if offered.state is ImportState.STORING else offered.content
        _undo_part(tx, tx.get_one(Workflow, offered.workflow_id), offered, failure)
    return offered


def see_through(database: Database, offered: Import) -> Import:
    """Does what is left, for the operator's command. Should that be cut off, the server does it."""
    while offered.state in UNDER_WAY:
        # A server's writes get their turn.
        time.sleep(BETWEEN_PARTS_SECONDS)
        with database.transaction() as tx:
            offered = go_on(tx, offered.id)
            offered.due_at = offered.due_at and clock.now() + LEFT_TO_THE_SERVER_AFTER
    if offered.state is ImportState.UNREADABLE:
        raise Refusal(offered.content)
    return offered


def undo(tx: Session, workflow: Workflow, offered: Import, person: str | None) -> None:
    if offered.state is not ImportState.STORED:
        raise Conflict("That import is already undone, so nothing was changed.")
    _require_no_other(tx, workflow)
    offered.closed_by = person
    _undo_part(tx, workflow, offered, "")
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


def _store(tx: Session, workflow: Workflow, offered: Import, extract: Extract, person: str | None) -> None:
    """A short file is stored here and now. Of a long one, the rest is on disk with its first part."""
    _require_no_other(tx, workflow)
    receipt = Receipt(
        extent=sentences.extent(extract),
        tally=merge.Tally(),
        metric=extract.metric,
        first_day=extract.days[0][0],
    )
    offered.closed_by = person
    _store_part(tx, workflow, offered, _Progress(receipt=receipt, rest=extract))


def _store_part(tx: Session, workflow: Workflow, offered: Import, progress: _Progress) -> None:
    require_fitting(workflow, progress.rest)
    receipt, (part, progress.rest) = progress.receipt, merge.split(progress.rest)
    receipt.tally += merge.store(tx, workflow, part, offered)
    if progress.rest.days:
        _move(offered, ImportState.STORING, progress.model_dump_json())
        return
    _move(offered, ImportState.STORED, receipt.model_dump_json())
    look_again(tx, workflow)
    if receipt.tally.stored:
        did = "Imported" if offered.closed_by else "The operator imported"
        log.record(tx, workflow, f"{did} {offered.name}: {receipt.extent}", person=offered.closed_by)


def _undo_part(tx: Session, workflow: Workflow, offered: Import, failure: str) -> None:
    if merge.take_back_part(tx, workflow, offered):
        _move(offered, ImportState.UNREADABLE if failure else ImportState.UNDONE, failure)
    else:
        _move(offered, ImportState.UNDOING, failure)


def _require_no_other(tx: Session, workflow: Workflow) -> None:
    """The parts of two files would replace each other's days by turns."""
    if first(
        tx, select(Import.id).where(Import.workflow_id == workflow.id, col(Import.state).in_(UNDER_WAY))
    ):
        raise Conflict(f"Another import into {workflow.name} is under way; try again in a few seconds.")


def _require_as_shown(offered: Import, version: int) -> None:
    if offered.state in OVER:
        raise Conflict(OVER[offered.state])
    if offered.state is ImportState.READING or offered.version != version:
        raise Conflict("The preview has just changed, so nothing was done; look at it again.")


def _move(offered: Import, state: ImportState, content: str = "") -> None:
    offered.state, offered.content = state, content
    offered.due_at = clock.now() if state in (ImportState.READING, *UNDER_WAY) else None
