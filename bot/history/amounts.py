"""A column of numbers. Its decimal mark is settled once, for all of it."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from bot.errors import Refusal
from bot.history.choices import Choice, Choices
from bot.history.sheets import Cell, Row, Sheet
from bot.numbers import CURRENCY, LARGEST, PLAIN_MARKS
from bot.validation import shown

POINT, COMMA = "point", "comma"
LOCALES = {POINT: ("en_US", "en_IN"), COMMA: ("de_DE",)}
POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9}

_ONES = str.maketrans("23456789", "1" * 8)
_NO_VALUE = re.compile(r"(?i)|[-–—?]+|n/?a|null|none|nan|#[\w/]+[!?]?")
_AMOUNT = re.compile(
    rf"'?(?P<bracket>\()?(?P<sign>[-+])? ?(?P<currency>[A-Z]{{0,2}}{CURRENCY}|[A-Z]{{3}} )? ?(?P<late>-)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '](?=[0-9]{3}(?![0-9]))){0,40})(?:[eE](?P<exponent>[-+]?[0-9]{1,3}))?"
    rf"(?: ?(?P<scale>{'|'.join(POWERS)})\b)?(?P<unit> ?(?:%|{CURRENCY})| [^\W\d]{{1,16}}|ms|s)?"
    r"(?P<trailing>-)?(?(bracket)\))"
)


class Written(NamedTuple):
    digits: str
    power: int
    negative: bool
    unit: str


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and _NO_VALUE.fullmatch(cell) is not None


def is_amount(cell: Cell) -> bool:
    return isinstance(cell, float) or (isinstance(cell, str) and _matched(cell) is not None)


def read_amounts(
    sheet: Sheet, rows: Sequence[Row], place: int, neighbours: Sequence[Cell], choices: Choices
) -> list[float]:
    """`neighbours` are numbers from the table's other columns, which may show the decimal mark."""
    texts: dict[str, Row] = {}
    for row in rows:
        if not isinstance(cell := row.at(place), float):
            texts.setdefault(str(cell), row)
    written = {text: _written(sheet, text, row) for text, row in texts.items()}
    _require_one_unit(sheet, written, texts)
    readings = {mark: _until_unreadable(written, mark) for mark in LOCALES}
    if choices.given.get(Choice.DECIMAL) in readings:
        mark = choices.given[Choice.DECIMAL]
    else:
        mark = max(readings, key=lambda each: len(readings[each]))
    if len(readings[mark]) < len(written):
        text = list(written)[len(readings[mark])]
        raise Refusal(
            f"{sheet.place(texts[text])}: {shown(text)} is not a number with a decimal {mark}; "
            "write the whole column one way."
        )
    if len(readings[POINT]) == len(readings[COMMA]) and readings[POINT] != readings[COMMA]:
        mark = _settle_mark(sheet, readings, neighbours, choices)
    values = [cell if isinstance(cell := row.at(place), float) else readings[mark][str(cell)] for row in rows]
    for row, value in zip(rows, values, strict=True):
        if not abs(value) <= LARGEST:
            raise Refusal(f"{sheet.place(row)}: {shown(row.at(place))} is too large; keep within 1e15.")
    return values


def _matched(text: str) -> re.Match[str] | None:
    if not text.isascii():
        # NFKC evens out widths and spaces, but would also turn 10² into 102.
        if any(char.isdigit() and not char.isdecimal() for char in text):
            return None
        text = unicodedata.normalize("NFKC", text).translate(PLAIN_MARKS)
    return _AMOUNT.fullmatch(text)


def _taken_apart(text: str) -> Written | None:
    if not (match := _matched(text)):
        return None
    bracket, sign, currency, late, digits, exponent, scale, unit, trailing = match.groups("")
    power, negative = (
        int(exponent or 0) + POWERS.get(scale, 0),
        bool(sign == "-" or bracket or late or trailing),
    )
    return Written(
        digits.replace(" ", "").replace("'", ""), power, negative, (currency or unit).strip().casefold()
    )


def _written(sheet: Sheet, text: str, row: Row) -> Written:
    if written := _taken_apart(text):
        return written
    raise Refusal(f"{sheet.place(row)}: {shown(text)} is not a number; correct it, or leave the cell empty.")


def _require_one_unit(sheet: Sheet, written: dict[str, Written], rows: dict[str, Row]) -> None:
    """Dollars beside euros, or 12% beside 0.12, are not one series. A zero is the same in any unit."""
    by_unit = {
        each.unit.removesuffix("s") or each.unit: text for text, each in written.items() if _counts(each)
    }
    if len(by_unit) > 1:
        one, other = sorted(by_unit.values(), key=lambda text: rows[text].line)[:2]
        raise Refusal(
            f"{sheet.place(rows[other])}: {shown(other)} is not in the same unit as {shown(one)}; "
            "write the whole column in one unit."
        )


def _counts(written: Written) -> bool:
    return bool(written.digits.strip("0.,"))


def _until_unreadable(written: dict[str, Written], mark: str) -> dict[str, float]:
    values = {}
    for text, (digits, power, negative, _) in written.items():
        if not _fits(digits, mark):
            break
        plain = digits.replace(",", "") if mark == POINT else digits.replace(".", "").replace(",", ".")
        size = float(f"{plain}e{power}")
        values[text] = -size if negative and size else size
    return values


def _fits(digits: str, mark: str) -> bool:
    # Babel is slow, and only where the marks stand and a leading zero bear on what it says.
    shape = digits.translate(_ONES)
    return _is_well_formed(shape[0] + shape[1:].replace("0", "1"), mark)


@lru_cache(maxsize=1_024)
def _is_well_formed(digits: str, mark: str) -> bool:
    from babel.numbers import NumberFormatError, parse_decimal

    for locale in LOCALES[mark]:
        with suppress(NumberFormatError):
            parse_decimal(digits, locale, strict=True)
            return True
    return False


def _settle_mark(
    sheet: Sheet, readings: dict[str, dict[str, float]], neighbours: Sequence[Cell], choices: Choices
) -> str:
    others = [each for cell in neighbours if isinstance(cell, str) and (each := _taken_apart(cell))]
    fitting = [mark for mark in LOCALES if all(_fits(each.digits, mark) for each in others)]
    # Where the comma is the decimal mark, spreadsheets put semicolons between cells.
    evident = fitting[0] if len(fitting) == 1 else POINT if sheet.separator == "," else None
    text = next(text for text, value in readings[POINT].items() if value != readings[COMMA][text])
    meant = {mark: f"{values[text]:.15g}" for mark, values in readings.items()}
    asks = f"{shown(text)} could be {meant[POINT]} or {meant[COMMA]}. Is the decimal mark a point or a comma?"
    answers = {mark: f"Decimal {mark}: {text} is {value}" for mark, value in meant.items()}
    return choices.settle(Choice.DECIMAL, asks, answers, evident)
