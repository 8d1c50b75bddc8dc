"""An anomaly in a sentence: what the number did, and what is usual."""

from datetime import date

from pydantic import BaseModel

from bot.lib import clock, phrases
from bot.metrics.anomalies import Shape
from bot.spec import Kind, MetricSpec
from bot.workflows.queries import spec_of
from storage.tables import Anomaly, Workflow


class Stretch(BaseModel, from_attributes=True):
    """What an alarm keeps of its `Anomaly`."""

    metric: str
    shape: str
    first_day: date
    last_day: date
    value: float
    low: float
    usual: float
    high: float


def describe(workflow: Workflow, it: Stretch | Anomaly, *, in_a_sentence: bool = False) -> str:
    metric, today = spec_of(workflow).metrics.get(it.metric, MetricSpec()), clock.today(workflow.timezone)
    words = it.metric.replace("_", " ")
    name = words if in_a_sentence else words[0].upper() + words[1:]
    unit = "" if metric.unit.casefold() == words.casefold() else metric.unit
    if it.shape == Shape.FROZEN:
        since, value = phrases.day(it.first_day, today), phrases.amount(it.value, unit, exact=True)
        return f"{name} used to change, but every reading since {since} has been exactly {value}."
    # An end of a range is an estimate, so it gets no more digits than tell it from the other.
    digits = next((each for each in (3, 4) if _rounded(it.low, each) != _rounded(it.high, each)), 5)
    sign = unit if len(unit) <= 1 else ""
    ends = [phrases.amount(_rounded(each, digits), sign) for each in (it.low, it.high)]
    between = " to ".join(dict.fromkeys(ends))
    usually = "I expected" if metric.kind is Kind.LEVEL else f"a {it.last_day:%A} is usually"
    value = phrases.amount(it.value if abs(it.value) >= 100 else _rounded(it.value, digits + 1), unit)
    moved, last = "fell" if it.value < it.usual else "rose", phrases.on(it.last_day, today)
    if it.first_day >= it.last_day:
        return f"{name} {moved} to {value} {last}; {usually} {between}."
    return (
        f"{name} {moved} {phrases.on(it.first_day, today)}, and came to {value} {last}; {usually} {between}."
    )


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
