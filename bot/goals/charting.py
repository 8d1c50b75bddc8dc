"""A goal's chart, from its stored readings."""

from sqlmodel import Session

from bot import clock
from bot.chart import Chart, Frame, chart, reaches_back_to
from bot.goals.lookup import spec_of
from bot.readings import history
from bot.status.freshness import fresh_for
from bot.status.standing import Standing
from storage.tables import Workflow


def chart_of(tx: Session, workflow: Workflow, standing: Standing, most_points: int) -> Chart | None:
    """Of the metric that `standing` judges. None if there is no such metric, or it was never measured."""
    if standing.metric is None or standing.measured_on is None:
        return None
    name, metric = standing.metric, spec_of(workflow).metrics[standing.metric]
    frame = Frame(clock.today(workflow.timezone), standing.start, standing.by, fresh_for(workflow, name))
    since = reaches_back_to(metric, frame, standing.measured_on)
    return chart(name, metric, history.daily(tx, workflow, name, metric.kind, since), frame, most_points)
