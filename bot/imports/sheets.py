"""From a file's bytes to rows of cells, within the limits."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from bot.imports import limits
from bot.imports.workbooks import Archive
from bot.lib.encodings import text_of
from bot.lib.phrases import visible
from bot.lib.validation import CONTROL_CHARACTER
from pulse.errors import Refusal

NOT_A_TABLE = (
    "This is neither CSV nor an xlsx workbook that opens without a password; save it as one of those."
)

SEPARATORS = [",", ";", "\t", "|"]
DIALECT_SAMPLE = 10_000
# How old Excel files, workbooks with a password, PDFs and gzip files begin.
OTHER_FORMATS = (b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b")

ZIP = b"PK\x03\x04"
# No date, number or column's name is nearly as long.
LONGEST_CELL = 1_000

Cell = str | float | date


class Row(NamedTuple):
    line: int
    cells: list[Cell]

    def at(self, place: int) -> Cell:
        return self.cells[place] if place < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """A sheet's rows. Blank ones are left out, and show as a gap in the line numbers."""

    name: str
    rows: list[Row]
    # None in a workbook.
    separator: str | None = None

    def place(self, row: Row) -> str:
        return f"Line {row.line:,}" if self.separator else f"Row {row.line:,} of the sheet {self.name}"


def read_sheets(content: bytes) -> list[Sheet]:
    if len(content) > limits.LARGEST_FILE:
        raise Refusal(limits.TOO_LARGE)
    if content.startswith(OTHER_FORMATS):
        raise Refusal(NOT_A_TABLE)
    sheets = _workbook(content) if content.startswith(ZIP) else [_delimited(content)]
    if not any(sheet.rows for sheet in sheets):
        raise Refusal("The file is empty; export it again.")
    return sheets


class _Allowance:
    """Counts lines, rows and cells against the limits, which all of a file's sheets share."""

    def __init__(self) -> None:
        self._lines = self._rows = self._cells = 0

    def filled(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self._lines += 1
            self._cells += len(row.cells)
            if len(row.cells) > limits.MOST_IN_A_ROW:
                raise Refusal(limits.TOO_WIDE)
            if self._lines > limits.MOST_LINES:
                raise Refusal(limits.TOO_LONG)
            if self._cells > limits.MOST_CELLS:
                raise Refusal(limits.TOO_MANY_CELLS)
            if row.cells.count("") < len(row.cells):
                self._rows += 1
                if self._rows > limits.MOST_ROWS:
                    raise Refusal(limits.TOO_MANY_ROWS)
                yield row


def _delimited(content: bytes) -> Sheet:
    from clevercsv import Detector

    if (decoded := text_of(content)) is None:
        raise Refusal(NOT_A_TABLE)
    text = visible(io.StringIO(decoded, newline=None).read())
    if stated := re.match(r'"?sep=(.)"?[,;\t ]*\n', text, re.IGNORECASE):
        separator, text = stated[1], text[stated.end() - 1 :]
    else:
        dialect = Detector().detect(_sample(text), delimiters=SEPARATORS)
        separator = (dialect and dialect.delimiter) or ","
    # Counted beforehand, since the reader builds a whole row before its cells can be.
    if text.count(separator) > limits.MOST_CELLS:
        raise Refusal(limits.TOO_MANY_CELLS)
    return Sheet("", list(_Allowance().filled(_lines(text, separator))), separator)


def _sample(text: str) -> str:
    """The lines to detect the dialect from. Comments and blank lines follow none."""
    lines = CONTROL_CHARACTER.sub("", text[:DIALECT_SAMPLE]).split("\n")
    whole = lines if len(text) <= DIALECT_SAMPLE else lines[:-1]
    return "\n".join(line for line in whole if line.strip() and not line.startswith("#")) or ","


def _lines(text: str, separator: str) -> Iterator[Row]:
    # Read strictly, or an unclosed quote would swallow every line after it.
    reader = csv.reader(
        (line.rstrip(" \n") + "\n" for line in io.StringIO(text)),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except (csv.Error, ValueError):
        raise Refusal(
            f"Line {line:,} has a quote that is not closed properly, or a cell that is too long; "
            "mend it, or export the file again."
        ) from None


def _workbook(content: bytes) -> list[Sheet]:
    from openpyxl.reader.excel import ExcelReader

    # It warns of every style and extension that it passes over.
    warnings.filterwarnings("ignore", module="openpyxl")
    allowance = _Allowance()
    try:
        archive = Archive(content)
        if any(name.lower().endswith(".csv") for name in archive.namelist()):
            raise Refusal("This is a zip archive; unzip it, and import one of the CSV files in it.")
        reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        reader.archive = archive
        reader.read()
        with closing(reader.wb) as book:
            shown = [each for each in book.worksheets if each.sheet_state == "visible"]
            return [Sheet(each.title, list(allowance.filled(_sheet_rows(each)))) for each in shown]
    except (Refusal, MemoryError):
        raise
    except Exception:
        # A damaged workbook fails in the zip, the XML or a cell, each with errors of its own.
        raise Refusal(NOT_A_TABLE) from None


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    # Some exporters state a size that is too small.
    sheet.reset_dimensions()
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        yield Row(line, [_content(cell) for cell in cells])


def _content(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, date):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else _text(str(value))
    # A cell that shows 12.5% holds 0.125. A quoted or escaped % is only a label.
    percent = "%" in cell.number_format and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format)
    return float(Decimal(str(value)) * 100) if percent else float(value)


@lru_cache(maxsize=4_096)
def _text(value: str) -> str:
    """Cached, since every cell of a workbook may point to the same long text."""
    return visible(value).strip()[:LONGEST_CELL]
