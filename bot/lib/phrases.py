"""Numbers, days and lengths of time as a colleague would say them."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

from bot.lib import clock

CURRENCY_SIGNS = "$€£¥₹"
KINDS = {"level": "a total so far", "count": "an amount each time", "rate": "a daily figure"}
_UNITS = ((86_400, "day"), (3_600, "hour"), (60, "minute"), (1, "second"))
# Only a plural that loses its s and nothing else. Any other unit is left as its owner wrote it.
_PLAIN_PLURAL = re.compile(r"[a-z ]{3,}(?<![sui])(?<!ie|he|xe|se|ew|bp)s")
_INVISIBLE = re.compile(r"[\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]")
# Python's, with what joins two of them; and the frames of JavaScript, Java and .NET.
_STACK_TRACE = re.compile(
    r"Traceback \(most recent call last\):\r?(\n[ \t].*)*"
    r"|^(During handling of the above|The above exception was).*|^[ \t]+at .*",
    re.MULTILINE,
)


def number(value: float, digits: int = 3) -> str:
    """Writes a number. Whole units are never rounded away; fractions keep `digits` significant digits."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    rounded = f"{value or 0.0:.{digits}g}"
    return rounded if abs(value) < 1e-9 else f"{Decimal(rounded):,f}"


def amount(value: float, unit: str = "", *, exact: bool = False) -> str:
    written = number(value, 15 if exact else 5)
    if unit and unit in CURRENCY_SIGNS:
        # Rounded to one decimal place, $1,234.56 would be shown as $1,234.60.
        money = f"{value:,.2f}" if written[-2:-1] == "." else written
        return f"{'-' * (value < 0)}{unit}{money.lstrip('-')}"
    if written == "1" and _PLAIN_PLURAL.fullmatch(unit):
        unit = unit[:-1]
    return written + (unit if unit in ("", "%") else f" {unit}")


def signed(value: float) -> str:
    return f"{'+' * (value > 0)}{number(value, 2)}"


def counted(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'s' * (how_many != 1)}"


def span(length: timedelta) -> str:
    """Writes a length of time, rounded down to the largest unit of which there are at least two."""
    seconds = max(0, round(length.total_seconds()))
    for size, unit in _UNITS:
        if seconds >= 2 * size or seconds == size:
            return counted(seconds // size, unit)
    return counted(seconds, "second")


def exact_span(length: timedelta) -> str:
    """Writes a length of time that someone chose, and so loses nothing: "60 hours", "2 days and 1 minute"."""
    seconds = round(length.total_seconds())
    size, unit = next((size, unit) for size, unit in _UNITS if seconds % size == 0)
    if seconds // size < 1_000:
        return counted(seconds // size, unit)
    parts = []
    for size, unit in _UNITS:
        whole, seconds = divmod(seconds, size)
        parts += [counted(whole, unit)] * bool(whole)
    return listed(parts)


def ago(moment: datetime) -> str:
    return f"{span(clock.now() - moment)} ago"


def day(when: date, today: date) -> str:
    near = when.year == today.year or abs((when - today).days) < 150
    return f"{when.day} {when:%B}" + ("" if near else f" {when.year}")


def on(when: date, today: date) -> str:
    """Says when something happened: "yesterday", "on Monday" or "on 3 March"."""
    if (days_ago := (today - when).days) in (0, 1):
        return "yesterday" if days_ago else "today"
    return f"on {when:%A}" if 0 < days_ago < 7 else f"on {day(when, today)}"


def full_day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def days(first: date, last: date, today: date) -> str:
    if first == last:
        return day(first, today)
    same_month = (first.year, first.month) == (last.year, last.month)
    return f"{first.day if same_month else day(first, today)} to {day(last, today)}"


def listed(items: Sequence[str], joiner: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def trimmed(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def visible(text: str) -> str:
    """The text without the zero-width and direction marks that come with exported or pasted text."""
    return text if text.isascii() else _INVISIBLE.sub("", text)


def one_line(text: str, length: int = 200) -> str:
    return trimmed(" ".join(text.split()), length)


def cause(error: str, length: int) -> str:
    """An error on one line, without its stack trace."""
    return one_line(_STACK_TRACE.sub("", error).strip() or error, length)


def in_parts(text: str, length: int) -> list[str]:
    """Splits a long text, at the end of a line where it can, or else of a word."""
    up_to_full = rf"\S.{{0,{length - 1}}}"
    return re.findall(rf"{up_to_full}(?=\n|\Z)|{up_to_full}(?=\s)|{up_to_full}", text, re.DOTALL)
