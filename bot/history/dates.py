"""A column of dates. Whether the day or the month comes first is settled once, for all of it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from bot.errors import Refusal
from bot.history.choices import Choice, Choices
from bot.history.sheets import Cell, Row, Sheet
from bot.spec.times import YEARS
from bot.validation import shown

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"
FORMS = {DAY_FIRST: "%d %m %Y", MONTH_FIRST: "%m %d %Y", YEAR_FIRST: "%Y %m %d"}
LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl")
EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
# Each covers about 1990 to 2100, and no two overlap.
SERIALS, SECONDS, MILLISECONDS = (33e3, 73e3), (63e7, 41e8), (63e10, 41e11)

_NAME, _GAP = r"[^\W\d_]{3,10}", r"(?:[-/.,]? de |[-/.,年月]? ?)"
_DATE = re.compile(
    rf"(?:{_NAME}\.?,? )??"
    r"(?:(?P<year>[0-9]{4})(?P<month>[0-9]{2})(?P<day>[0-9]{2})"
    rf"|(?P<first>[0-9]{{1,4}}(?![0-9])|{_NAME})(?:st|nd|rd|th|er)?{_GAP}"
    rf"(?P<second>[0-9]{{1,2}}(?![0-9])|{_NAME})(?:st|nd|rd|th)?{_GAP}(?P<third>[0-9]{{4}}|[0-9]{{1,2}})[.日]?)"
    r"(?:(?:T|,? (?:at )?)(?P<clock>[0-9]{1,2}:[0-9]{2}.{0,60}))?",
    re.IGNORECASE,
)

Numbering = Callable[[float], datetime]


class Spelt(NamedTuple):
    numbers: tuple[str, str, str]
    # None where the spelling itself does not say.
    order: str | None
    clock: str | None


def is_date(cell: Cell) -> bool:
    return isinstance(cell, date) or _spelt(cell) is not None


def numbering(cells: Sequence[Cell], day_zero: date | None) -> Numbering | None:
    """For a column whose name says that its plain numbers are dates."""
    numbers = [number for cell in cells if (number := _plain_number(cell)) is not None]
    if 2 * len(numbers) <= len(cells):
        return None
    if day_zero:
        return lambda days: datetime.combine(day_zero, time()) + timedelta(days=days)
    ways: dict[tuple[float, float], Numbering] = {
        SERIALS: lambda days: EXCEL_EPOCH + timedelta(seconds=round(days * 86_400)),
        SECONDS: lambda seconds: datetime.fromtimestamp(seconds, UTC),
        MILLISECONDS: lambda milliseconds: datetime.fromtimestamp(milliseconds / 1_000, UTC),
    }
    return next(
        (way for (low, high), way in ways.items() if low <= min(numbers) <= max(numbers) <= high), None
    )


def read_dates(
    sheet: Sheet, rows: Sequence[Row], place: int, counted: Numbering | None, choices: Choices
) -> list[datetime]:
    """As they are written: with a zone only where the cell has one."""
    cells = [row.at(place) for row in rows]
    spellings = {cell: _spelt(cell) for cell in dict.fromkeys(cells)}
    order = _order({cell: each for cell, each in spellings.items() if each and not each.order}, choices)
    moments = []
    for row, cell in zip(rows, cells, strict=True):
        spelt, moment = spellings.get(cell), None
        with suppress(ValueError, OverflowError, OSError):
            moment = _moment(cell, spelt, order, counted)
        if moment is None or moment.year not in YEARS:
            how = f" with the {order.replace('-', ' ')}" if spelt and not spelt.order else ""
            raise Refusal(
                f"{sheet.place(row)}: {shown(str(cell))} is not a date{how} from {YEARS[0]} to {YEARS[-1]}; "
                "write it as in 2027-03-31, or remove the row."
            )
        moments.append(moment)
    return moments


def _moment(cell: Cell, spelt: Spelt | None, order: str, counted: Numbering | None) -> datetime | None:
    if isinstance(cell, date):
        return cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    if counted and (number := _plain_number(cell)) is not None:
        return counted(number)
    day = spelt and _day(spelt.numbers, spelt.order or order)
    if not (spelt and day):
        return None
    return datetime.combine(day, _time_of_day(spelt.clock) if spelt.clock else time())


def _plain_number(cell: Cell) -> float | None:
    if isinstance(cell, str) and re.fullmatch(r"[0-9]+(?:[.,][0-9]+)?", cell):
        return float(cell.replace(",", "."))
    return cell if isinstance(cell, float) else None


def _spelt(cell: Cell) -> Spelt | None:
    if isinstance(cell, date):
        return None
    text = (
        f"{cell:.15g}"
        if isinstance(cell, float)
        else " ".join(unicodedata.normalize("NFKC", str(cell)).split())
    )
    if not (match := _DATE.fullmatch(text)):
        return None
    if match["year"]:
        numbers = match["year"], match["month"], match["day"]
        day = _day(numbers, YEAR_FIRST)
        return Spelt(numbers, YEAR_FIRST, match["clock"]) if day and day.year in YEARS else None
    first, second, third = (
        _months().get(part.casefold(), part) for part in match.group("first", "second", "third")
    )
    if not (first + second).isdigit() or len(first) == 3 or (len(third) == 1 and len(first) < 4):
        return None
    order = None
    if len(first) == 4:
        order = YEAR_FIRST
    elif not match["first"].isdigit():
        order = MONTH_FIRST
    elif not match["second"].isdigit():
        order = DAY_FIRST
    return Spelt((first, second, third), order, match["clock"])


@cache
def _months() -> dict[str, str]:
    from babel.dates import get_month_names

    return {"sept": "9", "mrz": "3", "mär": "3"} | {
        name.casefold().rstrip("."): str(number)
        for language in LANGUAGES
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in names.items()
    }


@lru_cache(maxsize=4_096)
def _day(numbers: tuple[str, str, str], order: str) -> date | None:
    year = numbers[0] if order == YEAR_FIRST else numbers[2]
    form = FORMS[order] if len(year) == 4 else FORMS[order].replace("%Y", "%y")
    try:
        return datetime.strptime(" ".join(numbers), form).replace(tzinfo=UTC).date()
    except ValueError:
        return None


@lru_cache(maxsize=4_096)
def _time_of_day(clock: str) -> time:
    from dateutil import parser

    # dateutil would read GMT+2 as two hours behind, and a name such as CST by this machine's zone.
    offset_only = re.sub(r"(?:GMT|UTC)(?=[-+])| \(.*\)$", "", clock.upper())
    return parser.parse(offset_only, tzinfos=lambda _name, offset: offset).timetz()


def _order(open_ones: dict[Cell, Spelt], choices: Choices) -> str:
    if not open_ones:
        return DAY_FIRST
    examples = {each.numbers: str(cell) for cell, each in reversed(open_ones.items())}
    firsts, _, thirds = map(set, zip(*examples, strict=True))
    # Years change more slowly than days, so 24-01-05 beside 24-01-06 may well start with its year.
    orders = [DAY_FIRST, MONTH_FIRST] + [YEAR_FIRST] * (len(thirds) > len(firsts))
    days = {order: [_day(numbers, order) for numbers in examples] for order in orders}
    possible = [order for order in orders if None not in days[order]]
    given = choices.given.get(Choice.DATE_ORDER)
    if given and (given not in possible or len(possible) == 1):
        return given
    if not possible:
        # The nearest fit, so that the refusal names the line that is out of step.
        return min(orders, key=lambda order: days[order].count(None))
    differing = [place for place in range(len(examples)) if len({days[each][place] for each in possible}) > 1]
    if not differing:
        return possible[0]
    text = list(examples.values())[differing[-1]]
    meant = {order: f"{days[order][differing[-1]]:%d %B %Y}".lstrip("0") for order in possible}
    asks = f"{shown(text)} could be {' or '.join(meant.values())}. Which comes first, the day or the month?"
    answers = {order: f"{order.replace('-', ' ').capitalize()}: {day}" for order, day in meant.items()}
    # Nobody puts the month first between points.
    dotted = re.search(r"\d\. ?\d\d?\. ?\d{4}", text) and DAY_FIRST in possible
    return choices.settle(Choice.DATE_ORDER, asks, answers, DAY_FIRST if dotted else None)
