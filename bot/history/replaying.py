"""What Pulse would have said each day: the live code, on a scratch store and with the clock turned back."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from sqlmodel import Session, SQLModel, create_engine

from bot import clock
from bot.goals import editing
from bot.readings.history import Series
from bot.readings.recording import ReadingReport, record
from bot.spec import WorkflowSpec
from bot.status import sentence
from bot.status.judging import judge
from bot.status.standing import Standing, standing_of

# Late enough for the day to be nearly whole, and too early for the next one to count.
BEFORE_MIDNIGHT = clock.HOUR


@dataclass(frozen=True)
class ReplayedDay:
    day: date
    reading: float | None
    standing: Standing
    label: str
    grounds: str


def replay(spec: WorkflowSpec, days: Series, set_on: date) -> Iterator[ReplayedDay]:
    """Of the primary metric, for a goal that was set on `set_on`. Days with no reading are judged too."""
    zone, metric, values = spec.timezone or "UTC", spec.primary or "", dict(days)
    engine = create_engine("sqlite://")
    SQLModel.metadata.create_all(engine)
    with Session(engine) as tx:
        with clock.turned_to(clock.start_of(set_on, zone)):
            workflow = editing.create(tx, spec, "", None)
        for offset in range((days[-1][0] - days[0][0]).days + 1):
            day = days[0][0] + offset * clock.DAY
            with clock.turned_to(clock.start_of(day + clock.DAY, zone) - BEFORE_MIDNIGHT):
                if day in values:
                    record(tx, workflow, ReadingReport(metric=metric, value=values[day], at=day))
                standing = judge(tx, workflow, metric, standing_of(workflow))
                workflow.standing = standing.model_dump_json()
                said = sentence.label(workflow), sentence.grounds(workflow)
            yield ReplayedDay(day, values.get(day), standing, *said)
    engine.dispose()
