"""Puts a file's days among a metric's readings, each as its day's figure."""

from dataclasses import dataclass, field
from datetime import date

from pydantic import BaseModel
from sqlmodel import Session, col

from bot.imports.extract import Extract
from bot.lib import clock
from bot.lib.numbers import tidy
from bot.metrics.readings import corrections, entries, ingest, time_series
from bot.metrics.readings.model import ReadingRow
from bot.metrics.readings.time_series import Series
from bot.spec import Kind
from bot.workflows.queries import spec_of
from bot.workflows.targets import start_of
from storage.tables import Import, Reading, ReadingState, Workflow

DOUBTED = (ReadingState.SUSPECT, ReadingState.DISMISSED)


class Tally(BaseModel):
    """What becomes of a file's days, counted."""

    new: int = 0
    replacing: int = 0
    same: int = 0
    suspect: int = 0

    @property
    def stored(self) -> int:
        return self.new + self.replacing


@dataclass
class Merge:
    tally: Tally = field(default_factory=Tally)
    days: Series = field(default_factory=list)


def plan(tx: Session, workflow: Workflow, extract: Extract) -> Merge:
    """Picks the days to store: all but those for which Pulse has that very figure, counted or doubted."""
    merge, metric = Merge(), extract.metric
    figures = dict(time_series.daily(tx, workflow, metric, extract.kind, extract.days[0][0]))
    doubted = entries.on_days(tx, workflow, [(metric, day) for day, _ in extract.days], DOUBTED)
    for day, value in extract.days:
        is_same = day in figures and tidy(figures[day]) == tidy(value)
        if is_same or any(each.whole_day and each.value == value for each in doubted[metric, day]):
            merge.tally.same += 1
        else:
            merge.days.append((day, value))
            merge.tally.replacing += day in figures
    merge.tally.new = len(merge.days) - merge.tally.replacing
    return merge


def store(tx: Session, workflow: Workflow, extract: Extract, source: Import) -> Tally:
    merge = plan(tx, workflow, extract)
    readings = [
        ReadingRow(
            metric=extract.metric,
            value=value,
            state=ReadingState.COUNTED,
            at=clock.start_of(day, workflow.timezone),
            day=day,
            whole_day=True,
            import_id=source.id,
        )
        for day, value in merge.days
    ]
    ingest.store(tx, workflow, readings)
    merge.tally.suspect = sum(each.state in DOUBTED for each in readings)
    return merge.tally


def later_start(workflow: Workflow, name: str, first_day: date) -> date | None:
    """The date that a count's target adds up from, if that leaves out a file which begins on `first_day`."""
    metric = spec_of(workflow).metrics.get(name)
    if metric and metric.kind is Kind.COUNT and metric.by and first_day < (start := start_of(workflow, name)):
        return start
    return None


def take_back(tx: Session, workflow: Workflow, source: Import) -> None:
    imported = entries.load(tx, workflow, entries.ALL.where(col(Reading.import_id) == source.id))
    corrections.restate(tx, workflow, imported, ReadingState.RETRACTED)
