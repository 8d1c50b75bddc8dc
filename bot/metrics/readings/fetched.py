"""Stores what a source gave. Each fetch says the whole of its days again, so nothing adds up twice."""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import bindparam
from sqlmodel import Session, col

from bot.lib import clock
from bot.metrics.readings import corrections, entries, ingest, labels
from bot.metrics.readings.ingest import ReadingReport
from bot.metrics.readings.latest import latest_of
from bot.metrics.readings.model import REPLACEABLE, ReadingRow
from bot.metrics.readings.receipts import Tally
from bot.spec import Kind
from storage.tables import Reading, ReadingState, Workflow

# How the id of a source's run starts.
RUN_KEY = "pulse-source-"

_FAILURES_SINCE = entries.OF_METRIC.where(
    col(Reading.state) == ReadingState.UNAVAILABLE, col(Reading.at) >= bindparam("since")
)
_ONE_BEFORE = entries.OF_METRIC.where(
    col(Reading.state) == ReadingState.COUNTED,
    col(Reading.at) < bindparam("at"),
    col(Reading.run).startswith(RUN_KEY),
).limit(1)


def store(
    tx: Session, workflow: Workflow, given: Sequence[ReadingReport], run: str, today: date, *, is_first: bool
) -> Tally:
    """Stores one metric's readings. `is_first`: its source is new or changed, and may mean another thing."""
    metric = given[0].metric
    # A count's one value is the day's total so far, and not an amount on top of the last fetch's.
    is_count = corrections.kind_of(workflow, metric) is Kind.COUNT
    undated = today if is_count else None
    reports = [each.model_copy(update={"run": run, "at": each.at or undated}) for each in given]
    if cut := _cut_day(tx, workflow, metric, reports) if is_count and not is_first else None:
        reports = [each for each in reports if each.at != cut]
    days = [each for each in reports if each.at]
    _retract(tx, workflow, _outdated(tx, workflow, metric, days, is_first=is_first))
    tally = ingest.record_all(tx, workflow, reports)
    if cut:
        tally.warnings.append(f"Kept the figure of {cut}, since the source now begins within that day.")
    if days:
        _retract(tx, workflow, _overcome_failures(tx, workflow, metric))
    return tally


def store_failure(tx: Session, workflow: Workflow, metric: str, reason: str, run: str) -> None:
    ingest.record_all(tx, workflow, [ReadingReport(metric=metric, unavailable=reason, run=run)])


def _cut_day(tx: Session, workflow: Workflow, metric: str, days: Sequence[ReadingReport]) -> date | None:
    """The first day, if it has shrunk as the period moved on. "The last 30 days" begins within a day."""
    first = min(each.at for each in days if each.at)
    began_at = clock.start_of(first, workflow.timezone)
    is_one_day = all(each.at == first for each in days)
    if is_one_day or not entries.load(tx, workflow, _ONE_BEFORE, metric=metric, at=began_at):
        return None
    stored = entries.on_days(tx, workflow, {(metric, first)}, REPLACEABLE)[metric, first]
    had = [each.value or 0 for each in stored if _is_fetched(each)]
    return first if had and sum(each.value or 0 for each in days if each.at == first) < sum(had) else None


def _is_fetched(reading: ReadingRow) -> bool:
    return (reading.run or "").startswith(RUN_KEY)


def _outdated(
    tx: Session, workflow: Workflow, metric: str, days: Sequence[ReadingReport], *, is_first: bool
) -> list[ReadingRow]:
    """What these days had under labels that are gone, or from an earlier source, by which none is judged."""
    given = {
        (each.at, labels.stored(workflow, each.labels) if each.labels else None): each.value for each in days
    }
    places = {(metric, day) for day, _ in given if day}
    stored = entries.on_days(tx, workflow, places, (*REPLACEABLE, ReadingState.REPLACED))
    return [
        each
        for day in stored.values()
        for each in day
        if (part := (each.day, each.labels)) not in given or (is_first and given[part] != each.value)
    ]


def _overcome_failures(tx: Session, workflow: Workflow, metric: str) -> list[ReadingRow]:
    """Failures later than the source's last day, which would go on saying that it cannot be read."""
    latest = latest_of(tx, workflow, metric)
    if not (latest.counted and latest.heard(workflow) is latest.unavailable):
        return []
    return entries.load(tx, workflow, _FAILURES_SINCE, metric=metric, since=latest.counted.at)


def _retract(tx: Session, workflow: Workflow, readings: Sequence[ReadingRow]) -> None:
    """Takes back those that a source gave. What anyone else reported stays."""
    if fetched := [*filter(_is_fetched, readings)]:
        corrections.restate(tx, workflow, fetched, ReadingState.RETRACTED)
