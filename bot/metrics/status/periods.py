"""Targets that start again every week, month or quarter."""

from datetime import date

from sqlmodel import Session

from bot.lib import clock, phrases
from bot.metrics.readings import time_series
from bot.spec.metrics import period_around
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Workflow


def closing_line(tx: Session, workflow: Workflow, since: date) -> str | None:
    """How the last period went, if it ended after the day `since` began."""
    spec, today = spec_of(workflow), clock.today(workflow.timezone)
    name = spec.primary or ""
    metric = spec.metrics.get(name)
    if metric is None or metric.per is None:
        return None
    first, last = period_around(period_around(today, metric.per)[0] - clock.DAY, metric.per)
    if last < since:
        return None
    amounts = [
        value for day, value in time_series.daily(tx, workflow, name, metric.kind, first) if day <= last
    ]
    if not amounts:
        return None
    total, aim = phrases.amount(sum(amounts), unit_of(name, metric)), phrases.amount(metric.target or 0)
    return f"Last {metric.per} ended with {total} reported, against a target of {aim}."
