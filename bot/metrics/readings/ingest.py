"""Takes readings in, each once, and takes them back. `model` says what they come to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator
from sqlmodel import Session, col, select, update

from bot.lib import clock, phrases
from bot.metrics.readings import (
    bad_readings,
    batch_dedupe,
    corrections,
    day_sums,
    doubts,
    entries,
    labels,
    receipts,
    reruns,
)
from bot.metrics.readings.labels import GivenLabels
from bot.metrics.readings.model import REPLACEABLE, ReadingRow
from bot.metrics.readings.receipts import Tally
from bot.spec import Kind
from bot.spec.bodies import WHOLE_WORDS, Amount, Body, Key, MomentOrDay, Remark, cleaned
from bot.workflows import log
from bot.workflows.queries import look_again, metric_named
from pulse.errors import Conflict, NotFound, Refusal
from pulse.labels import MOST_KEYS, MOST_SETS
from storage.queries import first
from storage.tables import Reading, ReadingState, Workflow

MOST_AT_ONCE = 5_000
LONGEST_ACTION = 2_000
# It can be tomorrow where the source is. Further ahead than that is a mistake.
FURTHEST_AHEAD = 26 * clock.HOUR
STANDING = (*REPLACEABLE, ReadingState.UNAVAILABLE, ReadingState.FUTURE)


class ReadingReport(Body):
    metric: str = Field(max_length=200, description="the metric's name")
    value: Amount | None = None
    unavailable: Remark | None = Field(default=None, description="why it could not be measured")
    at: MomentOrDay | None = Field(default=None, description="when it was measured; by default, now")
    id: Key | None = Field(default=None, description="makes a repeat of this request change nothing")
    # It is masked as it is stored.
    action: Annotated[str, Field(max_length=LONGEST_ACTION), WHOLE_WORDS] | None = Field(
        default=None, description="the action that it is attributed to"
    )
    run: Key | None = Field(default=None, description="the id of the run that measured it")
    labels: GivenLabels = Field(
        default=None,
        description=f'the part of the metric, such as {{"channel": "reddit"}}; up to {MOST_KEYS} keys',
    )

    @model_validator(mode="after")
    def _measured_or_not(self) -> Self:
        if (self.value is None) == (self.unavailable is None):
            raise ValueError(
                "A reading has either a value, or unavailable with the reason; give one of them."
            )
        return self


@dataclass(frozen=True)
class Recorded:
    reading: Reading


def record_all(
    tx: Session, workflow: Workflow, reports: Sequence[ReadingReport], step: str | None = None
) -> Tally:
    """Stores what a workflow reports. `step` is the step that measured it, where that is known."""
    return store(tx, workflow, [_draft(workflow, each, None) for each in reports], step)


def record(tx: Session, workflow: Workflow, report: ReadingReport, typed_by: str) -> Recorded:
    """Stores what a person typed. It is always a new reading, with an Undo of its own."""
    store(tx, workflow, [_draft(workflow, report, typed_by)])
    newest = select(Reading).where(Reading.workflow_id == workflow.id).order_by(col(Reading.id).desc())
    return Recorded(tx.exec(newest.limit(1)).one())


def store(tx: Session, workflow: Workflow, sent: Sequence[ReadingRow], step: str | None = None) -> Tally:
    """Stores readings, whichever way they came in. However many, it takes a few queries for each metric.

    It refuses before it changes anything, so a caller can go on without a savepoint.
    """
    repeated = batch_dedupe.find(tx, workflow, sent)
    # Oldest day first, so that `retract` takes the newest, whatever order an export has.
    new = sorted((each for each in sent if each not in repeated), key=lambda each: each.day)
    by_metric, claimed = defaultdict(list), set()
    for each in new:
        by_metric[each.metric].append(each)
    # One label's reading says nothing of another's, so those are judged only as days.
    unlabelled = {metric: [each for each in its if not each.labels] for metric, its in by_metric.items()}
    for metric, its in by_metric.items():
        _require_few_sets(tx, workflow, metric, its)
    _refresh(tx, workflow, [same for each, same in repeated.items() if each.whole_day and not each.key])
    for metric, its in by_metric.items():
        if corrections.kind_of(workflow, metric) is Kind.COUNT:
            reruns.hold_back(
                tx, workflow, [each for each in its if not (each.whole_day or each.restates)], step
            )
        doubts.doubt(tx, workflow, metric, unlabelled[metric])
        bad_readings.mark_readings(workflow, metric, its)
        claimed |= {each.place for each in its if each.whole_day or each.restates}
    entries.add(tx, workflow, new)
    days = corrections.after_arrival(tx, workflow, claimed)
    for metric, its in by_metric.items():
        bad_readings.mark_days(tx, workflow, metric, its)
        if corrections.kind_of(workflow, metric) is not Kind.COUNT:
            doubts.dismiss_overtaken(tx, workflow, metric, unlabelled[metric])
    return receipts.tally(workflow, new, list(repeated.values()), days)


def _require_few_sets(tx: Session, workflow: Workflow, metric: str, new: Sequence[ReadingRow]) -> None:
    """Refuses a label set that is one too many for its day. A file is held to the limit as it is read."""
    given = defaultdict(set)
    for each in new:
        if each.labels and not each.import_id:
            given[each.day].add(each.labels)
    sums = day_sums.as_read(tx, workflow, metric, min(given), max(given)) if given else {}
    for day, sets in given.items():
        known = set(filter(None, sums[day].by_labels())) if day in sums else set()
        if sets - known and len(sets | known) > MOST_SETS:
            raise Refusal(
                f"{metric} would have over {MOST_SETS} different sets of labels on {day}; keep ids and "
                "times out of labels, and group rare values under one, such as other.",
                field="labels",
            )


def _refresh(tx: Session, workflow: Workflow, resent: Sequence[ReadingRow]) -> None:
    """Today's figure, sent again unchanged, still shows that it is being measured."""
    if ids := [each.id for each in resent if each.day == clock.today(workflow.timezone)]:
        tx.exec(update(Reading).where(col(Reading.id).in_(ids)).values(received_at=clock.now()))
        look_again(tx, workflow)


