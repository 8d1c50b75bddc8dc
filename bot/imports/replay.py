"""What Pulse would have said each day: the live code, on a scratch store and with the clock turned back."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

from sqlmodel import Session, SQLModel, col, create_engine, select

from bot.actions import refresh, workflow_edits
from bot.alarms.ledger import open_alarms
from bot.alarms.sentences import account
from bot.lib import clock
from bot.metrics import anomaly_answers
from bot.metrics.readings.ingest import ReadingReport, record_all
from bot.metrics.readings.time_series import Series
from bot.metrics.status import sentence
from bot.metrics.status.assessment import Assessment, assessment_of
from bot.metrics.status.freshness import freshness
from bot.spec import WorkflowSpec
from storage.tables import Alarm, AlarmKind, AnomalyAnswer, Workflow

# Late enough for the day to be nearly whole, and too early for the next one to count.
BEFORE_MIDNIGHT = clock.HOUR


@dataclass(frozen=True)
class ReplayedDay:
    day: date
    reading: float | None
    assessment: Assessment
    label: str
    grounds: str
    # The kind and the words of each alarm that opened.
    alarms: list[tuple[AlarmKind, str]]


def replay(spec: WorkflowSpec, days: Series, set_on: date) -> Iterator[ReplayedDay]:
    """Judges the primary metric on each day, with a reading or without, for a goal set on `set_on`."""
    zone, metric, values = spec.timezone or "UTC", spec.primary or "", dict(days)
    engine, seen = create_engine("sqlite://"), 0
    SQLModel.metadata.create_all(engine)
    with Session(engine) as tx:
        with clock.turned_to(clock.start_of(set_on, zone)):
            workflow = workflow_edits.create(tx, _without_runs(spec), "", None)
        for offset in range((days[-1][0] - days[0][0]).days + 1):
            day = days[0][0] + offset * clock.DAY
            with clock.turned_to(clock.start_of(day + clock.DAY, zone) - BEFORE_MIDNIGHT):
                if day in values:
                    record_all(tx, workflow, [ReadingReport(metric=metric, value=values[day], at=day)])
                refresh.watch(tx, workflow)
                if day in values and workflow.open_alarms:
                    _confirm_what_lasts(tx, workflow)
                opened = tx.exec(select(Alarm).where(Alarm.id > seen).order_by(col(Alarm.id))).all()
                seen = opened[-1].id if opened else seen
                alarms = [(each.kind, account(workflow, each)) for each in opened]
                said = sentence.label(workflow), sentence.grounds(workflow)
            yield ReplayedDay(day, values.get(day), assessment_of(workflow), *said, alarms)
    engine.dispose()


def _without_runs(spec: WorkflowSpec) -> WorkflowSpec:
    """A history holds no runs, so none is missed. Its readings are as fresh as the schedules make them."""
    name = spec.primary or ""
    fresh_for = freshness(spec, name, ZoneInfo(spec.timezone or "UTC"))
    metrics = {name: spec.metrics[name].model_copy(update={"fresh_for": fresh_for})}
    return spec.model_copy(
        update={"metrics": metrics, "no_run_after": None, "schedules": [], "steps": {}, "routes": {}}
    )


def _confirm_what_lasts(tx: Session, workflow: Workflow) -> None:
    """A replay has no owner to ask, so what is still unusual at the next reading is taken as real."""
    for alarm in open_alarms(tx, workflow):
        if alarm.kind is AlarmKind.UNUSUAL and alarm.opened_at < clock.now():
            anomaly_answers.answer(tx, workflow, alarm.subject, AnomalyAnswer.REAL, workflow.owner)
            refresh.watch(tx, workflow)
