"""A stretch of the calendar as people type it: "Q1", "March 2027", "2026" or "last quarter"."""

import calendar
import re
from dataclasses import dataclass
from datetime import date

from bot.lib.typed_days import MONTHS
from bot.lib.validation import shown
from pulse.errors import Refusal

MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_YEAR = "(?P<year>(?:19|20)[0-9]{2})"
_PART = f"(?:q(?P<quarter>[1-4])|(?P<month>{'|'.join(MONTHS)}))"
_FORMS = (
    re.compile(f"{_PART}(?:[ -]{_YEAR})?"),
    re.compile(f"{_YEAR}(?:[ -]?{_PART})?"),
    re.compile(f"{_YEAR}-(?P<number>0?[1-9]|1[0-2])"),
)


@dataclass(frozen=True)
class TypedPeriod:
    months: int
    # Its first month, from 1. Without one, it lies `back` periods before the present one.
    month: int | None = None
    year: int | None = None
    back: int = 0

    def seen_from(self, today: date) -> tuple[date, date]:
        """Its first and last day. With no year, it is the latest such that has begun."""
        if self.month:
            start = (self.year or today.year - (self.month > today.month)) * 12 + self.month - 1
        else:
            start = ((today.year * 12 + today.month - 1) // self.months - self.back) * self.months
        year, first = divmod(start, 12)
        last = first + self.months
        return date(year, first + 1, 1), date(year, last, calendar.monthrange(year, last)[1])


def parse_period(typed: str) -> TypedPeriod:
    text = re.sub("^(for|in|of) ", "", typed.lower())
    if near := re.fullmatch("(this|last) (month|quarter|year)", text):
        return TypedPeriod(MONTHS_IN[near[2]], back=near[1] == "last")
    if not (found := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        raise Refusal(f"{shown(typed)} is not a period; write one such as Q1, March, 2026 or last quarter.")
    parts = found.groupdict()
    year = int(parts["year"]) if parts["year"] else None
    if quarter := parts.get("quarter"):
        return TypedPeriod(3, 3 * int(quarter) - 2, year)
    month = MONTHS.get(parts.get("month") or "") or int(parts.get("number") or 0)
    return TypedPeriod(1, month, year) if month else TypedPeriod(12, 1, year)
