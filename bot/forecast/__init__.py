"""Where a metric is going, from its own readings. docs/reference/metrics.md explains the method."""

from bot.forecast.figures import HISTORY, Readings, figure, still_for
from bot.forecast.outlooks import Outlook, chance, outlook
from bot.forecast.trends import CLEAR, Trend, settled, trend, trend_over

__all__ = [
    "CLEAR",
    "HISTORY",
    "Outlook",
    "Readings",
    "Trend",
    "chance",
    "figure",
    "outlook",
    "settled",
    "still_for",
    "trend",
    "trend_over",
]
