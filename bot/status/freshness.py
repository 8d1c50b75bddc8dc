"""For how long a reading speaks for the present."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.cron import longest_gap
from bot.goals.lookup import spec_of
from storage.tables import Workflow

USUAL = timedelta(days=3)


def fresh_for(workflow: Workflow, metric: str) -> timedelta:
    spec = spec_of(workflow)
    if stated := spec.metrics[metric].fresh_for:
        return stated
    measuring = {name for name, step in spec.steps.items() if metric in step.measures}
    # An hourly job that measures nothing says nothing of how often the number arrives.
    schedules = [each for each in spec.schedules if measuring & set(spec.routes.get(each.route, ()))]
    schedules = schedules or spec.schedules
    if not schedules:
        return USUAL
    gap = longest_gap(tuple(each.cron for each in schedules), ZoneInfo(workflow.timezone))
    return max(USUAL, gap + max(each.grace for each in schedules))
