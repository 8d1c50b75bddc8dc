"""Holds back readings that are too odd to be true, until a person says whether they are real."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, exists
from sqlmodel import Session, col, select

from bot.lib import clock, phrases
from bot.metrics.readings import entries, time_series
from bot.metrics.readings.corrections import kind_of, restate
from bot.metrics.readings.latest import Latest, latest_of
from bot.metrics.readings.model import ReadingRow
from bot.metrics.readings.slips import Detector
from bot.spec import Kind
from bot.workflows import log
from bot.workflows.queries import spec_of
from storage.queries import count, first, rows
from storage.tables import Reading, ReadingState, Workflow

BROKEN = "The source is broken."
MOST_COUNTED = 100
_LAST_TWO = (
    entries.OF_METRIC.where(col(Reading.state) == ReadingState.SUSPECT, col(Reading.at) <= bindparam("at"))
    .order_by(col(Reading.at).desc(), col(Reading.id).desc())
    .limit(2)
)
_WITH_A_SUSPECT = select(col(Workflow.id)).where(
    col(Workflow.id).in_(bindparam("workflows")),
    exists().where(
        col(Reading.workflow_id) == Workflow.id,
        col(Reading.metric) == bindparam("metric"),
        col(Reading.state) == ReadingState.SUSPECT,
    ),
)


def in_doubt(tx: Session, metrics: Iterable[tuple[int, str]]) -> set[tuple[int, str]]:
    """Which of these metrics, each given with its workflow's id, have a reading in doubt."""
    by_name = defaultdict(list)
    for workflow_id, name in metrics:
        by_name[name].append(workflow_id)
    return {
        (id, name)
        for name, ids in by_name.items()
        for (id,) in rows(tx, _WITH_A_SUSPECT, metric=name, workflows=ids)
    }


def doubt(tx: Session, workflow: Workflow, metric: str, new: Sequence[ReadingRow]) -> None:
    """Sets the state of the odd ones among a metric's readings, before they are stored."""
    kind, counted = kind_of(workflow, metric), _counted(new)
    is_watched = counted and metric in spec_of(workflow).watched_for_anomalies
    odd = Detector(tx, workflow, metric, kind).unbelievable(counted) if is_watched else []
    if not odd:
        return
    for each in odd:
        each.state = ReadingState.SUSPECT
    # Later amounts say nothing of an odd one, and without it the total could be wrong for good.
    if kind is Kind.COUNT:
        return
    latest, sound = latest_of(tx, workflow, metric), _counted(new)
    passed, heard = _lone_slips(counted, latest), latest.heard(workflow)
    # Whoever said that the source is broken is not asked again until it has been mended.
    if not sound and heard and heard.unavailable and heard.typed_by:
        passed = [each for each in odd if not each.typed_by]
    for each in passed:
        each.state = ReadingState.DISMISSED
    # An import's receipt says it.
    _tell_left_out(tx, workflow, [each for each in passed if sound and not each.import_id])


def dismiss_overtaken(tx: Session, workflow: Workflow, metric: str, new: Sequence[ReadingRow]) -> None:
    """Leaves out a lone doubted reading that these newly stored ones have overtaken, and tells the owner."""
    if not (sound := _newest(_counted(new))):
        return
    if not (last_two := entries.load(tx, workflow, _LAST_TWO, metric=metric, at=sound.at)):
        return
    *earlier, last = sorted(last_two, key=lambda each: each.at)
    counted = select(Reading.id).where(time_series.of_metric(workflow, metric, ReadingState.COUNTED))
    if all(first(tx, counted.where(Reading.at > each.at, Reading.at < last.at)) for each in earlier):
        restate(tx, workflow, [last], ReadingState.DISMISSED)
        _tell_left_out(tx, workflow, [last])


def count_doubted(tx: Session, workflow: Workflow, metric: str) -> int:
    """How many of a metric's readings are in doubt, up to `MOST_COUNTED`."""
    doubted = select(Reading.id).where(time_series.of_metric(workflow, metric, ReadingState.SUSPECT))
    return count(tx, doubted.limit(MOST_COUNTED))


def vouch(tx: Session, workflow: Workflow, readings: Sequence[ReadingRow], person: str) -> None:
    """Counts readings that were in doubt."""
    restate(tx, workflow, readings, ReadingState.COUNTED)
    log.record(tx, workflow, f"Confirmed {_named(workflow, readings)}", person=person)


def reject(tx: Session, workflow: Workflow, readings: Sequence[ReadingRow], person: str) -> None:
    """Leaves out a metric's readings. It is not measured until a sound one arrives."""
    metric = readings[0].metric
    restate(tx, workflow, readings, ReadingState.DISMISSED)
    last = _newest([each for each in readings if not each.typed_by])
    if last and not any(each.at > last.at for each in time_series.newest(tx, workflow, metric, limit=1)):
        state, when = ReadingState.UNAVAILABLE, (last.at, last.day, last.whole_day)
        broken = ReadingRow(metric, None, state, *when, unavailable=BROKEN, typed_by=person)
        entries.add(tx, [(workflow, [broken])])
    what = f"Left out {_named(workflow, readings)}"
    log.record(tx, workflow, what, person=person, why=BROKEN if last else None)


def _lone_slips(new: Sequence[ReadingRow], latest: Latest) -> list[ReadingRow]:
    """The doubted ones that stand alone before a sound one. Two in a row may be an outage."""
    in_order = sorted(new, key=lambda each: each.at)
    follows_doubt = latest.suspect and not (latest.counted and latest.counted.at > latest.suspect.at)
    odd = [bool(follows_doubt), *(each.state is ReadingState.SUSPECT for each in in_order), True]
    return [each for place, each in enumerate(in_order) if odd[place : place + 3] == [False, True, False]]


def _tell_left_out(tx: Session, workflow: Workflow, readings: Sequence[ReadingRow]) -> None:
    if readings:
        said = (
            f"I doubted {_named(workflow, readings)}, and have left it out now that a sound one has followed."
        )
        log.tell_daily(tx, workflow, f"{said} If it was real, type that day’s figure and confirm it.")


def _named(workflow: Workflow, readings: Sequence[ReadingRow]) -> str:
    last = max(reversed(readings), key=lambda each: each.at)
    day = phrases.day(last.day, clock.today(workflow.timezone))
    more = f" (with {len(readings) - 1:,} before it)" * (len(readings) > 1)
    return f"the reading of {phrases.amount(last.value or 0)} for {last.metric} on {day}{more}"


def _counted(readings: Sequence[ReadingRow]) -> list[ReadingRow]:
    return [each for each in readings if each.state is ReadingState.COUNTED]


def _newest(readings: Sequence[ReadingRow]) -> ReadingRow | None:
    return max(reversed(readings), key=lambda each: each.at, default=None)
