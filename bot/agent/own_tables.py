"""One goal's own rows, as the tables that the agent queries. They are copied, so no other is within reach."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy
from sqlmodel import Session, col, select

from bot.decisions.models import answer_of
from bot.metrics.readings import time_series
from bot.workflows.queries import by_id, spec_of
from storage.tables import Decision, Note, Reading, ReadingState, Run, Workflow

MOST_ROWS = 100_000
Rows = Iterable[Sequence[object]]


def copy_into(tx: Session, copy: sqlite3.Connection, workflow_id: int, sql: str) -> list[str]:
    """Makes every table, and fills those that the query names. Gives those whose oldest rows are left out."""
    workflow, named, cut = by_id(tx, workflow_id), set(re.findall(r"\w+", sql.lower())), []
    zone = ZoneInfo(workflow.timezone)
    for name, (columns, newest_first) in TABLES.items():
        found = iter(newest_first(tx, workflow) if name in named else ())
        # They pass one at a time, to spare memory. Their ids put the oldest first.
        newest = enumerate(islice(found, MOST_ROWS))
        rows = ((-place, *(_plain(cell, zone) for cell in row)) for place, row in newest)
        places = ", ".join("?" * len(columns.split(", ")))
        copy.execute(f"CREATE TABLE {name} ({columns})")
        copy.executemany(f"INSERT INTO {name} (rowid, {columns}) VALUES (?, {places})", rows)
        cut += [name] * bool(list(found))
    return cut


def schema() -> str:
    return "; ".join(f"{name}({columns})" for name, (columns, _) in TABLES.items())


def _plain(cell: object, zone: ZoneInfo) -> object:
    if isinstance(cell, datetime):
        return cell.astimezone(zone).isoformat(" ", "seconds")[:19]
    return str(cell) if isinstance(cell, date | str) else cell


def _days(tx: Session, workflow: Workflow) -> Rows:
    days = (
        (name, day, value)
        for name, metric in spec_of(workflow).metrics.items()
        for day, value in time_series.daily(tx, workflow, name, metric.kind, date(1970, 1, 2))
    )
    return sorted(days, key=lambda row: row[1], reverse=True)


def _labelled(tx: Session, workflow: Workflow) -> Rows:
    span = date(1970, 1, 2), date(2200, 1, 1)
    parts = (
        (name, day, labels or "{}", value)
        for name, metric in spec_of(workflow).metrics.items()
        for day, by_labels in time_series.by_labels(tx, workflow, name, metric.kind, *span).items()
        for labels, value in by_labels.items()
    )
    return sorted(parts, key=lambda row: row[1], reverse=True)


def _newest(tx: Session, workflow: Workflow, table: Any, columns: str, *conditions: Any) -> Iterable[Any]:
    query = sqlalchemy.select(*(getattr(table, name) for name in columns.split(", ")))
    its = query.where(table.workflow_id == workflow.id, *conditions).order_by(table.id.desc())
    return tx.connection().execute(its.limit(MOST_ROWS + 1))


def _readings(tx: Session, workflow: Workflow) -> Rows:
    """Only those that count, so that a sum over them is right."""
    return _newest(tx, workflow, Reading, _OF_A_READING, Reading.state == ReadingState.COUNTED)


def _runs(tx: Session, workflow: Workflow) -> Rows:
    for run in _newest(tx, workflow, Run, _OF_A_RUN):
        yield *run, (run.ended_at - run.started_at).total_seconds() if run.ended_at else None


def _decisions(tx: Session, workflow: Workflow) -> Rows:
    its = select(Decision).where(Decision.workflow_id == workflow.id).order_by(col(Decision.id).desc())
    for each in tx.exec(its.limit(MOST_ROWS + 1)):
        words = answer.words if (answer := answer_of(each)) else None
        yield (
            each.id,
            each.created_at,
            each.closed_at,
            each.asker,
            each.question,
            each.state,
            words,
            each.outcome,
        )


_OF_A_READING = "metric, at, day, value, labels, action"
_OF_A_RUN = "id, route, status, started_at, ended_at, cost_usd, error"
TABLES: dict[str, tuple[str, Callable[[Session, Workflow], Rows]]] = {
    "days": ("metric, day, value", _days),
    "labelled": ("metric, day, labels, value", _labelled),
    "readings": (_OF_A_READING, _readings),
    "runs": (f"{_OF_A_RUN}, seconds", _runs),
    "notes": ("day, text", lambda tx, workflow: _newest(tx, workflow, Note, "day, text")),
    "decisions": ("id, asked_at, closed_at, asker, question, state, answer, outcome", _decisions),
}
