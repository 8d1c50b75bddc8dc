"""Which of a file's columns can label its numbers, and the labels that they give each row."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cache

from bot.imports.choices import MOST_NAMED, named
from bot.imports.columns import Picked
from bot.imports.limits import MOST_LABELLED
from bot.imports.sheets import Cell, Row
from bot.imports.tables import Column
from bot.lib import phrases
from bot.lib.validation import shown
from bot.metrics.readings import labels
from pulse.errors import Refusal
from pulse.labels import LONGEST_KEY, LONGEST_VALUE, MOST_KEYS, MOST_SETS, checked

NO_LABELS = "none"
# An empty cell is a part like any other. With no label at all, its row would be taken for the whole day.
BLANK = "(none)"
# A column with more values is offered, but not taken unasked.
FEW = 50

# The names of the columns that label the rows together.
Split = tuple[str, ...]


class LabelColumns:
    def __init__(self, picked: Picked, rows: Sequence[Row], days: Sequence[date]) -> None:
        self._rows, self._days = rows, days
        used = picked.dates.place, picked.numbers.place
        self._columns = {each.name: each for each in picked.table.columns if each.place not in used}
        figures = {each.place for each in (*picked.table.dated, *picked.table.numeric)}
        texts = [each for each in self._columns.values() if each.titled and each.place not in figures]
        many_a_day = len(set(days)) < len(days)
        self._sizes = {each.name: size for each in texts if many_a_day and (size := self._size(each))}

    def offered(self) -> list[Split]:
        """The splits that a preview offers: the columns with few values together, and then each alone."""
        together = tuple(name for name, size in self._sizes.items() if size <= FEW)[:MOST_KEYS]
        return list(
            dict.fromkeys(filter(None, [together, *((name,) for name in list(self._sizes)[:MOST_NAMED])]))
        )

    def is_plain(self, split: Split) -> bool:
        return all(self._sizes[name] <= FEW for name in split)

    def named(self, given: str) -> Split:
        """The columns that a person has named. Any will do, even one of numbers."""
        if given.strip().lower() == NO_LABELS:
            return ()
        if known := next((each for each in self.offered() if ",".join(each) == given), None):
            return known
        names = list(self._columns)
        if whole := named(given, names):
            return (whole,)
        found = {each: named(each, names) for each in given.split(",")}
        if unknown := [each for each, name in found.items() if name is None]:
            others = phrases.listed([*map(shown, names[:MOST_NAMED]), NO_LABELS], "or")
            raise Refusal(f"--labels {shown(unknown[0])} does not fit this file; use {others}.")
        return tuple(dict.fromkeys(filter(None, found.values())))

    def label_sets(self, split: Split) -> list[str]:
        """Each row's label set. Refuses a split that is past a limit."""
        columns = [self._columns[name] for name in split]
        keys = [re.sub(r"\W+", "_", each.name).strip("_")[:LONGEST_KEY] or "label" for each in columns]
        by = f"Labelled by {phrases.listed([shown(name) for name in split])}"
        cells = [tuple(row.at(each.place) for each in columns) for row in self._rows]
        parts = set(zip(self._days, cells, strict=True))
        if len(parts) > MOST_LABELLED:
            mend = "use fewer columns as labels, or import a shorter period"
            raise Refusal(f"{by}, the file has over {MOST_LABELLED:,} figures; {mend}.")
        day, most = Counter(day for day, _ in parts).most_common(1)[0]
        if most > MOST_SETS:
            mend = f"a day takes {MOST_SETS}, so use fewer columns as labels, or group rare values under one"
            raise Refusal(f"{by}, {phrases.full_day(day)} has {most:,} parts; {mend}.")

        @cache
        def label_set(values: tuple[Cell, ...]) -> str:
            return labels.encoded(
                checked((key, _text(key, each)) for key, each in zip(keys, values, strict=True))
            )

        try:
            return list(map(label_set, cells))
        except Refusal as refusal:
            raise Refusal(f"{by}, the file cannot be imported: {refusal}") from None

    def _size(self, column: Column) -> int:
        """How many values a column has, if they recur and split a day. Names and remarks do neither."""
        cells = [row.at(column.place) for row in self._rows]
        size = len(set(cells))
        if size > min(MOST_SETS, len(cells) // 2):
            return 0
        return size if len(set(zip(self._days, cells, strict=True))) > len(set(self._days)) else 0


def _text(key: str, cell: Cell) -> str:
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return phrases.one_line(labels.masked(key, text), LONGEST_VALUE) or BLANK
