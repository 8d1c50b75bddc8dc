"""Which of a result's columns holds the number, which the date, and which the labels."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.imports.choices import MOST_NAMED, Choice, named
from bot.imports.label_columns import NO_LABELS
from bot.lib import phrases
from bot.spec.sources import SourceSpec
from jobs.sources import cells
from jobs.sources.fetched import unsettled
from pulse.errors import Refusal
from pulse.labels import MOST_KEYS

_NAMES_A_DATE = re.compile(r"(?i)^(date|day|time|timestamp|ts|t|epoch)$|_(date|day|time|at)$")
_SAMPLE = 200


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Sequence[object]

    def mostly(self, is_so: Callable[[object], bool]) -> bool:
        filled = [each for each in self.cells if each is not None and each != ""]
        sample = filled[:: len(filled) // _SAMPLE + 1]
        return 2 * sum(map(is_so, sample)) >= len(sample) > 0

    @property
    def is_empty(self) -> bool:
        return all(each is None for each in self.cells)

    @property
    def is_dated(self) -> bool:
        by_name = _NAMES_A_DATE.search(self.name) and self.mostly(lambda each: bool(cells.moment(each)))
        return bool(by_name) or self.mostly(cells.looks_dated)


@dataclass(frozen=True)
class Roles:
    numbers: Column
    dates: Column | None
    labels: list[Column]


def columns_of(names: Sequence[str], rows: Sequence[Sequence[object]]) -> list[Column]:
    """PostgreSQL calls every sum "sum", so a name that repeats is told apart by its place."""
    return [
        Column(name if name and names.count(name) == 1 else f"{name} (column {place})".strip(), its)
        for place, (name, its) in enumerate(zip(names, zip(*rows, strict=True), strict=True), start=1)
    ]


def roles(columns: list[Column], source: SourceSpec) -> Roles:
    """Takes what the source names, and the rest only where one column alone fits."""
    numbers = _named(columns, "column", source.column) if source.column else None
    dates = _named(columns, "date_column", source.date_column) if source.date_column else None
    labels = named_labels(columns, source)
    left = [each for each in columns if each not in (numbers, dates, *(labels or ()))]
    if not numbers and not dates and len(columns) == 1:
        return Roles(columns[0], None, [])
    dated = [each for each in left if each.is_dated]
    # A column of NULLs may be the number that is missing, and then an id beside it must not be taken.
    numeric = [each for each in left if each not in dated and (each.is_empty or each.mostly(cells.is_number))]
    if not dates and dated:
        dates = _only(dated, Choice.DATE_COLUMN, "Several columns hold dates. Which dates each figure?")
    if not numbers and not numeric:
        seen = [
            f"{cells.quoted(each.name)} has {cells.quoted(each.cells[0])}" for each in columns[:MOST_KEYS]
        ]
        raise Refusal(f"No column holds numbers: {phrases.listed(seen)}; have one give plain digits.")
    numbers = numbers or _only(numeric, Choice.COLUMN, "Several columns hold numbers. Which is the metric?")
    if labels is None:
        labels = [
            each for each in left if each not in (*dated, *numeric) and not each.mostly(cells.is_nested)
        ]
    return Roles(numbers, dates, labels)


def named_labels(columns: list[Column], source: SourceSpec) -> list[Column] | None:
    if source.labels is None:
        return None
    if [each.lower() for each in source.labels] == [NO_LABELS]:
        return []
    return list(dict.fromkeys(_named(columns, "labels", each) for each in source.labels))


def _named(columns: list[Column], key: str, wanted: str) -> Column:
    names = [each.name for each in columns]
    if name := wanted if wanted in names else named(wanted, names):
        return columns[names.index(name)]
    if wanted in map(str, range(1, len(columns) + 1)):
        return columns[int(wanted) - 1]
    there = phrases.listed([cells.quoted(each) for each in names[:MOST_NAMED]]) or "none"
    raise Refusal(f"The source gave no column {cells.quoted(wanted)}; correct {key}. It gave {there}.")


def _only(fitting: list[Column], about: Choice, asks: str) -> Column:
    if len(fitting) > 1:
        raise unsettled(about, asks, {each.name: each.name for each in fitting})
    return fitting[0]
