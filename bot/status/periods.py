"""The days over which a target runs."""

from calendar import monthrange
from datetime import date, timedelta

from bot.spec import Period


def period_around(day: date, period: Period) -> tuple[date, date]:
    """Its first and last day. A week starts on Monday."""
    if period is Period.WEEK:
        monday = day - timedelta(days=day.weekday())
        return monday, monday + timedelta(days=6)
    months = 3 if period is Period.QUARTER else 1
    first = (day.month - 1) // months * months + 1
    last = first + months - 1
    return date(day.year, first, 1), date(day.year, last, monthrange(day.year, last)[1])
