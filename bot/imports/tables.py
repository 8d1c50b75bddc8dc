"""Finds the tables among a sheet's titles, comments and blank rows, and what their columns hold."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from bot.imports.amounts import is_amount, is_missing
from bot.imports.dates import Numbering, is_date, numbering
from bot.imports.sheets import Cell, Row, Sheet
from bot.lib import phrases
from bot.spec.bodies import cleaned

SAMPLE = 100
MOST_COLUMNS = 500
LONGEST_NAME = 120

# Not a column called "#" or "# of users", nor the #N/A or ##### of a spreadsheet.
_COMMENT = re.compile(r"#(?!#*$| of |[\w/]+[!?]?$)")
_START = re.compile(r"(?i)#\s*start date:\s*([0-9-]{8,10})")
_NTH_DAY = re.compile(r"(?i)nth\s+day")
_NAMES_A_DATE = re.compile(r"(?i)date\b|^(?:date|day$|time$|ts$)|datum|fecha|timestamp|epoch|created|_at$")


@dataclass(frozen=True)
class Column:
    place: int
    name: str
    sample: list[Cell]
    # The file gave it a name.
    titled: bool = True
    # How its plain numbers stand for dates, if they do.
    counted: Numbering | None = None

    def mostly(self, is_so: Callable[[Cell], bool]) -> bool:
        return 2 * sum(map(is_so, self.sample)) >= len(self.sample) > 0


@dataclass
class Table:
    sheet: Sheet
    header: Row | None = None
    rows: list[Row] = field(default_factory=list)
    # What Google Analytics counts its "Nth day" from.
    day_zero: date | None = None
    has_readings: bool = False

    @cached_property
    def width(self) -> int:
        """The number of columns. In a text file the first line sets it, unless that is only a title."""
        first = len((self.header or self.rows[0]).cells)
        if self.sheet.separator and first > 1:
            return first
        return max(first, *(len(row.cells) for row in self.rows))

    @cached_property
    def columns(self) -> list[Column]:
        columns: dict[str, Column] = {}
        for place in range(min(self.width, MOST_COLUMNS)):
            name = phrases.one_line(cleaned(str(self.header.at(place))), LONGEST_NAME) if self.header else ""
            titled = bool(name)
            if not name or name in columns:
                name = f"{name} (column {place + 1})" if name else f"column {place + 1}"
            columns[name] = Column(place, name, self._sample(place), titled)
        return list(columns.values())

    @cached_property
    def dated(self) -> list[Column]:
        if written := [each for each in self.columns if each.mostly(is_date)]:
            return written
        return [replace(each, counted=way) for each in self.columns if (way := self._numbering(each))]

    @cached_property
    def numeric(self) -> list[Column]:
        dates = {each.place for each in self.dated}
        return [each for each in self.columns if each.place not in dates and each.mostly(is_amount)]

    def _sample(self, place: int) -> list[Cell]:
        filled = [row.cells[place] for row in self.rows if place < len(row.cells) and row.cells[place] != ""]
        return [cell for cell in filled[:: len(filled) // SAMPLE + 1] if not is_missing(cell)]

    def _numbering(self, column: Column) -> Numbering | None:
        if self.day_zero and _NTH_DAY.fullmatch(column.name):
            return numbering(column.sample, self.day_zero)
        return numbering(column.sample, None) if _NAMES_A_DATE.search(column.name) else None


def find_tables(sheet: Sheet) -> list[Table]:
    tables = [each for each in _stacked(sheet) if each.rows]
    # A lone line with no header, beside a proper table, is one of an export's details.
    return [each for each in tables if each.header or len(each.rows) > 1] or tables


def _stacked(sheet: Sheet) -> Iterator[Table]:
    table, last_line, day_zero = Table(sheet), 0, None
    for row in sheet.rows:
        if _is_comment(row):
            day_zero = _start_date(str(row.cells[0])) or day_zero
            continue
        after_gap, last_line = row.line > last_line + 1, row.line
        if any(map(is_amount, row.cells)) or any(map(is_date, row.cells)):
            table.rows.append(row)
            table.has_readings = table.has_readings or _is_reading(row)
        elif _heads_a_table(table, row, after_gap):
            yield table
            table = Table(sheet, row, day_zero=day_zero)
        elif table.rows and not (table.header and row.cells == table.header.cells):
            table.rows.append(row)
    yield table


def _is_comment(row: Row) -> bool:
    """A dated row can begin with a #, as in "#1 on the list"."""
    first = row.cells[0]
    return isinstance(first, str) and bool(_COMMENT.match(first)) and not any(map(is_date, row.cells[1:]))


def _heads_a_table(above: Table, row: Row, after_gap: bool) -> bool:
    if not above.rows:
        # Of a title, group names, column names and units, the names fill the most cells.
        return above.header is None or _labels(row) >= (2 if after_gap else _labels(above.header))
    only_details = not above.has_readings or (above.header is None and len(above.rows) == 1)
    return _labels(row) > 1 and (after_gap or only_details)


def _labels(row: Row) -> int:
    return sum(not is_missing(cell) for cell in row.cells)


def _is_reading(row: Row) -> bool:
    filled = [cell for cell in row.cells if cell != ""]
    return len(filled) > 1 and any(map(is_date, filled)) and any(map(is_amount, filled))


def _start_date(comment: str) -> date | None:
    if stated := _START.match(comment):
        with suppress(ValueError):
            return date.fromisoformat(stated[1])
    return None
