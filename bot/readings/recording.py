"""Takes readings in, each once, and takes them back."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from pydantic import Field, model_validator
from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot import clock, log, outbox, phrases
from bot.errors import Conflict, NotFound, Refusal
from bot.goals.lookup import look_again, metric_named
from bot.readings import sums
from bot.readings.history import newest_first
from bot.readings.replacing import replace_others, restore_others
from bot.readings.surroundings import Bearing, Surroundings
from bot.readings.suspicion import looks_broken
from bot.reports import Amount, Body, Key, MomentOrDay, Remark
from bot.validation import shown
from storage.queries import first, insert
from storage.tables import Reading, ReadingState, Workflow

MOST_AT_ONCE = 5_000
LOOKED_UP_SINGLY = 20
# Each of these costs several queries, and every other write waits for the whole list.
MOST_COMPARED = 1_000
# It can be tomorrow where the source is. Further ahead than that is a mistake.
FURTHEST_AHEAD = 26 * clock.HOUR
STANDING = (ReadingState.COUNTED, ReadingState.UNAVAILABLE, ReadingState.SUSPECT, ReadingState.FUTURE)
WARNINGS = {
    ReadingState.FUTURE: "is dated in the future, so it is stored but not counted",
    ReadingState.SUSPECT: "is far below the readings before it, so it counts only if confirmed in Slack",
}
_OURS = col(Reading.workflow_id) == bindparam("workflow")
_WITH_KEY = select(Reading).where(_OURS, col(Reading.key) == bindparam("key"))
_AT_THAT_TIME = newest_first(
    _OURS,
    col(Reading.metric) == bindparam("metric"),
    col(Reading.at) == bindparam("at"),
    col(Reading.state) != ReadingState.REPLACED,
)


class ReadingReport(Body):
    metric: str = Field(max_length=200, description="the metric's name")
    value: Amount | None = None
    unavailable: Remark | None = Field(default=None, description="why it could not be measured")
    at: MomentOrDay | None = Field(default=None, description="when it was measured; by default, now")
    id: Key | None = Field(default=None, description="makes a repeat of this request change nothing")
    action: Remark | None = Field(default=None, description="the action that it is attributed to")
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
    new: bool
    # The days that no longer add up as they did.
    revised: Collection[sums.Place] = ()

    @property
    def warning(self) -> str | None:
        warning = WARNINGS.get(self.reading.state)
        return warning and f"The reading of {self.reading.metric} for {self.reading.day} {warning}."


@dataclass
class Tally:
    """It holds no reading: each update of the table would go through all that the session still holds."""

    stored: int = 0
    repeated: int = 0
    warnings: list[str] = field(default_factory=list)

    def add(self, recorded: Recorded) -> None:
        self.stored += recorded.new
        self.repeated += not recorded.new
        self.warnings += filter(None, [recorded.warning])


def record_all(
    tx: Session, workflow: Workflow, reports: Sequence[ReadingReport], step: str | None = None
) -> Tally:
    # Oldest first, so that each is compared with those before it, whatever order an export has.
    in_order = sorted(reports, key=lambda each: _at(workflow, each))
    drafts = deque(_draft(workflow, each, None) for each in in_order)
    timings = [each.at is not None for each in in_order]
    tally, revised = Tally(), set[sums.Place]()
    for timed, is_plain in zip(timings, _plain_ones(tx, workflow, drafts, timings), strict=True):
        reading = drafts.popleft()
        if not is_plain:
            tally.add(recorded := _store(tx, workflow, reading, timed=timed))
            revised.update(recorded.revised)
        else:
            tx.add(reading)
            tally.add(Recorded(reading, new=True))
    if tally.stored:
        look_again(tx, workflow)
    sums.revise(tx, workflow, revised)
    return tally


def _plain_ones(
    tx: Session, workflow: Workflow, drafts: Sequence[Reading], timings: list[bool]
) -> list[bool]:
    """Which can be stored without a look at any other."""
    if len(drafts) <= LOOKED_UP_SINGLY:
        return [False] * len(drafts)
    around = Surroundings(tx, workflow, drafts)
    bearings = [around.take_in(each, timed=timed) for each, timed in zip(drafts, timings, strict=True)]
    if bearings.count(Bearing.CORRECTION_OR_FALL) > MOST_COMPARED:
        raise Refusal(
            f"Over {MOST_COMPARED:,} of these readings correct others, or are far below them; "
            f"send them in lists of {MOST_COMPARED:,}."
        )
    return [each is Bearing.NONE for each in bearings]


def record(tx: Session, workflow: Workflow, report: ReadingReport, typed_by: str | None = None) -> Recorded:
    recorded = _store(tx, workflow, _draft(workflow, report, typed_by), timed=report.at is not None)
    sums.revise(tx, workflow, recorded.revised)
    return recorded


def _draft(workflow: Workflow, report: ReadingReport, typed_by: str | None) -> Reading:
    name, _ = metric_named(workflow, report.metric)
    at = _at(workflow, report)
    state = ReadingState.COUNTED if report.unavailable is None else ReadingState.UNAVAILABLE
    return Reading(
        workflow_id=workflow.id,
        key=report.id,
        fingerprint=report.fingerprint("run") if report.id else None,
        metric=name,
        value=report.value,
        unavailable=report.unavailable,
        state=ReadingState.FUTURE if at > clock.now() + FURTHEST_AHEAD else state,
        at=at,
        day=clock.day_of(at, workflow.timezone),
        whole_day=report.at is not None and not isinstance(report.at, datetime),
        received_at=clock.now(),
        run=report.run,
        action=report.action,
        typed_by=typed_by,
    )


def _store(tx: Session, workflow: Workflow, reading: Reading, *, timed: bool) -> Recorded:
    _, metric = metric_named(workflow, reading.metric)
    if same := _already_stored(tx, reading, timed=timed):
        # Today's figure, sent again unchanged, still shows that it is being measured.
        if reading.whole_day and not reading.key and reading.day == clock.today(workflow.timezone):
            same.received_at = reading.received_at
            look_again(tx, workflow)
        return Recorded(same, new=False)
    if reading.state is ReadingState.COUNTED and looks_broken(tx, workflow, reading, metric.kind):
        reading.state = ReadingState.SUSPECT
    insert(tx, reading)
    look_again(tx, workflow)
    if timed and reading.state is ReadingState.COUNTED:
        return Recorded(reading, new=True, revised=replace_others(tx, workflow, reading, metric.kind))
    return Recorded(reading, new=True)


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
    if reading.state not in STANDING:
        raise Conflict(f"That reading is already {reading.state}, so nothing was changed.")
    reading.state = ReadingState.RETRACTED
    sums.revise(tx, workflow, {(reading.metric, reading.day), *restore_others(tx, workflow, reading)})
    value = "could not measure" if reading.value is None else phrases.amount(reading.value)
    log.record(tx, workflow, f"Retracted a reading of {reading.metric}: {value}", person=person)
    outbox.changed(tx, "reading", reading.id)
    look_again(tx, workflow)


def _at(workflow: Workflow, report: ReadingReport) -> datetime:
    at = report.at or clock.now()
    return at if isinstance(at, datetime) else clock.start_of(at, workflow.timezone)


def _already_stored(tx: Session, reading: Reading, *, timed: bool) -> Reading | None:
    ours = {"workflow": reading.workflow_id}
    if reading.key:
        same = tx.exec(_WITH_KEY, params=ours | {"key": reading.key}).first()
        if same and same.fingerprint != reading.fingerprint:
            raise Conflict(
                f"id {shown(reading.key)} belongs to another reading; give this one its own.", field="id"
            )
        return same
    if not timed:
        return None
    candidates = tx.exec(_AT_THAT_TIME, params=ours | {"metric": reading.metric, "at": reading.at})
    said = (reading.value, reading.unavailable)
    return next((each for each in candidates if (each.value, each.unavailable) == said), None)
