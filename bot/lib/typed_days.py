"""A day as people type it: "yesterday", "last Monday", "3 March" or "2027-03-03"."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from bot.lib.clock import DAY
from bot.lib.validation import shown
from pulse.errors import Refusal

# In words, as in "on Monday 3rd of March 2027".
LONGEST = 6
_NEAR = {"yesterday": -1, "today": 0, "tomorrow": 1}
WEEKDAYS = {name.lower()[:size]: at for at, name in enumerate(calendar.day_name) for size in (3, 9)}
WEEKDAYS |= {"tues": 1, "thur": 3, "thurs": 3}
MONTHS = {name.lower()[:size]: at for at, name in enumerate(calendar.month_name) if at for size in (3, 9)}
MONTHS |= {"sept": 9}
_WEEKDAY, _MONTH = "|".join(WEEKDAYS), rf"(?P<month>{'|'.join(MONTHS)})"
_DAY, _YEAR = "(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?", "(?P<year>20[0-9]{2})"
_DATES = (
    re.compile("(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})"),
    re.compile(f"(?:(?:{_WEEKDAY}) )?{_DAY}(?: of)?[ -]{_MONTH}(?:[ -]{_YEAR})?"),
    re.compile(f"(?:(?:{_WEEKDAY}) )?{_MONTH} {_DAY}(?: {_YEAR})?"),
)
_YEAR_LAST = re.compile("[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}|[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}")
_YEARS = range(1970, 2200)
_A_LEAP_YEAR = 2000
# Where the seven days that end today begin.
THIS_WEEK = -6


@dataclass(frozen=True)
class TypedDay:
    """What was typed, which is a date only once it is known what day it is for its goal."""

    # From today. With a weekday: where the week in which it lies begins.
    offset: int = 0
    weekday: int | None = None
    day: int = 0
    month: int = 0
    year: int | None = None

    def seen_from(self, today: date, *, past: bool = False) -> date:
        """A date with no year is the nearest such, or the latest if it must be `past`."""
        if not self.month:
            start = today + self.offset * DAY
            return start if self.weekday is None else start + (self.weekday - start.weekday()) % 7 * DAY
        days = []
        for year in [self.year] if self.year else range(today.year - 8, today.year + 2):
            with suppress(ValueError):
                days.append(date(year, self.month, self.day))
        return min(days, key=lambda day: (past and day > today, abs(day - today)))

    def to_come(self, today: date) -> date:
        """A bare weekday is the next such, or today."""
        day = self.seen_from(today)
        return day + 7 * DAY if day < today and self.weekday is not None and self.offset == THIS_WEEK else day


def leading_day(words: Sequence[str]) -> tuple[TypedDay | None, int]:
    """The day that these words begin with, if any, and how many of them it takes."""
    for size in range(min(LONGEST, len(words)), 0, -1):
        if day := _read(" ".join(words[:size])):
            return day, size
    return None, 0


def _read(typed: str) -> TypedDay | None:
    text = typed.lower().removeprefix("on ")
    if text in _NEAR:
        return TypedDay(_NEAR[text])
    if ago := re.fullmatch("([0-9]{1,3}) days? ago", text):
        return TypedDay(-int(ago[1]))
    if named := re.fullmatch(f"(?:(last|next) )?({_WEEKDAY})", text):
        return TypedDay({"last": -7, "next": 1}.get(named[1], THIS_WEEK), WEEKDAYS[named[2]])
    mend = "write a day such as 3 March or 2027-03-03"
    if _YEAR_LAST.fullmatch(text):
        raise Refusal(f"{shown(typed)} does not show which is the month; {mend}.")
    if not (parts := next(filter(None, (form.fullmatch(text) for form in _DATES)), None)):
        return None
    year = int(parts["year"]) if parts["year"] else None
    month, day = MONTHS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
    with suppress(ValueError):
        if date(_A_LEAP_YEAR if year is None else year, month, day).year in _YEARS:
            return TypedDay(day=day, month=month, year=year)
    raise Refusal(f"{shown(typed)} is not on the calendar; {mend}.")
