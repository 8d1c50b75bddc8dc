"""Readings by day. Once a goal has many, the earlier ones are kept added up, and only the rest are read.

A new reading needs nothing here. `entries.save` revises the days whose readings change.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import fields
from datetime import date, datetime
from functools import partial
from itertools import takewhile
from typing import Any

from sqlalchemy import ColumnElement, bindparam, delete, func, insert, select
from sqlmodel import Session, col

from bot.lib import clock
from bot.metrics.readings.model import Place
from bot.metrics.readings.sums import Sum
from bot.spec import Kind, MetricSpec
from bot.workflows.queries import spec_of
from storage.queries import for_each, rows
from storage.tables import DaySum, Reading, ReadingState, Workflow

MOST_UNSUMMED = 300

Sums = defaultdict[Place, Sum]
_ITS_READINGS = col(Reading.workflow_id) == bindparam("workflow")
_ITS_SUMS = col(DaySum.workflow_id) == bindparam("workflow")
_READINGS = (
    select(*map(col, (Reading.metric, Reading.day, Reading.state, Reading.at, Reading.value, Reading.id)))
    .add_columns(col(Reading.labels))
    .where(_ITS_READINGS, col(Reading.state) != ReadingState.REPLACED)
    .order_by(col(Reading.id))
)
# Not from the workflow in hand, which may have been read before the sums last caught up.
_SUMMED_UP_TO = select(col(Workflow.summed_up_to)).where(col(Workflow.id) == bindparam("workflow"))
_LATER = col(Reading.id) > _SUMMED_UP_TO.scalar_subquery()
# Compared as it is, the name would lead SQLite to the index that holds all of the metric's readings.
_OF_METRIC = col(Reading.metric).concat("") == bindparam("metric")
_UNSUMMED = _READINGS.where(_LATER)
_UNSUMMED_BETWEEN = _UNSUMMED.where(
    _OF_METRIC, col(Reading.day).between(bindparam("since"), bindparam("until"))
)
_ONE_TOO_MANY = select(col(Reading.id)).where(_ITS_READINGS, _LATER).offset(MOST_UNSUMMED).limit(1)
_SUMS = select(col(DaySum.metric), col(DaySum.day), *(getattr(DaySum, each.name) for each in fields(Sum)))
_SUMS_BETWEEN = _SUMS.where(
    _ITS_SUMS,
    col(DaySum.metric) == bindparam("metric"),
    col(DaySum.day).between(bindparam("since"), bindparam("until")),
)
_DAY_BEFORE = (
    select(col(Reading.day))
    .where(_ITS_READINGS, col(Reading.metric) == bindparam("metric"))
    .where(col(Reading.state) == ReadingState.COUNTED, col(Reading.day) < bindparam("day"))
    .where(col(Reading.at) < bindparam("at"))
    .order_by(col(Reading.at).desc())
    .limit(1)
)
_LISTED = select(
    select(func.coalesce(func.sum(DaySum.listed), 0))
    .where(_ITS_SUMS, col(DaySum.metric) == bindparam("metric"))
    .scalar_subquery(),
    _UNSUMMED.where(_OF_METRIC)
    .order_by(None)
    .with_only_columns(func.count(col(Reading.id)))
    .scalar_subquery(),
)


def by_day(
    tx: Session, workflow: Workflow, metric: str, since: date, until: date = date.max
) -> dict[date, Sum]:
    """A metric's days. Today, a level's label sets that are not yet read stand as they did the day before."""
    sums, today = as_read(tx, workflow, metric, since, until), clock.today(workflow.timezone)
    is_labelled = today in sums and sums[today].parts
    if is_labelled and spec_of(workflow).metrics.get(metric, MetricSpec()).kind is Kind.LEVEL:
        for before in last_before(tx, workflow, metric, today).values():
            sums[today].fill_from(before)
    return sums


def last_before(tx: Session, workflow: Workflow, metric: str, day: date) -> dict[date, Sum]:
    """The last earlier day that has readings, if any."""
    which = {"workflow": workflow.id, "metric": metric, "day": day}
    for (last,) in rows(tx, _DAY_BEFORE, **which, at=clock.start_of(day + clock.DAY, "UTC")):
        return as_read(tx, workflow, metric, last, last)
    return {}


def as_read(tx: Session, workflow: Workflow, metric: str, since: date, until: date) -> dict[date, Sum]:
    """A metric's days, each from its own readings alone."""
    which = {"workflow": workflow.id, "metric": metric, "since": since, "until": until}
    sums = _read(rows(tx, _SUMS_BETWEEN, **which))
    _add(sums, rows(tx, _UNSUMMED_BETWEEN, **which))
    return {day: each for (_, day), each in sums.items()}


