"""Targets that start again every week, month or quarter."""

from calendar import monthrange
from datetime import date, timedelta

from sqlmodel import Session

from bot import clock, phrases
from bot.goals.lookup import spec_of, unit_of
from bot.readings import history
from bot.spec import Period
from storage.tables import Workflow


def period_around(day: date, period: Period) -> tuple[date, date]:
    """Its first and last day. A week starts on Monday."""
    if period is Period.WEEK:
        monday = day - timedelta(days=day.weekday())
        return monday, monday + timedelta(days=6)
    months = 3 if period is Period.QUARTER else 1
    first = (day.month - 1) // months * months + 1
    last = first + months - 1
    return date(day.year, first, 1), date(day.year, last, monthrange(day.year, last)[1])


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
    amounts = [value for day, value in history.daily(tx, workflow, name, metric.kind, first) if day <= last]
    if not amounts:
        return None
    total, aim = phrases.amount(sum(amounts), unit_of(name, metric)), phrases.amount(metric.target or 0)
    return f"Last {metric.per} ended with {total} reported, against a target of {aim}."
