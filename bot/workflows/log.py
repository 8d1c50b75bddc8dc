"""The decision log, and the lines that wait for a goal's next daily message."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Select, bindparam, exists, insert
from sqlmodel import Session, col, delete, func, select

from bot.lib import clock
from storage.queries import count, for_each
from storage.tables import DailyLine, Decision, LogEntry, Workflow

# Of each kind, so that quiet ones cannot crowd out news. A message shows only the first few.
MOST_LINES_KEPT = 1_000

_NEW = {
    name: bindparam(f"new_{name}", type_=getattr(DailyLine, name).type)
    for name in ("workflow_id", "at", "text", "quiet", "top", "topic")
}
_ITS_OWN = col(DailyLine.workflow_id) == _NEW["workflow_id"]
_OF_ITS_KIND = select(func.count()).where(_ITS_OWN, col(DailyLine.quiet) == _NEW["quiet"]).scalar_subquery()
_KEEP_LINE = insert(DailyLine).from_select(
    list(_NEW),
    Select(*_NEW.values()).where(
        _NEW["top"] | (_OF_ITS_KIND < MOST_LINES_KEPT),
        ~exists().where(_ITS_OWN, col(DailyLine.text) == _NEW["text"]),
    ),
)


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
    tell_each_daily(tx, {workflow.id: text}, quiet=quiet, top=top, topic=topic)


def tell_each_daily(
    tx: Session, texts: Mapping[int, str], *, quiet: bool = False, top: bool = False, topic: str | None = None
) -> None:
    """As `tell_daily`, with a line for each of many goals, by their ids."""
    alike = {"new_at": clock.now(), "new_quiet": quiet, "new_top": top, "new_topic": topic}
    for_each(
        tx, _KEEP_LINE, [alike | {"new_workflow_id": id, "new_text": text} for id, text in texts.items()]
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