def _draft(workflow: Workflow, report: ReadingReport, typed_by: str | None) -> ReadingRow:
    when = report.at or clock.now()
    at = when if isinstance(when, datetime) else clock.start_of(when, workflow.timezone)
    state = ReadingState.COUNTED if report.unavailable is None else ReadingState.UNAVAILABLE
    action = report.action and cleaned(report.action)
    label_set = labels.stored(workflow, report.labels) if report.labels else None
    return ReadingRow(
        key=report.id,
        fingerprint=_fingerprint(report, action, label_set) if report.id else None,
        metric=metric_named(workflow, report.metric)[0],
        value=report.value,
        unavailable=report.unavailable,
        state=ReadingState.FUTURE if at > clock.now() + FURTHEST_AHEAD else state,
        at=at,
        day=clock.day_of(at, workflow.timezone),
        whole_day=not isinstance(when, datetime),
        timed=isinstance(report.at, datetime),
        run=report.run,
        action=report.action and labels.told_apart(workflow, report.action, action or "", LONGEST_ACTION),
        labels=label_set,
        typed_by=typed_by,
    )


def _fingerprint(report: ReadingReport, action: str | None, label_set: str | None) -> str:
    """Of what is stored, so of no secret. With no labels, it is what versions without them stored."""
    masked = report.model_copy(update={"action": action, "labels": labels.decoded(label_set)})
    return masked.fingerprint("run") if label_set else masked.fingerprint("run", "labels")


def last_given(tx: Session, workflow: Workflow, metric: str | None) -> Reading:
    """What `retract` means: the reading that arrived last."""
    query = select(Reading).where(Reading.workflow_id == workflow.id, col(Reading.state).in_(STANDING))
    if metric:
        query = query.where(Reading.metric == metric_named(workflow, metric)[0])
    if not (reading := first(tx, query.order_by(col(Reading.id).desc()))):
        raise NotFound(f"{workflow.name} has no reading to retract.")
    if reading.import_id is None:
        return reading
    # A file's days arrive together, in whatever order they are stored.
    return (
        first(tx, query.where(Reading.import_id == reading.import_id).order_by(col(Reading.day).desc()))
        or reading
    )


def retract(tx: Session, workflow: Workflow, reading: Reading, person: str) -> None:
    """Takes a reading back, though a later one may have replaced it. Its day is as if it had never come."""
    if reading.state is ReadingState.RETRACTED:
        raise Conflict("That reading is already retracted, so nothing was changed.")
    retracted = entries.load(tx, workflow, entries.ALL.where(col(Reading.id) == reading.id))
    corrections.restate(tx, workflow, retracted, ReadingState.RETRACTED)
    value = "could not measure" if reading.value is None else phrases.amount(reading.value)
    what = labels.named(reading.metric, reading.labels)
    log.record(tx, workflow, f"Retracted a reading of {what}: {value}", person=person)
