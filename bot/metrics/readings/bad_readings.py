"""Marks the readings that are bad news, so that a better one cannot bury them before the owner has heard.

A lapse is a reading that could not be measured, or that is beyond a `keep` target. It is NEW if it came
in a row with another, which deserves an alarm, and otherwise TOLERATED. Its mark goes once it is told.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, select, update
from sqlmodel import Session, col, func

from bot.lib import clock
from bot.metrics.readings import time_series
from bot.metrics.readings.model import ReadingRow
from bot.metrics.status.sides import beyond
from bot.spec import Kind, MetricSpec
from bot.workflows.queries import spec_of
from storage.queries import rows
from storage.tables import Reading, ReadingState, Workflow
from storage.tables.readings import IS_UNTOLD
from storage.tables.runs import FailureState

# A metric's name, and the state of its lapses: COUNTED beyond the target, or UNAVAILABLE.
Group = tuple[str, ReadingState]
STATES = (ReadingState.COUNTED, ReadingState.UNAVAILABLE)

_UNTOLD = (
    select(col(Reading.workflow_id), col(Reading.metric), col(Reading.state), col(Reading.failure_state))
    .where(col(Reading.workflow_id).in_(bindparam("workflows")), IS_UNTOLD)
    .distinct()
)


class Summary(NamedTuple):
    """How many lapses a group has, and the last of them."""

    how_many: int
    at: datetime
    value: float | None
    unavailable: str | None


def mark_readings(workflow: Workflow, name: str, new: Sequence[ReadingRow]) -> None:
    """Marks the lapses among a metric's new readings, before they are stored."""
    metric = spec_of(workflow).metrics[name]
    is_judged = metric.keep and metric.kind is not Kind.COUNT
    news = sorted(_news(workflow, new), key=lambda each: each.at)
    lapses = [
        each.state
        if each.value is None or (is_judged and not each.labels and beyond(metric, each.value))
        else None
        for each in news
    ]
    for each, mark in zip(news, _marks(lapses), strict=True):
        each.failure_state = mark


def mark_days(tx: Session, workflow: Workflow, name: str, new: Sequence[ReadingRow]) -> None:
    """Marks the days that stored parts leave beyond the target: a count's amounts, or labelled readings."""
    metric, today = spec_of(workflow).metrics[name], clock.today(workflow.timezone)
    is_count = metric.kind is Kind.COUNT
    # Today's count is unfinished, and the status shows it.
    parts = [each for each in new if (each.day < today if is_count else each.labels)]
    if not (metric.keep and (days := {each.day for each in _news(workflow, parts)})):
        return
    sums = [each for each in time_series.daily(tx, workflow, name, metric.kind, min(days)) if each[0] in days]
    by_mark = defaultdict(list)
    for (day, _), mark in zip(sums, _marks([beyond(metric, total) for _, total in sums]), strict=True):
        by_mark[mark].append(day)
    counted = time_series.of_metric(workflow, name, ReadingState.COUNTED)
    if not is_count:
        counted &= col(Reading.labels).is_not(None)
    # The index is on the time, and a reading's day may have been reckoned in any time zone.
    near = col(Reading.at) >= clock.start_of(min(days) - clock.DAY, "UTC")
    for mark, its in by_mark.items():
        marking = update(Reading).where(counted, near, col(Reading.day).in_(its))
        tx.connection().execute(marking.values(failure_state=mark))


def untold(tx: Session, workflow_ids: Collection[int]) -> defaultdict[int, dict[Group, bool]]:
    """By workflow: the groups that have lapses to tell, and whether any of them came in a row."""
    found = defaultdict[int, dict[Group, bool]](dict)
    for workflow_id, name, state, mark in rows(tx, _UNTOLD, workflows=list(workflow_ids)):
        if state in STATES:
            groups = found[workflow_id]
            groups[name, state] = groups.get((name, state)) or mark is FailureState.NEW
    return found


def take(tx: Session, workflow: Workflow, group: Group) -> Summary | None:
    """Sums a group up, and counts it as told. None if a change of target has made it no lapse."""
    (name, state), its = group, _marked(workflow, group)
    metric = spec_of(workflow).metrics.get(name, MetricSpec())
    last = tx.exec(time_series.newest_first(its).limit(1)).one()
    by_day = (metric.kind is Kind.COUNT or last.labels) and state is ReadingState.COUNTED
    [(how_many,)] = rows(tx, select(func.count(col(Reading.day).distinct() if by_day else None)).where(its))
    value = last.value
    if by_day:
        value = dict(time_series.daily(tx, workflow, name, metric.kind, last.day)).get(last.day, value)
    clear(tx, workflow, group)
    is_lapse = value is None or (metric.keep and beyond(metric, value))
    return Summary(how_many, last.at, value, last.unavailable) if is_lapse else None


def clear(tx: Session, workflow: Workflow, group: Group) -> None:
    """Counts a group as told."""
    tx.connection().execute(update(Reading).where(_marked(workflow, group)).values(failure_state=None))


def _marked(workflow: Workflow, group: Group) -> ColumnElement[bool]:
    """By their ids, or SQLite would take the index that holds all of the metric's readings."""
    ids = select(col(Reading.id)).where(time_series.of_metric(workflow, *group), IS_UNTOLD)
    return col(Reading.id).in_(ids.correlate(None))


def _news(workflow: Workflow, readings: Sequence[ReadingRow]) -> list[ReadingRow]:
    """Leaves out history, and what the owner typed."""
    set_on = clock.day_of(workflow.created_at, workflow.timezone)
    return [
        each
        for each in readings
        if each.state in STATES
        and each.day >= set_on
        and not (each.import_id or each.typed_by == workflow.on_duty)
    ]


def _marks(lapses: Sequence[object]) -> Iterator[FailureState | None]:
    """The mark of each reading in time order, given its kind of lapse, if any."""
    for lapse, spell in groupby(lapses):
        length = len(list(spell))
        mark = FailureState.NEW if length > 1 else FailureState.TOLERATED
        yield from [mark if lapse else None] * length
