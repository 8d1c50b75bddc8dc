"""Stores what a source gave. Each fetch says the whole of its days again, so nothing adds up twice."""

from collections.abc import Sequence
from datetime import date
from math import fsum, isclose
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam
from sqlmodel import Session, col

from bot.lib import clock, phrases
from bot.metrics.readings import corrections, day_sums, entries, ingest, labels
from bot.metrics.readings.ingest import ReadingReport
from bot.metrics.readings.latest import latest_of
from bot.metrics.readings.model import REPLACEABLE, SOURCE_RUN, ReadingRow
from bot.metrics.readings.receipts import Tally
from bot.spec import Kind
from bot.spec.source_steps import DAY_END
from bot.workflows import log
from storage.tables import Reading, ReadingState, Workflow

_STANDING = (*REPLACEABLE, ReadingState.REPLACED)
_FETCHED = entries.OF_METRIC.where(col(Reading.run).startswith(SOURCE_RUN))
_FAILURES_SINCE = _FETCHED.where(
    col(Reading.state) == ReadingState.UNAVAILABLE, col(Reading.at) >= bindparam("since")
)
_ALL_SINCE = _FETCHED.where(col(Reading.state).in_(_STANDING), col(Reading.at) >= bindparam("since"))
_ONE_BEFORE = _FETCHED.where(
    col(Reading.state) == ReadingState.COUNTED, col(Reading.at) < bindparam("at")
).limit(1)


def store(
    tx: Session, workflow: Workflow, given: Sequence[ReadingReport], run: str, today: date, *, is_first: bool
) -> Tally:
    """Stores one metric's readings. `is_first`: its source is new or changed, and may mean another thing."""
    metric, cut = given[0].metric, None
    kind = corrections.kind_of(workflow, metric)
    if kind is Kind.LEVEL:
        given = [*given, *_vanished(tx, workflow, metric, given, today)]
    # A count's one value is the day's total so far, and not an amount on top of the last fetch's.
    undated = today if kind is Kind.COUNT else None
    if undated and not (given[0].at or is_first):
        _tell_of_unfinished_day(tx, workflow, metric, today)
    reports = [each.model_copy(update={"run": run, "at": each.at or undated}) for each in given]
    if days := sorted({each.at for each in reports if each.at}):
        if is_first and not _agrees(tx, workflow, metric, reports, days):
            _drop_earlier_source(tx, workflow, metric, days[0])
        elif kind is Kind.COUNT and (cut := _cut_day(tx, workflow, metric, reports, days)):
            reports = [each for each in reports if each.at != cut]
        _retract(tx, workflow, _outdated(tx, workflow, metric, [each for each in reports if each.at]))
    tally = ingest.record_all(tx, workflow, reports)
    if cut:
        tally.warnings.append(f"Kept the figure of {cut}, since the source now begins within that day.")
    if days:
        _retract(tx, workflow, _overcome_failures(tx, workflow, metric))
    return tally


def store_failure(tx: Session, workflow: Workflow, metric: str, reason: str, run: str) -> None:
    ingest.record_all(tx, workflow, [ReadingReport(metric=metric, unavailable=reason, run=run)])


def _vanished(
    tx: Session, workflow: Workflow, metric: str, given: Sequence[ReadingReport], today: date
) -> list[ReadingReport]:
    """A 0 for each part of a level that is gone, such as a pod. It would otherwise stand as last read."""
    if not (present := [each for each in given if each.labels and each.at in (None, today)]):
        return []
    at, named = present[0].at, {_label_set(workflow, each) for each in present}
    recent = day_sums.as_read(tx, workflow, metric, today, today) | day_sums.last_before(
        tx, workflow, metric, today
    )
    had = {name for day in recent.values() for name, part in day.by_labels().items() if name and part.last}
    # A dated row that is split otherwise would replace the others.
    gone = [name for name in had - named if not at or labels.keys_of(name) in map(labels.keys_of, named)]
    return [
        ReadingReport(metric=metric, value=0, at=at, labels=labels.decoded(name)) for name in sorted(gone)
    ]


