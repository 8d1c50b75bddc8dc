"""For how long a reading speaks for the present."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.spec import ScheduleSpec, WorkflowSpec
from bot.spec.schedules import longest_gap
from bot.spec.source_steps import route_of, source_schedules
from bot.workflows.queries import spec_of
from storage.tables import Workflow

USUAL = timedelta(days=3)


def fresh_for(workflow: Workflow, metric: str) -> timedelta:
    return freshness(spec_of(workflow), metric, ZoneInfo(workflow.timezone))


def freshness(spec: WorkflowSpec, metric: str, zone: ZoneInfo) -> timedelta:
    if stated := spec.metrics[metric].fresh_for:
        return stated
    if not (schedules := schedules_measuring(spec, metric)):
        return USUAL
    gap = longest_gap(schedules, zone)
    return max(USUAL, gap + max(each.grace for each in schedules))


def schedules_measuring(spec: WorkflowSpec, metric: str) -> list[ScheduleSpec]:
    """The schedules whose steps measure it, or else all. Others say nothing of how often it arrives."""
    steps = {name for name, step in spec.steps.items() if metric in step.measures}
    measuring = [each for each in spec.schedules if steps & set(spec.routes.get(each.route, [each.route]))]
    measuring += [each for each in source_schedules(spec) if each.route == route_of(metric)]
    return measuring or spec.schedules
