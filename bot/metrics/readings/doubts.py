"""Doubt: a reading that is too odd to be true does not count until a person says that it is real."""

from collections.abc import Sequence

from sqlmodel import Session

from bot.lib import clock, phrases
from bot.metrics.anomalies import Detector
from bot.metrics.readings import entries, time_series
from bot.metrics.readings.corrections import kind_of, restate
from bot.metrics.readings.latest import latest_of
from bot.metrics.readings.model import Entry
from bot.spec import Kind
from bot.workflows import log
from pulse.errors import Conflict
from storage.tables import ReadingState, Workflow

BROKEN = "The source is broken."


def doubt(tx: Session, workflow: Workflow, metric: str, new: Sequence[Entry]) -> None:
    """Sets the state of the odd ones among a metric's readings, before they are stored."""
    kind, counted = kind_of(workflow, metric), _counted(new)
    odd = Detector(tx, workflow, metric, kind).unbelievable(counted) if counted else []
    if not odd:
        return
    for each in odd:
        each.state = ReadingState.SUSPECT
    sound = _newest(_counted(new))
    passed = [each for each in odd if sound and each.at < sound.at and _ends_doubt(sound, each, kind)]
    heard = latest_of(tx, workflow, metric).heard(workflow)
    # Whoever said that the source is broken is not asked again until it has been mended.
    if not sound and heard and heard.unavailable and heard.typed_by:
        passed = [each for each in odd if not each.typed_by]
    for each in passed:
        each.state = ReadingState.DISMISSED
    # An import's receipt says it.
    _tell_left_out(tx, workflow, [each for each in passed if sound and not each.import_id])


def dismiss_overtaken(tx: Session, workflow: Workflow, metric: str, new: Sequence[Entry]) -> None:
    """Ends the doubts that these newly stored readings have overtaken, and tells the owner."""
    if not (sound := _newest(_counted(new))):
        return
    passed = [
        each
        for each in entries.in_state(tx, workflow, metric, ReadingState.SUSPECT)
        if each.at <= sound.at and _ends_doubt(sound, each, kind_of(workflow, metric))
    ]
    if passed:
        restate(tx, workflow, passed, ReadingState.DISMISSED)
        _tell_left_out(tx, workflow, passed)


def vouch(tx: Session, workflow: Workflow, metric: str, person: str) -> None:
    """Counts the readings that are in doubt."""
    readings = _doubted(tx, workflow, metric)
    restate(tx, workflow, readings, ReadingState.COUNTED)
    log.record(tx, workflow, f"Confirmed {_named(workflow, readings)}", person=person)


def reject(tx: Session, workflow: Workflow, metric: str, person: str) -> None:
    """Leaves out the readings that are in doubt. The metric is not measured until a sound one arrives."""
    readings = _doubted(tx, workflow, metric)
    restate(tx, workflow, readings, ReadingState.DISMISSED)
    last = _newest([each for each in readings if not each.typed_by])
    if last and not any(each.at > last.at for each in time_series.newest(tx, workflow, metric, limit=1)):
        state, when = ReadingState.UNAVAILABLE, (last.at, last.day, last.whole_day)
        entries.add(tx, workflow, [Entry(metric, None, state, *when, unavailable=BROKEN, typed_by=person)])
    what = f"Left out {_named(workflow, readings)}"
    log.record(tx, workflow, what, person=person, why=BROKEN if last else None)


def _doubted(tx: Session, workflow: Workflow, metric: str) -> list[Entry]:
    if readings := entries.in_state(tx, workflow, metric, ReadingState.SUSPECT):
        return readings
    raise Conflict(f"No reading of {metric} is in doubt any more, so nothing was changed.")


def _ends_doubt(sound: Entry, doubted: Entry, kind: Kind) -> bool:
    """Later amounts say nothing of a large one, and without it the total could be short for good."""
    return kind is not Kind.COUNT or abs(doubted.value or 0) <= abs(sound.value or 0)


def _tell_left_out(tx: Session, workflow: Workflow, readings: Sequence[Entry]) -> None:
    if readings:
        said = (
            f"I doubted {_named(workflow, readings)}, and have left it out now that a sound one has followed."
        )
        log.note(tx, workflow, f"{said} If it was real, type that day’s figure and confirm it.")


def _named(workflow: Workflow, readings: Sequence[Entry]) -> str:
    last = max(reversed(readings), key=lambda each: each.at)
    day = phrases.day(last.day, clock.today(workflow.timezone))
    more = f" (with {len(readings) - 1:,} before it)" * (len(readings) > 1)
    return f"the reading of {phrases.amount(last.value or 0)} for {last.metric} on {day}{more}"


def _counted(readings: Sequence[Entry]) -> list[Entry]:
    return [each for each in readings if each.state is ReadingState.COUNTED]


def _newest(readings: Sequence[Entry]) -> Entry | None:
    return max(reversed(readings), key=lambda each: each.at, default=None)
