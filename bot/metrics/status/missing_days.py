"""The days of a count's sum for which nothing was reported. They are unknown, not zero."""

from datetime import date, timedelta
from itertools import pairwise

from bot.lib.clock import DAY
from bot.metrics.readings.time_series import Series

# A first and a last day.
Span = tuple[date, date]


def missing_days(series: Series, within: Span, watched_from: date, fresh_for: timedelta) -> list[Span]:
    """The unreported days: those before Pulse was watching, and each silence past the freshness."""
    start, end = within
    days = [day for day, _ in series]
    silences = [
        (day + DAY, later - DAY) for day, later in pairwise([start - DAY, *days]) if later - day > fresh_for
    ]
    if start < min(days[0], watched_from):
        silences = sorted({(start, days[0] - DAY), *silences})
    spans = [(max(first, start), min(last, end)) for first, last in silences]
    return [(first, last) for first, last in spans if first <= last]


def length_of(spans: list[Span]) -> int:
    return sum((last - first).days + 1 for first, last in spans)
