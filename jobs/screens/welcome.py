"""What a welcome says of the goal's history: where to get one, or what its source has brought."""

from blocks import charts, status, usual_chart
from blocks.kit import context, section
from blocks.text import Json
from bot.metrics.status.assessment import Gap, assessment_of
from bot.metrics.usual_chart import usual_chart as chart_of
from bot.workflows.queries import spec_of
from jobs.screens.screen import Screen
from storage.tables import Workflow

DAYS_SHOWN = 365


def history(screen: Screen, workflow: Workflow) -> list[Json]:
    spec, assessment = spec_of(workflow), assessment_of(workflow)
    if not spec.primary:
        return []
    if not spec.metrics[spec.primary].source:
        return status.history_hint(workflow)
    if assessment.measured_on is None:
        screen.follow("goal", workflow.id)
    if assessment.gap is Gap.NEVER:
        return [context("Its first figures will show here.")]
    chart = chart_of(screen.tx, workflow, spec.primary, DAYS_SHOWN, charts.MOST_POINTS)
    drawn = usual_chart.message(workflow, spec.primary, chart).blocks if len(chart.points) > 1 else []
    return [section(status.headline(workflow)), *(drawn or status.history_hint(workflow))]
