"""Puts a file's days among a metric's readings, so that none is counted twice."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from math import isclose
from typing import Any, NamedTuple

from pydantic import BaseModel
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, insert, or_, select, update

from bot import clock
from bot.goals.lookup import look_again
from bot.history.extracting import Extract
from bot.readings import sums
from bot.readings.history import Series, of_metric
from bot.readings.suspicion import SUSPECT_SHARE, looks_broken
from bot.spec import Kind
from storage import queries
from storage.tables import Import, ImportState, Reading, ReadingState, Workflow

# A low one costs a query while others wait to write, and older days hardly bear on a status.
DAYS_CHECKED = 200


class Stored(NamedTuple):
    """A reading, without the cost of a whole row."""

    id: int
    value: float | None
    state: ReadingState
    whole_day: bool


class Tally(BaseModel):
    """Of days."""

    new: int = 0
    replacing: int = 0
    same: int = 0
    # The workflow measured these itself, and its own level or rate stands.
    measured: int = 0
    suspect: int = 0

    @property
    def stored(self) -> int:
        return self.new + self.replacing


@dataclass
class Merge:
    tally: Tally = field(default_factory=Tally)
    days: Series = field(default_factory=list)
    # The ids of the readings whose place a day takes.
    displaced: dict[date, list[int]] = field(default_factory=dict)


def plan(tx: Session, workflow: Workflow, extract: Extract) -> Merge:
    merge, stored = Merge(), _stored_by_day(tx, workflow, extract)
    for day, value in extract.days:
        counted = [each for each in stored[day] if each.state is ReadingState.COUNTED]
        if _is_known(value, stored[day], counted, extract.kind):
            merge.tally.same += 1
        elif extract.kind is not Kind.COUNT and not all(each.whole_day for each in counted):
            merge.tally.measured += 1
        else:
            merge.days.append((day, value))
            if counted:
                merge.displaced[day] = [each.id for each in counted]
    merge.tally.replacing = len(merge.displaced)
    merge.tally.new = len(merge.days) - len(merge.displaced)
    return merge


def store(tx: Session, workflow: Workflow, extract: Extract, source: Import) -> Tally:
    merge = plan(tx, workflow, extract)
    common: dict[str, Any] = {
        "workflow_id": workflow.id,
        "import_id": source.id,
        "metric": extract.metric,
        "state": ReadingState.COUNTED,
        "whole_day": True,
        "received_at": clock.now(),
    }
    rows: list[dict[str, Any]] = [
        common | {"day": day, "at": clock.start_of(day, workflow.timezone), "value": value}
        for day, value in merge.days
    ]
    doubtful = _may_look_broken(tx, workflow, extract.metric, merge.days)
    if sound := [row for row in rows if row["day"] not in doubtful]:
        tx.connection().execute(insert(Reading), sound)
        _displace(tx, merge, source)
    for row in (row for row in rows if row["day"] in doubtful):
        reading = Reading(**row)
        if looks_broken(tx, workflow, reading, extract.kind):
            reading.state = ReadingState.SUSPECT
            merge.tally.suspect += 1
        queries.insert(tx, reading)
        if reading.state is ReadingState.COUNTED:
            _replace(tx, {reading.id: merge.displaced.get(reading.day, [])})
    if merge.displaced:
        sums.forget(tx, workflow)
    look_again(tx, workflow)
    return merge.tally


def take_back(tx: Session, workflow: Workflow, source: Import) -> None:
    """What it replaced counts again, unless something later has replaced that day in turn."""
    ours = aliased(Reading)
    imported = select(ours.id).where(ours.import_id == source.id)
    successor = select(col(ours.replaced_by)).where(ours.id == Reading.replaced_by).scalar_subquery()
    replaced = col(Reading.workflow_id) == workflow.id, col(Reading.state) == ReadingState.REPLACED
    by_import = col(Reading.replaced_by).in_(imported)
    tx.exec(update(Reading).where(*replaced, by_import).values(replaced_by=successor))
    freed = update(Reading).where(*replaced, col(Reading.replaced_by).is_(None))
    tx.exec(freed.values(state=ReadingState.COUNTED))
    tx.exec(update(Reading).where(col(Reading.import_id) == source.id).values(state=ReadingState.RETRACTED))
    sums.forget(tx, workflow)
    look_again(tx, workflow)


def _stored_by_day(tx: Session, workflow: Workflow, extract: Extract) -> dict[date, list[Stored]]:
    # A reading that a person retracted stays retracted. One of an import that was undone may come again.
    states = ReadingState.COUNTED, ReadingState.SUSPECT, ReadingState.RETRACTED
    undone = select(Import.id).where(Import.state == ImportState.UNDONE)
    first, last = (clock.start_of(extract.days[end][0], workflow.timezone) for end in (0, -1))
    query = select(Reading).where(
        of_metric(workflow, extract.metric, *states),
        col(Reading.at).between(first - clock.DAY, last + 2 * clock.DAY),
        or_(col(Reading.import_id).is_(None), col(Reading.import_id).not_in(undone)),
    )
    columns = (
        col(Reading.id),
        col(Reading.day),
        col(Reading.value),
        col(Reading.state),
        col(Reading.whole_day),
    )
    by_day = defaultdict(list)
    for each in tx.connection().execute(query.with_only_columns(*columns)):
        by_day[each.day].append(Stored(each.id, each.value, each.state, each.whole_day))
    return by_day


def _is_known(value: float, stored: list[Stored], counted: list[Stored], kind: Kind) -> bool:
    if any(each.whole_day and each.value == value for each in stored):
        return True
    return kind is Kind.COUNT and bool(counted) and isclose(sum(each.value or 0 for each in counted), value)


def _may_look_broken(tx: Session, workflow: Workflow, metric: str, days: Series) -> set[date]:
    """Any other day is too high to be a collapse from any reading, stored or new."""
    counted = of_metric(workflow, metric, ReadingState.COUNTED)
    highest = max(
        [tx.exec(select(func.max(Reading.value)).where(counted)).one() or 0, *(each for _, each in days)]
    )
    return {day for day, value in days[-DAYS_CHECKED:] if abs(value) <= SUSPECT_SHARE * highest}


def _displace(tx: Session, merge: Merge, source: Import) -> None:
    if not merge.displaced:
        return
    inserted = tx.exec(select(col(Reading.id), col(Reading.day)).where(Reading.import_id == source.id))
    _replace(tx, {id: merge.displaced[day] for id, day in inserted if day in merge.displaced})


def _replace(tx: Session, displaced_by: dict[int, list[int]]) -> None:
    changes = [
        {"id": old, "state": ReadingState.REPLACED, "replaced_by": new}
        for new, olds in displaced_by.items()
        for old in olds
    ]
    if changes:
        tx.exec(update(Reading), params=changes)
