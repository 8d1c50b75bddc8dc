"""For how long a reading speaks for the present."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.cron import longest_gap
from bot.goals.lookup import spec_of
from bot.spec import ScheduleSpec
from storage.tables import Workflow

USUAL = timedelta(days=3)


def fresh_for(workflow: Workflow, metric: str) -> timedelta:
    if stated := spec_of(workflow).metrics[metric].fresh_for:
        return stated
    if not (schedules := schedules_measuring(workflow, metric)):
        return USUAL
    gap = longest_gap(tuple(each.cron for each in schedules), ZoneInfo(workflow.timezone))
    return max(USUAL, gap + max(each.grace for each in schedules))


def schedules_measuring(workflow: Workflow, metric: str) -> list[ScheduleSpec]:
    """An hourly job that measures nothing says nothing of how often the number arrives."""
    spec = spec_of(workflow)
    steps = {name for name, step in spec.steps.items() if metric in step.measures}
    return [each for each in spec.schedules if steps & set(spec.routes.get(each.route, ()))] or spec.schedules
