"""Focus areas: what matters now. They never change what Pulse may do."""

from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import Session, col, select

from bot.decisions.cards import open_decisions
from bot.decisions.models import Option, Question, options_of
from bot.decisions.questions import Prepared, ask
from bot.lib import clock, phrases
from bot.memory import memory
from bot.spec.actions import OpenFocus
from bot.workflows import log
from pulse.errors import Conflict, NotFound, Refusal
from storage.tables import Author, Decision, Focus, FocusState, LogEntry, Section, Source, Workflow

MOST_OPEN = 3
LONGEST = timedelta(days=90)
EXTENSION = timedelta(days=30)
STATES = {
    FocusState.NEW: "not tracked yet",
    FocusState.MOVING: "moving",
    FocusState.STUCK: "stuck",
    FocusState.DONE: "done",
    FocusState.DROPPED: "no longer relevant",
}


def open_areas(tx: Session, workflow: Workflow) -> Sequence[Focus]:
    query = select(Focus).where(Focus.workflow_id == workflow.id, col(Focus.closed_at).is_(None))
    return tx.exec(query.order_by(col(Focus.id))).all()


def require_worth_proposing(tx: Session, workflow: Workflow, wanted: OpenFocus) -> None:
    """Refuses a focus that has no room, or is proposed already, though with another end date."""
    _require_room(tx, workflow, wanted)
    proposed = {
        decision.id: option.action.title
        for decision in open_decisions(tx, workflow)
        for option in options_of(decision)
        if isinstance(option.action, OpenFocus)
    }
    for decision_id, title in proposed.items():
        if title.casefold() == wanted.title.casefold():
            raise Conflict(f"That focus already waits for the owner, as decision {decision_id}.")
    if len(proposed) >= MOST_OPEN:
        raise Conflict(f"{len(proposed)} focus areas already wait for the owner; withdraw one first.")


def open_area(tx: Session, workflow: Workflow, wanted: OpenFocus, person: str | None) -> None:
    _require_room(tx, workflow, wanted)
    tx.add(Focus(workflow_id=workflow.id, **wanted.model_dump(exclude={"do"})))
    log.record(tx, workflow, f"Focused on “{wanted.title}”", person=person)


def track(
    tx: Session,
    workflow: Workflow,
    focus_id: int,
    state: FocusState,
    note: str | None,
    person: str | None = None,
) -> None:
    """Records how a focus stands, or closes it. With no person, the note is the agent's."""
    area = next((each for each in open_areas(tx, workflow) if each.id == focus_id), None)
    if area is None:
        raise NotFound("That focus area is not open, so nothing was changed.")
    turned = area.state is not state
    area.state, area.note = state, note
    said = f"The focus “{area.title}” is {STATES[state]}" + (f": {note}" if note else ".")
    if state in (FocusState.DONE, FocusState.DROPPED):
        _close(tx, workflow, area, said, person).by_pulse = person is None
    if turned and person is None and state is not FocusState.MOVING:
        log.tell_daily(tx, workflow, phrases.one_line(said, 600))


def expire(tx: Session, workflow: Workflow) -> None:
    today = clock.today(workflow.timezone)
    for area in open_areas(tx, workflow):
        if area.ends_on < today:
            stood = f"It was last {area.state}: {area.note}" if area.note else "No progress was recorded."
            area.state = FocusState.EXPIRED
            _close(tx, workflow, area, f"The focus “{area.title}” ran out of time. {stood}", None)
            _ask_whether_to_extend(tx, workflow, area, stood)


def extension_in(decision: Decision) -> OpenFocus | None:
    """What the card of a focus that ran out of time offers to open again."""
    offered = options_of(decision)[0].action
    return offered if decision.asker is Author.RULE and isinstance(offered, OpenFocus) else None


def line(area: Focus) -> str:
    note = f" ({phrases.one_line(area.note, 300)})" if area.note else ""
    plan = f"Work: {area.work.rstrip('.')}. Check: {area.check}"
    return f"{area.title}, until {area.ends_on}: {STATES[area.state]}{note}. {plan}"


def _require_room(tx: Session, workflow: Workflow, wanted: OpenFocus) -> None:
    today, areas = clock.today(workflow.timezone), open_areas(tx, workflow)
    if any(area.title.casefold() == wanted.title.casefold() for area in areas):
        raise Conflict(f"“{wanted.title}” is a focus area already.")
    if len(areas) >= MOST_OPEN:
        raise Conflict(f"{MOST_OPEN} focus areas are open already; close one first.")
    if wanted.ends_on < today:
        raise Refusal("Its end date has passed; a focus needs one that is still to come.", field="ends_on")
    if wanted.ends_on > today + LONGEST:
        latest = phrases.day(today + LONGEST, today)
        raise Refusal(f"A focus ends within {LONGEST.days} days; pick a date by {latest}.", field="ends_on")


def _close(tx: Session, workflow: Workflow, area: Focus, lesson: str, person: str | None) -> LogEntry:
    area.closed_at = clock.now()
    source = Source.INFERENCE if area.note else Source.RESULT
    memory.keep(tx, workflow, Section.LESSONS, phrases.one_line(lesson, 600), source)
    return log.record(tx, workflow, lesson, person=person)


def _ask_whether_to_extend(tx: Session, workflow: Workflow, area: Focus, stood: str) -> None:
    today = clock.today(workflow.timezone)
    again = OpenFocus(title=area.title, work=area.work, check=area.check, ends_on=today + EXTENSION)
    extend = Option(label=f"Extend it to {phrases.day(again.ends_on, today)}", action=again)
    options = [extend, Option(label="Drop it")]
    title = f"The focus “{area.title}” has reached its date. Extend, change or drop it?"
    question = Question(question=f"{title}\n{stood}", subject=title, options=[each.label for each in options])
    ask(tx, workflow, question, Author.RULE, Prepared(options, owner_only=True))
