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
    value, last, first = (
        phrases.amount(it.value, unit),
        *(phrases.on(day, today) for day in (it.last_day, it.first_day)),
    )
    if it.shape == Shape.FROZEN:
        since = phrases.day(it.first_day, today)
        return f"{name} used to change, but every reading since {since} has been exactly {value}."
    # An end of a range is an estimate, so it gets no more digits than tell it from the other.
    digits = next(
        (each for each in (3, 4) if phrases.number(it.low, each) != phrases.number(it.high, each)), 5
    )
    low, high = (
        phrases.amount(float(f"{each:.{digits}g}"), unit if len(unit) <= 1 else "")
        for each in (it.low, it.high)
    )
    between = low if low == high else f"{low} to {high}"
    usually = (
        f"I expected {between}" if metric.kind is Kind.LEVEL else f"a {it.last_day:%A} is usually {between}"
    )
    moved = "fell" if it.value < it.usual else "rose"
    if it.first_day >= it.last_day:
        return f"{name} {moved} to {value} {last}; {usually}."
    return f"{name} {moved} {first}, and came to {value} {last}; {usually}."
