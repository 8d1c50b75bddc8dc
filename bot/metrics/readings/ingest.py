"""Takes readings in, each once, and takes them back. `model` says what they come to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator
from sqlmodel import Session, col, select, update

from bot.lib import clock, phrases
from bot.metrics.readings import bad_readings, batch_dedupe, corrections, doubts, entries, receipts, reruns
from bot.metrics.readings.model import REPLACEABLE, ReadingRow
from bot.metrics.readings.receipts import Tally
from bot.spec import Kind
from bot.spec.bodies import WHOLE_WORDS, Amount, Body, Key, MomentOrDay, Remark, cleaned, fingerprint_of
from bot.workflows import log
from bot.workflows.queries import look_again, metric_named
from pulse.errors import Conflict, NotFound
from storage.queries import first
from storage.tables import Reading, ReadingState, Workflow

MOST_AT_ONCE = 5_000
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
    action: Annotated[str, Field(max_length=2_000), WHOLE_WORDS] | None = Field(
        default=None, description="the action that it is attributed to"
    )
    run: Key | None = Field(default=None, description="the id of the run that measured it")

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
    """Stores readings, whichever way they came in. However many, it takes a few queries for each metric."""
    repeated = batch_dedupe.find(tx, workflow, sent)
    _refresh(tx, workflow, [same for each, same in repeated.items() if each.whole_day and not each.key])
    # Oldest day first, so that `retract` takes the newest, whatever order an export has.
    new = sorted((each for each in sent if each not in repeated), key=lambda each: each.day)
    by_metric, claimed = defaultdict(list), set()
    for each in new:
        by_metric[each.metric].append(each)
    for metric, its in by_metric.items():
        if corrections.kind_of(workflow, metric) is Kind.COUNT:
            reruns.hold_back(
                tx, workflow, [each for each in its if not (each.whole_day or each.restates)], step
            )
        doubts.doubt(tx, workflow, metric, its)
        bad_readings.mark_readings(workflow, metric, its)
        claimed |= {each.place for each in its if each.whole_day or each.restates}
    entries.add(tx, workflow, new)
    days = corrections.after_arrival(tx, workflow, claimed)
    for metric, its in by_metric.items():
        if corrections.kind_of(workflow, metric) is Kind.COUNT:
            bad_readings.mark_days(tx, workflow, metric, its)
        else:
            doubts.dismiss_overtaken(tx, workflow, metric, its)
    return receipts.tally(workflow, new, list(repeated.values()), days)


def _refresh(tx: Session, workflow: Workflow, resent: Sequence[ReadingRow]) -> None:
    """Today's figure, sent again unchanged, still shows that it is being measured."""
    if ids := [each.id for each in resent if each.day == clock.today(workflow.timezone)]:
        tx.exec(update(Reading).where(col(Reading.id).in_(ids)).values(received_at=clock.now()))
        look_again(tx, workflow)


def _draft(workflow: Workflow, report: ReadingReport, typed_by: str | None) -> ReadingRow:
    when = report.at or clock.now()
    at = when if isinstance(when, datetime) else clock.start_of(when, workflow.timezone)
    state = ReadingState.COUNTED if report.unavailable is None else ReadingState.UNAVAILABLE
    masked = report.model_copy(update={"action": cleaned(report.action)}) if report.action else report
    return ReadingRow(
        key=report.id,
        fingerprint=masked.fingerprint("run") if report.id else None,
        metric=metric_named(workflow, report.metric)[0],
        value=report.value,
        unavailable=report.unavailable,
        state=ReadingState.FUTURE if at > clock.now() + FURTHEST_AHEAD else state,
        at=at,
        day=clock.day_of(at, workflow.timezone),
        whole_day=not isinstance(when, datetime),
        timed=isinstance(report.at, datetime),
        run=report.run,
        action=_told_apart(workflow, report.action, masked.action),
        typed_by=typed_by,
    )


def _told_apart(workflow: Workflow, given: str | None, masked: str | None) -> str | None:
    """Actions that differ only in what is masked get a tag each, or one would replace the other's figure."""
    if masked == given:
        return masked
    # Short and salted, so that it confirms no guess at the secret.
    tag = fingerprint_of(f"{workflow.created_at.timestamp()} {given}")[:6]
    return f"{(masked or '')[:1_990]} #{tag}"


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
    log.record(tx, workflow, f"Retracted a reading of {reading.metric}: {value}", person=person)
