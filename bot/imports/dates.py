"""Reads a column of dates. Whether the day or the month comes first is settled once, for all of it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cache, lru_cache
from typing import NamedTuple

from bot.imports.choices import Choice, Choices
from bot.imports.sheets import Cell, Row, Sheet
from bot.lib.validation import shown
from bot.spec.times import YEARS
from pulse.errors import Refusal

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"
# Where each order has the year, the month and the day.
PLACES = {DAY_FIRST: (2, 1, 0), MONTH_FIRST: (2, 0, 1), YEAR_FIRST: (0, 1, 2)}
LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl")
EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
# Each covers about 1990 to 2100, and no two overlap.
SERIALS, SECONDS, MILLISECONDS = (33e3, 73e3), (63e7, 41e8), (63e10, 41e11)

_NAME, _GAP = r"[^\W\d_]{3,10}", r"(?:[-/.,]? de |[-/.,年月]? ?)"
_DATE = re.compile(
    rf"(?:{_NAME}\.?,? )??"
    r"(?:(?P<year>[0-9]{4})(?P<month>[0-9]{2})(?P<day>[0-9]{2})"
    rf"|(?P<first>[0-9]{{1,4}}(?![0-9])|{_NAME})(?:st|nd|rd|th|er)?{_GAP}"
    rf"(?P<second>[0-9]{{1,2}}(?![0-9])|{_NAME})(?:st|nd|rd|th)?{_GAP}(?P<third>[0-9]{{4}}|[0-9]{{1,2}})[.日]?)",
    re.IGNORECASE,
)
_BEFORE_CLOCK = re.compile(r"(?:T|,? (?:at )?)(?=[0-9]{1,2}:[0-9]{2})", re.IGNORECASE)
_CLOCK = re.compile(r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{1,2})(?:[.,]([0-9]+))?)?(?![.,:]?[0-9])(.{0,60})")

Numbering = Callable[[float], datetime]


class Spelt(NamedTuple):
    numbers: tuple[str, str, str]
    # None where the spelling itself does not say.
    order: str | None


def is_date(cell: Cell) -> bool:
    return isinstance(cell, date) or _spelt(_day_and_clock(cell)[0]) is not None


def numbering(cells: Sequence[Cell], day_zero: date | None) -> Numbering | None:
    """How a column's plain numbers stand for dates, where its name says that they do."""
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
    least, most = min(numbers), max(numbers)
    return next((way for (low, high), way in ways.items() if low <= least <= most <= high), None)


def read_dates(
    sheet: Sheet, rows: Sequence[Row], place: int, counted: Numbering | None, choices: Choices
) -> list[datetime]:
    """Reads a column's cells as times, with a zone only where the cell has one."""
    cells = [row.at(place) for row in rows]
    parts = [_day_and_clock(cell) for cell in cells]
    # A long file has many rows for each day, whose spelling is then read once.
    spellings = {text: _spelt(text) for text in dict.fromkeys(text for text, _ in parts)}
    order = _order({text: each for text, each in spellings.items() if each and not each.order}, choices)
    days = {text: _day(each.numbers, each.order or order) for text, each in spellings.items() if each}
    moments = []
    for row, cell, (text, clock) in zip(rows, cells, parts, strict=True):
        try:
            moment = _moment(cell, days.get(text), clock, counted)
        except (ValueError, OverflowError, OSError):
            moment = None
        if moment is None or moment.year not in YEARS:
            spelt = spellings[text]
            how = f" with the {order.replace('-', ' ')}" if spelt and not spelt.order else ""
            raise Refusal(
                f"{sheet.place(row)}: {shown(str(cell))} is not a date{how} from {YEARS[0]} to {YEARS[-1]}; "
                "write it as in 2027-03-31, or remove the row."
            )
        moments.append(moment)
    return moments


def _moment(cell: Cell, day: date | None, clock: str, counted: Numbering | None) -> datetime | None:
    if isinstance(cell, date):
        return cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    if counted and (number := _plain_number(cell)) is not None:
        return counted(number)
    return datetime.combine(day, _time_of_day(clock) if clock else time()) if day else None


def _plain_number(cell: Cell) -> float | None:
    if isinstance(cell, str) and re.fullmatch(r"[0-9]+(?:[.,][0-9]+)?", cell):
        return float(cell.replace(",", "."))
    return cell if isinstance(cell, float) else None


def _day_and_clock(cell: Cell) -> tuple[str, str]:
    """Splits a cell into the text of its date and of its time. Either may be empty."""
    if not isinstance(cell, str):
        return f"{cell:.15g}" if isinstance(cell, float) else "", ""
    text = " ".join(unicodedata.normalize("NFKC", cell).split())
    found = _BEFORE_CLOCK.search(text)
    return (text[: found.start()], text[found.end() :]) if found else (text, "")


def _spelt(text: str) -> Spelt | None:
    if not (match := _DATE.fullmatch(text)):
        return None
    if match["year"]:
        numbers = match["year"], match["month"], match["day"]
        day = _day(numbers, YEAR_FIRST)
        return Spelt(numbers, YEAR_FIRST) if day and day.year in YEARS else None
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
    return Spelt((first, second, third), order)


@cache
def _months() -> dict[str, str]:
    from babel.dates import get_month_names

    return {"sept": "9", "mrz": "3", "mär": "3"} | {
        name.casefold().rstrip("."): str(number)
        for language in LANGUAGES
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language).items()
    }


def _day(numbers: tuple[str, str, str], order: str) -> date | None:
    year, month, day = (numbers[place] for place in PLACES[order])
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    # A short year is from 1969 to 2068, as in POSIX.
    century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None


@lru_cache(maxsize=4_096)
def _time_of_day(clock: str) -> time:
    if not (match := _CLOCK.fullmatch(clock)):
        raise ValueError(clock)
    hour, minute, second, fraction, suffix = match.groups("0")
    whole = _whole_hour(hour, suffix)
    return time(whole.hour, int(minute), int(second), int(fraction[:6].ljust(6, "0")), whole.tzinfo)


@lru_cache(maxsize=256)
def _whole_hour(hour: str, suffix: str) -> time:
    """Reads an hour with its suffix, such as PM or a zone. dateutil is slow, so it is given no more."""
    from dateutil import parser

    # It would read GMT+2 as two hours behind, and a name such as CST by this machine's zone.
    offset_only = re.sub(r"(?:GMT|UTC)(?=[-+])| \(.*\)$", "", suffix.upper())
    moment = parser.parse(f"{hour}:00{offset_only}", tzinfos=lambda _name, offset: offset)
    # This also refuses an offset of a day or more, which dateutil lets pass.
    offset = moment.utcoffset()
    return time(moment.hour, tzinfo=None if offset is None else timezone(offset))


def _order(open_ones: dict[str, Spelt], choices: Choices) -> str:
    if not open_ones:
        return DAY_FIRST
    examples = {each.numbers: text for text, each in reversed(open_ones.items())}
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
