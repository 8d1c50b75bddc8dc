"""Targets that start again every week, month or quarter."""

from datetime import date
from typing import NamedTuple

from bot.lib import clock, phrases
from bot.lib.numbers import tidy
from bot.metrics.readings.time_series import Series
from bot.metrics.status.assessment import assessment_of
from bot.metrics.status.sides import beyond
from bot.spec.metrics import Period, period_around
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Workflow


class Closing(NamedTuple):
    line: str
    is_met: bool


def last_total(series: Series, period: Period, today: date) -> float | None:
    """The sum of the period before today's, if anything was reported for it."""
    first, last = period_around(period_around(today, period)[0] - clock.DAY, period)
    amounts = [value for day, value in series if first <= day <= last]
    return tidy(sum(amounts)) if amounts else None


def closing(workflow: Workflow, since: date) -> Closing | None:
    """How the last period went, if it ended after the day `since` began."""
    assessment = assessment_of(workflow)
    name, total = assessment.metric or "", assessment.last_period
    if total is None or assessment.start is None or assessment.start <= since:
        return None
    metric = spec_of(workflow).metrics[name]
    reported, aim = phrases.amount(total, unit_of(name, metric)), phrases.amount(metric.target or 0)
    line = f"Last {metric.per} ended with {reported} reported, against a target of {aim}."
    return Closing(line, not beyond(metric, total))
