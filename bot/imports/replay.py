"""What Pulse would have said each day: the live code, on a scratch store and with the clock turned back."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from sqlmodel import Session, SQLModel, create_engine

from bot.actions import workflow_edits
from bot.lib import clock
from bot.metrics import anomaly_answers
from bot.metrics.readings.ingest import ReadingReport, record_all
from bot.metrics.readings.latest import latest_of
from bot.metrics.readings.time_series import Series
from bot.metrics.status import sentence
from bot.metrics.status.assessment import Assessment, assessment_of
from bot.metrics.status.rules import judge
from bot.spec import WorkflowSpec
from storage.tables import AnomalyAnswer, Workflow

# Late enough for the day to be nearly whole, and too early for the next one to count.
BEFORE_MIDNIGHT = clock.HOUR


@dataclass(frozen=True)
class ReplayedDay:
    day: date
    reading: float | None
    assessment: Assessment
    label: str
    grounds: str


def replay(spec: WorkflowSpec, days: Series, set_on: date) -> Iterator[ReplayedDay]:
    """Judges the primary metric on each day, with a reading or without, for a goal set on `set_on`."""
    zone, metric, values = spec.timezone or "UTC", spec.primary or "", dict(days)
    engine = create_engine("sqlite://")
    SQLModel.metadata.create_all(engine)
    with Session(engine) as tx:
        with clock.turned_to(clock.start_of(set_on, zone)):
            workflow = workflow_edits.create(tx, spec, "", None)
        for offset in range((days[-1][0] - days[0][0]).days + 1):
            day = days[0][0] + offset * clock.DAY
            with clock.turned_to(clock.start_of(day + clock.DAY, zone) - BEFORE_MIDNIGHT):
                if day in values:
                    _report(tx, workflow, ReadingReport(metric=metric, value=values[day], at=day))
                assessment = judge(tx, workflow, metric, assessment_of(workflow))
                workflow.assessment = assessment.model_dump_json()
                said = sentence.label(workflow), sentence.grounds(workflow)
            yield ReplayedDay(day, values.get(day), assessment, *said)
    engine.dispose()


def _report(tx: Session, workflow: Workflow, reading: ReadingReport) -> None:
    """A replay has no owner to ask, so a doubt that outlasts the next reading is taken as confirmed."""
    was_in_doubt = latest_of(tx, workflow, reading.metric).doubted is not None
    record_all(tx, workflow, [reading])
    if was_in_doubt and latest_of(tx, workflow, reading.metric).doubted is not None:
        anomaly_answers.answer(tx, workflow, reading.metric, AnomalyAnswer.REAL, workflow.owner)
