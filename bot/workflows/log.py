"""The decision log, and the lines that wait for a goal's next daily message."""

from collections.abc import Sequence

from sqlmodel import Session, col, delete, select

from bot.lib import clock
from storage.queries import count
from storage.tables import DailyLine, Decision, LogEntry, Workflow

# Of each kind, so that quiet ones cannot crowd out news. A message shows only the first few.
MOST_LINES_KEPT = 1_000


def record(
    tx: Session,
    workflow: Workflow,
    what: str,
    *,
    person: str | None = None,
    why: str | None = None,
    decision: Decision | None = None,
    judged: bool = False,
) -> LogEntry:
    entry = LogEntry(workflow_id=workflow.id, at=clock.now(), what=what, person=person, why=why)
    entry.decision_id = decision.id if decision else None
    entry.evaluate_at = clock.now() + clock.WEEK if judged else None
    tx.add(entry)
    return entry


def entries(
    tx: Session, workflow: Workflow, skip: int, limit: int | None
) -> Sequence[tuple[LogEntry, Decision | None]]:
    query = select(LogEntry, Decision).outerjoin(Decision).where(LogEntry.workflow_id == workflow.id)
    newest_first = query.order_by(col(LogEntry.at).desc(), col(LogEntry.id).desc())
    return tx.exec(newest_first.offset(skip).limit(limit)).all()


def actions_this_week(tx: Session, workflow: Workflow) -> int:
    recent = LogEntry.at > clock.now() - clock.WEEK
    return count(tx, select(LogEntry.id).where(LogEntry.workflow_id == workflow.id, recent))


def tell_daily(
    tx: Session,
    workflow: Workflow,
    text: str,
    *,
    quiet: bool = False,
    top: bool = False,
    topic: str | None = None,
) -> None:
    """Keeps a line for the next daily message. By its `topic` it can be counted or taken back."""
    waiting = select(DailyLine.id).where(DailyLine.workflow_id == workflow.id)
    has_room = top or count(tx, waiting.where(DailyLine.quiet == quiet)) < MOST_LINES_KEPT
    if has_room and not count(tx, waiting.where(DailyLine.text == text)):
        tx.add(
            DailyLine(workflow_id=workflow.id, at=clock.now(), text=text, quiet=quiet, top=top, topic=topic)
        )


def forget_stale_lines(tx: Session, workflow: Workflow) -> None:
    """Drops quiet lines that found no message for a week. Having no date, they would pass for today's."""
    stale = col(DailyLine.quiet), col(DailyLine.at) < clock.now() - clock.WEEK
    tx.exec(delete(DailyLine).where(col(DailyLine.workflow_id) == workflow.id, *stale))


def take_lines(tx: Session, workflow: Workflow) -> list[DailyLine]:
    lines = tx.exec(
        select(DailyLine).where(DailyLine.workflow_id == workflow.id).order_by(col(DailyLine.id))
    ).all()
    for each in lines:
        tx.delete(each)
    return sorted(lines, key=lambda each: each.quiet)


def has_news(tx: Session, workflow: Workflow) -> bool:
    return (
        count(tx, select(DailyLine.id).where(DailyLine.workflow_id == workflow.id, ~col(DailyLine.quiet))) > 0
    )