def _tell_of_unfinished_day(tx: Session, workflow: Workflow, metric: str, today: date) -> None:
    """A source of today's total cannot say later what a day came to, so a person must."""
    last = latest_of(tx, workflow, metric).counted
    if not last or last.day >= today:
        return
    read_at = last.received_at.astimezone(ZoneInfo(workflow.timezone))
    if read_at.date() == last.day and read_at.time() < DAY_END:
        figure = f"The figure of {metric.replace('_', ' ')} for {phrases.day(last.day, today)}"
        cause = f"is only its total until {read_at:%H:%M}, since it was not fetched as that day ended"
        mend = f"to give the whole day’s, say `report {workflow.slug}` and pick that date"
        log.tell_daily(tx, workflow, f"{figure} {cause}; {mend}.")


def _agrees(
    tx: Session, workflow: Workflow, metric: str, reports: Sequence[ReadingReport], days: Sequence[date]
) -> bool:
    """Whether a changed source still gives the same figures, going by its first day that is surely whole."""
    if len(days) < 2 or (had := _fetched_total(tx, workflow, metric, days[1])) is None:
        return False
    return isclose(had, _total(reports, days[1]))


def _drop_earlier_source(tx: Session, workflow: Workflow, metric: str, first: date) -> None:
    """Takes back what another source gave from this one's first day on. Older days may be all there is."""
    began_at = clock.start_of(first, workflow.timezone)
    _retract(tx, workflow, entries.load(tx, workflow, _ALL_SINCE, metric=metric, since=began_at))
    if entries.load(tx, workflow, _ONE_BEFORE, metric=metric, at=began_at):
        older = f"Its figures from before {phrases.full_day(first)} are the earlier one’s, and still count."
        log.tell_daily(tx, workflow, f"The source of {metric.replace('_', ' ')} has changed. {older}")


def _cut_day(
    tx: Session, workflow: Workflow, metric: str, reports: Sequence[ReadingReport], days: Sequence[date]
) -> date | None:
    """The first day, if it has shrunk as the period moved on. "The last 30 days" begins within a day."""
    began_at = clock.start_of(days[0], workflow.timezone)
    if len(days) < 2 or not entries.load(tx, workflow, _ONE_BEFORE, metric=metric, at=began_at):
        return None
    had = _fetched_total(tx, workflow, metric, days[0])
    return days[0] if had is not None and _total(reports, days[0]) < had else None


def _total(reports: Sequence[ReadingReport], day: date) -> float:
    return fsum(each.value or 0 for each in reports if each.at == day)


def _fetched_total(tx: Session, workflow: Workflow, metric: str, day: date) -> float | None:
    stored = entries.on_days(tx, workflow, {(metric, day)}, REPLACEABLE)[metric, day]
    values = [each.value or 0 for each in stored if each.is_fetched]
    return fsum(values) if values else None


def _label_set(workflow: Workflow, report: ReadingReport) -> str | None:
    return labels.stored(workflow, report.labels) if report.labels else None


def _outdated(
    tx: Session, workflow: Workflow, metric: str, dated: Sequence[ReadingReport]
) -> list[ReadingRow]:
    """What these days had under labels that are gone. Also all of a day to which others have added since,
    so that its parts are stored again and replace that."""
    given = {(each.at, _label_set(workflow, each)) for each in dated}
    splits = {labels.keys_of(name) for _, name in given}
    outdated = []
    for day in entries.on_days(tx, workflow, {(metric, day) for day, _ in given if day}, _STANDING).values():
        counted = (each for each in day if each.state is ReadingState.COUNTED)
        is_added_to = any(labels.keys_of(each.labels) not in splits for each in counted)
        outdated += [each for each in day if is_added_to or (each.day, each.labels) not in given]
    return outdated


def _overcome_failures(tx: Session, workflow: Workflow, metric: str) -> list[ReadingRow]:
    """Failures later than the source's last day, which would go on saying that it cannot be read."""
    latest = latest_of(tx, workflow, metric)
    if not (latest.counted and latest.heard(workflow) is latest.unavailable):
        return []
    return entries.load(tx, workflow, _FAILURES_SINCE, metric=metric, since=latest.counted.at)


def _retract(tx: Session, workflow: Workflow, readings: Sequence[ReadingRow]) -> None:
    """Takes back those that a source gave. What anyone else reported stays."""
    if fetched := [each for each in readings if each.is_fetched]:
        corrections.restate(tx, workflow, fetched, ReadingState.RETRACTED)
