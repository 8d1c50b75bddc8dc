"""A goal's chart, from its stored readings."""

from sqlmodel import Session

from bot.lib import clock
from bot.metrics.chart import Chart, Frame, chart, reaches_back_to
from bot.metrics.readings import time_series
from bot.metrics.status.assessment import Assessment
from bot.metrics.status.freshness import fresh_for
from bot.workflows.queries import spec_of
from storage.tables import Workflow


def chart_of(tx: Session, workflow: Workflow, assessment: Assessment, most_points: int) -> Chart | None:
    """The chart of the assessed metric. None if there is no such metric, or it was never measured."""
    if assessment.metric is None or assessment.measured_on is None:
        return None
    name, metric = assessment.metric, spec_of(workflow).metrics[assessment.metric]
    frame = Frame(clock.today(workflow.timezone), assessment.start, assessment.by, fresh_for(workflow, name))
    since = reaches_back_to(metric, frame, assessment.measured_on)
    return chart(name, metric, time_series.daily(tx, workflow, name, metric.kind, since), frame, most_points)
