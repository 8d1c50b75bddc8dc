"""Reads and writes stored readings in bulk, as plain rows."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields

from sqlalchemy import Executable, bindparam, insert, select, update
from sqlmodel import Session, col

from bot.lib import clock
from bot.messages import outbox
from bot.metrics.readings import day_sums
from bot.metrics.readings.model import Place, ReadingRow
from bot.workflows.queries import look_again
from storage.queries import for_each, rows
from storage.tables import Reading, ReadingState, Workflow

DAYS_A_QUERY = 1_000
_COLUMNS = [each.name for each in fields(ReadingRow) if each.name != "timed"]
_GIVEN = [name for name in _COLUMNS if name != "id"]
_INSERT = insert(Reading)

ALL = select(*(getattr(Reading, name) for name in _COLUMNS)).where(
    col(Reading.workflow_id) == bindparam("workflow")
)
OF_METRIC = ALL.where(col(Reading.metric) == bindparam("metric"))
_IN_STATE = OF_METRIC.where(col(Reading.state).in_(bindparam("states")))
_ON_DAYS = _IN_STATE.where(
    col(Reading.at).between(bindparam("first"), bindparam("last")), col(Reading.day).in_(bindparam("days"))
)


def load(tx: Session, workflow: Workflow, query: Executable, **values: object) -> list[ReadingRow]:
    """Gives what a narrowing of `ALL` finds, in the order of arrival."""
    found = (ReadingRow(*row) for row in rows(tx, query, workflow=workflow.id, **values))
    return sorted(found, key=lambda each: each.id)


def in_state(tx: Session, workflow: Workflow, metric: str, state: ReadingState) -> list[ReadingRow]:
    return load(tx, workflow, _IN_STATE, metric=metric, states=[state])


def on_days(
    tx: Session, workflow: Workflow, places: Collection[Place], states: Sequence[ReadingState]
) -> defaultdict[Place, list[ReadingRow]]:
    by_place = defaultdict(list)
    for metric in {metric for metric, _ in places}:
        every = sorted(day for name, day in places if name == metric)
        for start in range(0, len(every), DAYS_A_QUERY):
            days = every[start : start + DAYS_A_QUERY]
            # The index is on the time, and a reading's day may have been reckoned in any time zone.
            first, last = (
                clock.start_of(day, "UTC") for day in (days[0] - clock.DAY, days[-1] + 2 * clock.DAY)
            )
            near = {"metric": metric, "states": states, "first": first, "last": last, "days": days}
            for each in load(tx, workflow, _ON_DAYS, **near):
                by_place[each.place].append(each)
    return by_place


def add(tx: Session, readings: Sequence[tuple[Workflow, Sequence[ReadingRow]]]) -> None:
    now, added = clock.now(), []
    for workflow, new in readings:
        common = {"workflow_id": workflow.id, "received_at": now}
        added += [common | {name: getattr(each, name) for name in _GIVEN} for each in new]
        if new:
            look_again(tx, workflow)
    for_each(tx, _INSERT, added)


def save(tx: Session, workflow: Workflow, changed: Sequence[ReadingRow]) -> None:
    """Writes back what can change of stored readings. Sums, status and typed readings' echoes follow."""
    if changed:
        names = "id", "state", "former_state", "replaced_by", "restates"
        tx.exec(update(Reading), params=[{name: getattr(each, name) for name in names} for each in changed])
        day_sums.revise(tx, workflow, {each.place for each in changed if each.id <= workflow.summed_up_to})
        look_again(tx, workflow)
        outbox.changed(tx, "reading", *(each.id for each in changed if each.typed_by))
