"""A goal's chart, from its stored readings."""

from sqlmodel import Session

from bot.lib import clock
from bot.metrics.chart import Chart, Frame, chart, reaches_back_to
from bot.metrics.readings import time_series
from bot.metrics.status.assessment import Standing
from bot.metrics.status.freshness import fresh_for
from bot.workflows.queries import spec_of
from storage.tables import Workflow


def chart_of(tx: Session, workflow: Workflow, standing: Standing, most_points: int) -> Chart | None:
    """Of the metric that `standing` judges. None if there is no such metric, or it was never measured."""
    if standing.metric is None or standing.measured_on is None:
        return None
    name, metric = standing.metric, spec_of(workflow).metrics[standing.metric]
    frame = Frame(clock.today(workflow.timezone), standing.start, standing.by, fresh_for(workflow, name))
    since = reaches_back_to(metric, frame, standing.measured_on)
    return chart(name, metric, time_series.daily(tx, workflow, name, metric.kind, since), frame, most_points)
