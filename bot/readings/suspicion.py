"""A source that breaks tends to report 0, or next to it. That is not a collapse until a person says so."""

from collections.abc import Sequence
from statistics import median

from sqlmodel import Session, col, tuple_

from bot import clock, log, phrases
from bot.errors import Conflict
from bot.goals.lookup import look_again, metric_named
from bot.readings.history import newest, newest_first, of_metric
from bot.readings.replacing import replace_others
from bot.spec import Kind
from storage.tables import Reading, ReadingState, Workflow

COMPARED_WITH = 7
SUSPECT_SHARE = 0.02
# Below this, a drop to 0 is an ordinary day: no signups, no errors.
SMALLEST_USUAL = 20


def looks_broken(tx: Session, workflow: Workflow, reading: Reading, kind: Kind) -> bool:
    so_far_today = kind is Kind.COUNT and reading.whole_day and reading.day >= clock.today(workflow.timezone)
    if reading.value is None or reading.typed_by or so_far_today:
        return False
    counted = of_metric(workflow, reading.metric, ReadingState.COUNTED)
    before = tx.exec(newest_first(counted, col(Reading.at) < reading.at).limit(COMPARED_WITH))
    values = [each.value or 0 for each in before]
    if len(values) < (1 if kind is Kind.LEVEL else COMPARED_WITH):
        return False
    usual = median(values)
    steady = usual >= SMALLEST_USUAL and min(values) >= usual / 2
    return steady and abs(reading.value) <= SUSPECT_SHARE * min(values)


def doubted(tx: Session, workflow: Workflow, metric: str) -> Sequence[Reading]:
    """The suspect readings that no sound one has followed, newest first."""
    since = [
        tuple_(col(Reading.at), col(Reading.id)) > (sound.at, sound.id)
        for sound in newest(tx, workflow, metric, ReadingState.COUNTED)
    ]
    return tx.exec(newest_first(of_metric(workflow, metric, ReadingState.SUSPECT), *since)).all()


def vouch(tx: Session, workflow: Workflow, metric: str, person: str) -> None:
    readings = doubted(tx, workflow, metric)
    if not readings:
        raise Conflict(f"No reading of {metric} is in doubt any more, so nothing was changed.")
    for reading in reversed(readings):
        reading.state = ReadingState.COUNTED
        replace_others(tx, workflow, reading, metric_named(workflow, metric)[1].kind)
    value = phrases.amount(readings[0].value or 0)
    log.record(tx, workflow, f"Confirmed that {metric} really fell to {value}", person=person)
    look_again(tx, workflow)
