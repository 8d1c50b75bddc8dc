"""A metric's figures and its usual range, for a sentence that has named the metric."""

from bot.lib import phrases
from bot.metrics.usual import Range
from bot.spec import MetricSpec


def figure(value: float, name: str, metric: MetricSpec) -> str:
    is_its_name = metric.unit.casefold() == name.replace("_", " ").casefold()
    return phrases.amount(value, "" if is_its_name else metric.unit)


def estimate(value: float, metric: MetricSpec, digits: int = 3) -> str:
    """Writes a figure with few digits, and with its unit only if that is a sign such as $ or %."""
    rounded = round(value) if abs(value) >= 10 ** (digits - 1) else float(f"{value:.{digits}g}")
    return phrases.amount(rounded, metric.unit if len(metric.unit) <= 1 else "")


def from_to(usual: Range, metric: MetricSpec) -> str:
    low, high = estimate(usual.low, metric), estimate(usual.high, metric)
    return low if low == high else f"{low} to {high}"
