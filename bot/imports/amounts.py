"""Reads a column of numbers. Its decimal mark is settled once, for all of it."""

import re
from collections.abc import Sequence

from bot.imports.choices import Choice, Choices
from bot.imports.sheets import Cell, Row, Sheet
from bot.lib.numbers import LARGEST, Mark, Written, take_apart
from bot.lib.validation import shown
from pulse.errors import Refusal

_NO_VALUE = re.compile(r"(?i)|[-–—?]+|n/?a|null|none|nan|#[\w/]+[!?]?")
# Not #N/A or #DIV/0!, which a sound formula gives while it waits for its day's inputs.
_FORMULA_ERROR = re.compile(r"#\w+[!?]")


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and _NO_VALUE.fullmatch(cell) is not None


def is_formula_error(cell: Cell) -> bool:
    return isinstance(cell, str) and _FORMULA_ERROR.fullmatch(cell) is not None


def is_amount(cell: Cell) -> bool:
    return isinstance(cell, float) or (isinstance(cell, str) and take_apart(cell) is not None)


def read_amounts(
    sheet: Sheet, rows: Sequence[Row], place: int, neighbours: Sequence[Cell], choices: Choices
) -> list[float]:
    """Reads a column's cells. `neighbours`, the table's other numbers, may show the decimal mark."""
    texts: dict[str, Row] = {}
    for row in rows:
        if not isinstance(cell := row.at(place), float):
            texts.setdefault(str(cell), row)
    written = {text: _written(sheet, text, row) for text, row in texts.items()}
    readings = {mark: _until_unreadable(sheet, written, texts, mark) for mark in Mark}
    _require_one_unit(sheet, written, texts)
    if choices.given.get(Choice.DECIMAL) in readings:
        mark = Mark(choices.given[Choice.DECIMAL])
    else:
        mark = max(readings, key=lambda each: len(readings[each]))
    if len(readings[mark]) < len(written):
        text = list(written)[len(readings[mark])]
        raise Refusal(
            f"{sheet.place(texts[text])}: {shown(text)} is not a number with a decimal {mark}; "
            "write the whole column one way."
        )
    point, comma = readings.values()
    if len(point) == len(comma) and point != comma:
        mark = _settle_mark(sheet, readings, neighbours, choices)
    values = [cell if isinstance(cell := row.at(place), float) else readings[mark][str(cell)] for row in rows]
    for row, value in zip(rows, values, strict=True):
        if not abs(value) <= LARGEST:
            raise Refusal(f"{sheet.place(row)}: {shown(row.at(place))} is too large; keep within 1e15.")
    return values


def dropped_unit(rows: Sequence[Row], place: int, values: Sequence[float]) -> list[str]:
    """A note for the preview, since a word that is taken for a unit may be a scale that we do not know."""
    for row, value in zip(rows, values, strict=True):
        # The whole column is in one unit, so the first cell that is not zero speaks for it.
        if value and isinstance(cell := row.at(place), str) and (written := take_apart(cell)):
            note = f"Read {shown(cell)} as {value:,.15g}, taking {shown(written.word)} for a unit."
            return [note] if written.word else []
    return []


def _written(sheet: Sheet, text: str, row: Row) -> Written:
    if written := take_apart(text):
        return written
    raise Refusal(f"{sheet.place(row)}: {shown(text)} is not a number; correct it, or leave the cell empty.")


def _require_one_unit(sheet: Sheet, written: dict[str, Written], rows: dict[str, Row]) -> None:
    """Dollars beside euros, or 12% beside 0.12, are not one series. A zero is the same in any unit."""
    by_unit = {_unit(each): text for text, each in written.items() if each.digits.strip("0.,")}
    if len(by_unit) > 1:
        one, other = sorted(by_unit.values(), key=lambda text: rows[text].line)[:2]
        raise Refusal(
            f"{sheet.place(rows[other])}: {shown(other)} is not in the same unit as {shown(one)}; "
            "write the whole column in one unit."
        )


def _unit(written: Written) -> str:
    unit = (written.symbol + written.word).casefold()
    return unit.removesuffix("s") or unit


def _until_unreadable(
    sheet: Sheet, written: dict[str, Written], rows: dict[str, Row], mark: Mark
) -> dict[str, float]:
    values = {}
    for text, each in written.items():
        try:
            value = each.value(mark)
        except Refusal as refusal:
            raise Refusal(f"{sheet.place(rows[text])}: {refusal}") from None
        if value is None:
            break
        values[text] = value
    return values


def _settle_mark(
    sheet: Sheet, readings: dict[Mark, dict[str, float]], neighbours: Sequence[Cell], choices: Choices
) -> Mark:
    others = [each for cell in neighbours if isinstance(cell, str) and (each := take_apart(cell))]
    fitting = [mark for mark in Mark if all(each.fits(mark) for each in others)]
    # Where the comma is the decimal mark, spreadsheets put semicolons between cells.
    evident = fitting[0] if len(fitting) == 1 else Mark.POINT if sheet.separator == "," else None
    point, comma = readings.values()
    text = next(text for text, value in point.items() if value != comma[text])
    doubt = f"{shown(text)} could be {point[text]:.15g} or {comma[text]:.15g}"
    asks = f"{doubt}. Is the decimal mark a point or a comma?"
    answers = {
        mark.value: f"Decimal {mark}: {text} is {values[text]:.15g}" for mark, values in readings.items()
    }
    return Mark(choices.settle(Choice.DECIMAL, asks, answers, evident))