def listed(tx: Session, workflow: Workflow, metric: str) -> int:
    """How many readings it has that were not replaced."""
    return int(sum(rows(tx, _LISTED, workflow=workflow.id, metric=metric)[0]))


def catch_up(tx: Session, workflow: Workflow) -> None:
    if not rows(tx, _ONE_TOO_MANY, workflow=workflow.id):
        return
    unsummed = rows(tx, _UNSUMMED, workflow=workflow.id)
    settled = list(takewhile(partial(_is_settled, due=clock.now() + clock.SKEW), unsummed))
    if settled:
        between = _between(workflow, {(each.metric, each.day) for each in settled})
        _store(tx, workflow, between, _add(_read(rows(tx, _SUMS.where(*between))), settled))
        workflow.summed_up_to = settled[-1].id


def revise(tx: Session, workflow: Workflow, changed: Collection[Place]) -> None:
    """Adds these days up again."""
    if not (workflow.summed_up_to and changed):
        return
    metrics, days = zip(*changed, strict=True)
    # A reading's day may have been reckoned in another time zone.
    first, last = (clock.start_of(day, "UTC") for day in (min(days) - clock.DAY, max(days) + 2 * clock.DAY))
    near_ids = select(col(Reading.id)).where(
        _ITS_READINGS, col(Reading.metric).in_(set(metrics)), col(Reading.at).between(first, last)
    )
    summed = _READINGS.where(
        col(Reading.id).in_(near_ids.correlate(None)), col(Reading.day).between(min(days), max(days))
    )
    readings = [each for each in rows(tx, summed, workflow=workflow.id) if each.id <= workflow.summed_up_to]
    if all(map(partial(_is_settled, due=clock.now() + clock.SKEW), readings)):
        _store(tx, workflow, _between(workflow, changed), _add(defaultdict(Sum), readings))
    else:
        forget(tx, workflow)


def forget(tx: Session, workflow: Workflow) -> None:
    """Drops the sums, after changes to any number of days. The next `catch_up` begins afresh."""
    tx.connection().execute(delete(DaySum).where(_ITS_SUMS), {"workflow": workflow.id})
    workflow.summed_up_to = 0


def _is_settled(reading: Any, due: datetime) -> bool:
    """One that is dated a little ahead will count later, so the sums must stop short of it."""
    return reading.at <= due or reading.state is not ReadingState.COUNTED


def _read(stored: Iterable[Any]) -> Sums:
    return defaultdict(Sum, {(metric, day): Sum(*figures) for metric, day, *figures in stored})


def _add(sums: Sums, readings: Iterable[Any]) -> Sums:
    """In the order of their arrival, so that of two for one moment the later is the last."""
    due = clock.now() + clock.SKEW
    for metric, day, state, at, value, _, label_set in readings:
        each = sums[metric, day]
        each.listed += 1
        if state is ReadingState.COUNTED and at <= due:
            each.add(value, at, label_set)
    for each in sums.values():
        each.close()
    return sums


def _between(workflow: Workflow, places: Collection[Place]) -> list[ColumnElement[bool]]:
    """The sums of these metrics, from the first of these days to the last."""
    metrics, days = zip(*places, strict=True)
    its = col(DaySum.workflow_id) == workflow.id
    return [its, col(DaySum.metric).in_(set(metrics)), col(DaySum.day).between(min(days), max(days))]


def _store(tx: Session, workflow: Workflow, in_place_of: list[ColumnElement[bool]], sums: Sums) -> None:
    tx.connection().execute(delete(DaySum).where(*in_place_of))
    ours = {"workflow_id": workflow.id}
    stored = [
        ours | {"metric": metric, "day": day} | each.as_stored() for (metric, day), each in sums.items()
    ]
    for_each(tx, insert(DaySum), stored)
