"""A source that breaks tends to report 0, or next to it. That is not a collapse until a person says so."""

from collections.abc import Sequence
from statistics import median

from sqlalchemy import bindparam
from sqlmodel import Session, col, func, select, tuple_

from bot import clock, log, phrases
from bot.errors import Conflict
from bot.goals.lookup import look_again, metric_named
from bot.readings import sums
from bot.readings.history import newest, newest_first, of_metric
from bot.readings.replacing import replace_others
from bot.spec import Kind
from storage.queries import rows
from storage.tables import Reading, ReadingState, Workflow

COMPARED_WITH = 7
WEEKS_COMPARED = 3
SUSPECT_SHARE = 0.02
# Below this, a drop to 0 is an ordinary day: no signups, no errors.
SMALLEST_USUAL = 20
_VALUES_BEFORE = (
    newest_first(
        col(Reading.workflow_id) == bindparam("workflow"),
        col(Reading.metric) == bindparam("metric"),
        col(Reading.state) == ReadingState.COUNTED,
        col(Reading.at) < bindparam("at"),
    )
    .with_only_columns(col(Reading.value))
    .limit(COMPARED_WITH)
)


def looks_broken(tx: Session, workflow: Workflow, reading: Reading, kind: Kind) -> bool:
    so_far_today = kind is Kind.COUNT and reading.whole_day and reading.day >= clock.today(workflow.timezone)
    if reading.value is None or reading.typed_by or so_far_today:
        return False
    before = rows(tx, _VALUES_BEFORE, workflow=workflow.id, metric=reading.metric, at=reading.at)
    values = [value or 0 for (value,) in before]
    if len(values) < (1 if kind is Kind.LEVEL else COMPARED_WITH):
        return False
    if _collapses(reading.value, values):
        return True
    # Quiet weekends make no week look steady, so a day is also compared with the same day of other weeks.
    low = abs(reading.value) <= SUSPECT_SHARE * max(values)
    return low and kind is not Kind.LEVEL and _collapses(reading.value, _same_weekday(tx, workflow, reading))


def _collapses(value: float, before: Sequence[float]) -> bool:
    if not before:
        return False
    usual = median(before)
    steady = usual >= SMALLEST_USUAL and min(before) >= usual / 2
    return steady and abs(value) <= SUSPECT_SHARE * min(before)


def _same_weekday(tx: Session, workflow: Workflow, reading: Reading) -> list[float]:
    """The lowest reading of that weekday in each of the last weeks, or nothing if one of them has none."""
    days = [reading.day - weeks * clock.WEEK for weeks in range(1, WEEKS_COMPARED + 1)]
    lowest = select(func.min(Reading.value)).where(
        of_metric(workflow, reading.metric, ReadingState.COUNTED),
        col(Reading.at).between(clock.start_of(days[-1] - clock.DAY, workflow.timezone), reading.at),
        col(Reading.day).in_(days),
    )
    values = [value or 0 for value in tx.exec(lowest.group_by(col(Reading.day)))]
    return values if len(values) == WEEKS_COMPARED else []


def _doubted(tx: Session, workflow: Workflow, metric: str) -> Sequence[Reading]:
    """The suspect readings that no sound one has followed, newest first."""
    since = [
        tuple_(col(Reading.at), col(Reading.id)) > (sound.at, sound.id)
        for sound in newest(tx, workflow, metric, limit=1)
    ]
    return tx.exec(newest_first(of_metric(workflow, metric, ReadingState.SUSPECT), *since)).all()


def vouch(tx: Session, workflow: Workflow, metric: str, person: str) -> None:
    readings = _doubted(tx, workflow, metric)
    if not readings:
        raise Conflict(f"No reading of {metric} is in doubt any more, so nothing was changed.")
    changed = {(metric, reading.day) for reading in readings}
    for reading in reversed(readings):
        reading.state = ReadingState.COUNTED
        changed |= replace_others(tx, workflow, reading, metric_named(workflow, metric)[1].kind)
    sums.revise(tx, workflow, changed)
    value = phrases.amount(readings[0].value or 0)
    log.record(tx, workflow, f"Confirmed that {metric} really fell to {value}", person=person)
    look_again(tx, workflow)


def reject(tx: Session, workflow: Workflow, metric: str, person: str) -> None:
    readings = _doubted(tx, workflow, metric)
    if not readings:
        raise Conflict(f"No reading of {metric} is in doubt any more, so nothing was changed.")
    for reading in readings:
        reading.state = ReadingState.DISMISSED
    log.record(tx, workflow, f"Said that the source of {metric} is broken", person=person)
    look_again(tx, workflow)
