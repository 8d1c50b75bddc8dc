"""Puts a file's days among a metric's readings, each as its day's figure or as its labelled parts."""

from dataclasses import dataclass, field
from datetime import date
from functools import cache

from pydantic import BaseModel
from sqlmodel import Session, col

from bot.imports.extract import Extract
from bot.lib import clock
from bot.lib.numbers import tidy
from bot.metrics.readings import corrections, day_sums, entries, ingest, labels, time_series
from bot.metrics.readings.model import ReadingRow
from bot.spec import Kind
from bot.workflows.queries import spec_of
from bot.workflows.targets import start_of
from storage.tables import Import, Reading, ReadingState, Workflow

DOUBTED = (ReadingState.SUSPECT, ReadingState.DISMISSED)
# Each part of a file is one write, which a click may have to wait for.
ROWS_AT_ONCE = 400


class Tally(BaseModel):
    """What becomes of a file's days, counted."""

    new: int = 0
    replacing: int = 0
    relabelled: int = 0
    same: int = 0
    # Of all those, the days that keep label sets which the file lacks.
    beside: int = 0
    suspect: int = 0

    @property
    def stored(self) -> int:
        return self.new + self.replacing + self.relabelled

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: days + getattr(other, name) for name, days in self})


@dataclass
class Merge:
    tally: Tally = field(default_factory=Tally)
    # Each day to store, with its figure for each label set.
    days: dict[date, dict[str, float]] = field(default_factory=dict)


def plan(tx: Session, workflow: Workflow, extract: Extract) -> Merge:
    """Picks the days to store: all but those for which Pulse has that very figure, counted or doubted."""
    merge, metric = Merge(), extract.metric
    sums = day_sums.as_read(tx, workflow, metric, extract.days[0][0], extract.days[-1][0])
    figures = dict(time_series.figures(sums, extract.kind))
    if extract.parts:
        return _plan_parts(workflow, extract, figures, time_series.labelled_figures(sums, extract.kind))
    doubted = entries.on_days(tx, workflow, [(metric, day) for day, _ in extract.days], DOUBTED)
    for day, value in extract.days:
        is_same = day in figures and tidy(figures[day]) == tidy(value)
        if is_same or any(each.whole_day and each.value == value for each in doubted[metric, day]):
            merge.tally.same += 1
        else:
            merge.days[day] = {labels.UNLABELLED: value}
            merge.tally.replacing += day in figures
    merge.tally.new = len(merge.days) - merge.tally.replacing
    return merge


def _plan_parts(
    workflow: Workflow, extract: Extract, figures: dict[date, float], held: dict[date, dict[str, float]]
) -> Merge:
    """As `plan`, for a file with labels. A day is stored whole, unless Pulse has those very parts."""
    merge = Merge()
    # The process that read the file may not have known the server's secrets.
    as_stored = cache(lambda name: labels.stored(workflow, labels.decoded(name)))
    for day, value in extract.days:
        parts = {as_stored(name): figure for name, figure in extract.parts[day].items()}
        keys, had = labels.keys_of(next(iter(parts))), held.get(day, {})
        spared = {name for name in had if name not in parts and labels.keys_of(name) == keys}
        merge.tally.beside += bool(spared)
        replaced = {name: tidy(figure) for name, figure in had.items() if name not in spared}
        if replaced == {name: tidy(figure) for name, figure in parts.items()}:
            merge.tally.same += 1
            continue
        merge.days[day] = parts
        if not replaced:
            merge.tally.new += 1
        elif not spared and tidy(figures[day]) == tidy(value):
            merge.tally.relabelled += 1
        else:
            merge.tally.replacing += 1
    return merge


def split(extract: Extract) -> tuple[Extract, Extract]:
    """The next part to store, and the rest. The last part is full, so recent days are doubted together."""
    most = max(1, ROWS_AT_ONCE // max(map(len, extract.parts.values()), default=1))
    place = len(extract.days) % most or most

    def only(days: time_series.Series) -> Extract:
        parts = {day: extract.parts[day] for day, _ in days} if extract.parts else {}
        return extract.model_copy(update={"days": days, "parts": parts})

    return only(extract.days[:place]), only(extract.days[place:])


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
            labels=name or None,
            import_id=source.id,
        )
        for day, parts in merge.days.items()
        for name, value in parts.items()
    ]
    ingest.record_all(tx, workflow, readings)
    # Or the next status would add up the whole file in one write.
    day_sums.catch_up(tx, workflow)
    merge.tally.suspect = sum(each.state in DOUBTED for each in readings)
    return merge.tally


def later_start(workflow: Workflow, name: str, first_day: date) -> date | None:
    """The date that a count's target adds up from, if that leaves out a file which begins on `first_day`."""
    metric = spec_of(workflow).metrics.get(name)
    if metric and metric.kind is Kind.COUNT and metric.by and first_day < (start := start_of(workflow, name)):
        return start
    return None


def take_back_part(tx: Session, workflow: Workflow, source: Import) -> bool:
    """Retracts some of a file's readings. True once none is left."""
    its = entries.ALL.where(col(Reading.import_id) == source.id, col(Reading.state) != ReadingState.RETRACTED)
    imported = entries.load(tx, workflow, its.limit(ROWS_AT_ONCE + 1))
    corrections.restate(tx, workflow, imported, ReadingState.RETRACTED)
    return len(imported) <= ROWS_AT_ONCE
