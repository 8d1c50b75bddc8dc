"""What follows when a person says that an unusual number is real, broken or the new normal."""

from datetime import date

from sqlmodel import Session

from bot.forecast import HISTORY
from bot.lib import clock, phrases
from bot.metrics import anomaly_watch
from bot.metrics.anomalies import Shape
from bot.metrics.readings import doubts, entries, time_series
from bot.metrics.readings.corrections import kind_of
from bot.metrics.readings.model import ReadingRow
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import Conflict
from storage.tables import Anomaly, AnomalyAnswer, ReadingState, Workflow

SAID = {
    AnomalyAnswer.REAL: "it is real",
    AnomalyAnswer.BROKEN: "the source is broken",
    AnomalyAnswer.NEW_NORMAL: "this is the new normal",
}


def overtakes(anomaly: Anomaly | None, doubted_on: date) -> bool:
    """A metric has one question at a time. An old doubt waits, or it would hide what has happened since."""
    return anomaly is not None and not anomaly.answer and anomaly.last_day > doubted_on


def answer(tx: Session, workflow: Workflow, metric: str, said: AnomalyAnswer, person: str) -> None:
    """Answers for the readings that are held back, or for the open anomaly, whichever is asked about."""
    known = anomaly_watch.recent(tx, workflow)
    anomaly = next((each for each in known if each.metric == metric and not each.ended), None)
    doubted = entries.in_state(tx, workflow, metric, ReadingState.SUSPECT)
    if doubted and not overtakes(anomaly, max(each.day for each in doubted)):
        if said is AnomalyAnswer.BROKEN:
            return doubts.reject(tx, workflow, doubted, person)
        doubts.vouch(tx, workflow, doubted, person)
        anomaly = _anomaly_of(tx, workflow, doubted, anomaly)
    elif anomaly is None or anomaly.answer:
        raise Conflict(f"No reading of {metric} is in doubt any more, so nothing was changed.")
    elif said is AnomalyAnswer.BROKEN:
        _leave_out(tx, workflow, anomaly, person)
    else:
        since = phrases.day(anomaly.first_day, clock.today(workflow.timezone))
        log.record(tx, workflow, f"Said of {metric} since {since} that {SAID[said]}", person=person)
    if anomaly:
        anomaly.answer = said
        # A number that stands still is followed until it moves, or it would be found again tomorrow.
        if said is AnomalyAnswer.NEW_NORMAL and anomaly.shape == Shape.FROZEN:
            anomaly.answer = AnomalyAnswer.REAL
        anomaly.ended = anomaly.answer is AnomalyAnswer.NEW_NORMAL
    return None


def _anomaly_of(
    tx: Session, workflow: Workflow, confirmed: list[ReadingRow], earlier: Anomaly | None
) -> Anomaly | None:
    """Records the days of confirmed readings, so that nobody is asked about them again."""
    metric, days = confirmed[0].metric, [each.day for each in confirmed]
    # An anomaly that began after them is a question of its own.
    if metric not in spec_of(workflow).metrics or (earlier and earlier.first_day > max(days)):
        return None
    series = time_series.daily(tx, workflow, metric, kind_of(workflow, metric), min(days) - HISTORY)
    up_to_them = [each for each in series if each[0] <= max(days)]
    anomaly = anomaly_watch.begin(tx, workflow, metric, Shape.TOO_ODD, min(days), up_to_them)
    if anomaly and earlier:
        earlier.ended = True
    return anomaly


def _leave_out(tx: Session, workflow: Workflow, anomaly: Anomaly, person: str) -> None:
    length = (clock.today(workflow.timezone) - anomaly.first_day).days + 1
    places = [(anomaly.metric, anomaly.first_day + each * clock.DAY) for each in range(length)]
    days = entries.on_days(tx, workflow, places, [ReadingState.COUNTED])
    if readings := [each for day in days.values() for each in day]:
        doubts.reject(tx, workflow, readings, person)
