"""Focus areas: what matters now. They never change what Pulse may do."""

from collections.abc import Sequence
from datetime import date, timedelta

from sqlmodel import Session, col, select

from bot import clock, log, memory, outbox, phrases
from bot.actions.models import OpenFocus
from bot.decisions.asking import Prepared, ask
from bot.decisions.models import Option, Question
from bot.errors import Conflict, NotFound, Refusal
from storage.tables import Author, Focus, FocusState, Section, Source, Workflow

MOST_OPEN = 3
LONGEST = timedelta(days=90)
EXTENSION = timedelta(days=30)
CLOSED = (FocusState.DONE, FocusState.EXPIRED, FocusState.DROPPED)


def open_areas(tx: Session, workflow: Workflow) -> Sequence[Focus]:
    query = select(Focus).where(Focus.workflow_id == workflow.id, col(Focus.closed_at).is_(None))
    return tx.exec(query.order_by(col(Focus.id))).all()


def require_room(tx: Session, workflow: Workflow, ends_on: date) -> None:
    today = clock.today(workflow.timezone)
    if len(open_areas(tx, workflow)) >= MOST_OPEN:
        raise Conflict(f"{MOST_OPEN} focus areas are open already; close one first.")
    if not today <= ends_on <= today + LONGEST:
        raise Refusal(
            f"A focus ends within {LONGEST.days} days; pick a date by {phrases.day(today + LONGEST, today)}.",
            field="ends_on",
        )


def open_area(tx: Session, workflow: Workflow, wanted: OpenFocus, person: str | None) -> None:
    require_room(tx, workflow, wanted.ends_on)
    tx.add(Focus(workflow_id=workflow.id, **wanted.model_dump(exclude={"do"})))
    log.record(tx, workflow, f"Focused on “{wanted.title}”", person=person)
    outbox.changed(tx, "goal", workflow.id)


def track(
    tx: Session,
    workflow: Workflow,
    focus_id: int,
    state: FocusState,
    note: str | None,
    person: str | None = None,
) -> None:
    area = next((each for each in open_areas(tx, workflow) if each.id == focus_id), None)
    if area is None:
        raise NotFound("No such focus area is open.")
    turned = area.state is not state
    area.state, area.note = state, note or area.note
    words = "no longer relevant" if state is FocusState.DROPPED else state
    said = f"The focus “{area.title}” is {words}" + (f": {area.note}" if area.note else ".")
    if state in CLOSED:
        area.closed_at = clock.now()
        log.record(tx, workflow, said, person=person)
        memory.keep(tx, workflow, Section.LESSONS, said, Source.INFERENCE if area.note else Source.RESULT)
    if turned and person is None and state is not FocusState.EXPIRED:
        log.note(tx, workflow, said, quiet=state is FocusState.MOVING)
    outbox.changed(tx, "goal", workflow.id)


def expire(tx: Session, workflow: Workflow) -> None:
    today = clock.today(workflow.timezone)
    for area in open_areas(tx, workflow):
        if area.ends_on >= today:
            continue
        stood = f"It was last {area.state}: {area.note}" if area.note else "No progress on it was recorded."
        track(tx, workflow, area.id, FocusState.EXPIRED, None)
        again = OpenFocus(title=area.title, work=area.work, check=area.check, ends_on=today + EXTENSION)
        options = [Option(label=f"Extend it {EXTENSION.days} days", action=again), Option(label="Drop it")]
        words = f"The focus “{area.title}” has reached its date. Extend, change or drop it?\n{stood}"
        ask(
            tx,
            workflow,
            Question(question=words, options=[each.label for each in options]),
            Author.RULE,
            Prepared(options, owner_only=True),
        )


def line(area: Focus) -> str:
    note = f" ({area.note})" if area.note else ""
    return f"{area.title}, until {area.ends_on}: {area.state}{note}. Work: {area.work} Check: {area.check}"
