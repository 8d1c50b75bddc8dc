"""Stores what a source gave. Each fetch says the whole of its days again, so nothing adds up twice."""

from collections.abc import Sequence
from datetime import date, datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col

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


def store(
    tx: Session, workflow: Workflow, metric: str, given: Sequence[ReadingReport], run: str, today: date
) -> Tally:
    # A count's one value is the day's total so far, and not an amount on top of the last fetch's.
    undated = today if corrections.kind_of(workflow, metric) is Kind.COUNT else None
    reports = [each.model_copy(update={"run": run, "at": each.at or undated}) for each in given]
    tally = ingest.record_all(tx, workflow, reports)
    if days := [each for each in reports if each.at and not isinstance(each.at, datetime)]:
        _retract(tx, workflow, _no_longer_given(tx, workflow, metric, days))
        _retract(tx, workflow, _overcome_failures(tx, workflow, metric))
    return tally


def store_failure(tx: Session, workflow: Workflow, metric: str, reason: str, run: str) -> None:
    ingest.record_all(tx, workflow, [ReadingReport(metric=metric, unavailable=reason, run=run)])


def _no_longer_given(
    tx: Session, workflow: Workflow, metric: str, days: Sequence[ReadingReport]
) -> list[ReadingRow]:
    """Earlier fetches' figures under labels that these days no longer have, as after a renaming."""
    given = {(each.at, labels.stored(workflow, each.labels) if each.labels else None) for each in days}
    places = {(metric, day) for day, _ in given if day}
    stored = (each for day in entries.on_days(tx, workflow, places, REPLACEABLE).values() for each in day)
    return [each for each in stored if (each.day, each.labels) not in given]


def _overcome_failures(tx: Session, workflow: Workflow, metric: str) -> list[ReadingRow]:
    """Failures later than the source's last day, which would go on saying that it cannot be read."""
    latest = latest_of(tx, workflow, metric)
    if not (latest.counted and latest.heard(workflow) is latest.unavailable):
        return []
    return entries.load(tx, workflow, _FAILURES_SINCE, metric=metric, since=latest.counted.at)


def _retract(tx: Session, workflow: Workflow, readings: Sequence[ReadingRow]) -> None:
    """Takes back those that a source gave. What anyone else reported stays."""
    if fetched := [each for each in readings if (each.run or "").startswith(RUN_KEY)]:
        corrections.restate(tx, workflow, fetched, ReadingState.RETRACTED)
