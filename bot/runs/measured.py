"""What a run measured, in words."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, or_, select

from bot.lib import clock, phrases
from bot.metrics.readings.ingest import STANDING
from bot.metrics.readings.receipts import NOT_COUNTED
from bot.metrics.readings.sums import Sum
from bot.metrics.readings.time_series import of_metric
from bot.spec import MetricSpec
from bot.workflows.queries import spec_of, unit_of
from storage.queries import first
from storage.tables import Reading, ReadingState, Run, Workflow

MOST_METRICS_NAMED = 8


def in_words(tx: Session, workflow: Workflow, run: Run, *, launched: bool = False) -> str:
    """Empty if it gave no reading. The readings of a run that Pulse `launched` all name it."""
    metrics = spec_of(workflow).metrics
    # The bound on time keeps the search to the end of an index.
    recent = Reading.at > run.started_at - clock.WEEK
    its_own = and_(recent, col(Reading.run) == run.key if launched else _taken_by(tx, run))
    ran_on = clock.day_of(run.ended_at or run.started_at, workflow.timezone)
    values, doubts = [], []
    for name, metric in metrics.items():
        query = select(Reading).where(of_metric(workflow, name, *STANDING), its_own)
        readings = tx.exec(query.order_by(col(Reading.at), col(Reading.id))).all()
        if not readings:
            continue
        words = name.replace("_", " ")
        if readings[-1].state is ReadingState.COUNTED:
            day = readings[-1].day
            values.append(
                _value(name, metric, readings) + f" for {phrases.day(day, ran_on)}" * (day != ran_on)
            )
        elif reason := readings[-1].unavailable:
            # The run's warnings are told too, and may already say it.
            if not any(f"not measure {name}" in each for each in run.warnings or ()):
                doubts.append(f"It could not measure {words} ({phrases.one_line(reason).rstrip('.')}).")
        else:
            doubts.append(f"Its reading of {words} {NOT_COUNTED[readings[-1].state]}.")
    if len(values) > MOST_METRICS_NAMED:
        values[MOST_METRICS_NAMED:] = [f"{len(values) - MOST_METRICS_NAMED} more"]
    measured = [f"It measured {phrases.listed(values)}."] if values else []
    return " ".join(measured + doubts[:MOST_METRICS_NAMED])


def _taken_by(tx: Session, run: Run) -> ColumnElement[bool]:
    """Selects a run's readings: those that name it, and those around it with no run that nobody typed."""
    earlier = select(Run).where(Run.workflow_id == run.workflow_id, Run.started_at < run.started_at)
    previous = first(tx, earlier.order_by(col(Run.started_at).desc()))
    previous_end = previous.ended_at if previous else None
    since = min(run.started_at, clock.latest(run.started_at - clock.SKEW, previous_end))
    unnamed = and_(
        col(Reading.run).is_(None),
        col(Reading.typed_by).is_(None),
        Reading.received_at > since,
        Reading.at <= (run.ended_at or run.started_at) + clock.SKEW,
    )
    return or_(col(Reading.run) == run.key, unnamed)


def _value(name: str, metric: MetricSpec, readings: Sequence[Reading]) -> str:
    """Words the metric's value on the newest day that these readings cover."""
    last_day = Sum()
    for each in readings:
        if each.day == readings[-1].day and each.state is ReadingState.COUNTED:
            last_day.add(each.value or 0, each.at, each.labels)
    last_day.close()
    words, unit = name.replace("_", " "), unit_of(name, metric)
    amount = phrases.amount(last_day.figure(metric.kind), unit)
    return amount if unit == words else f"{words} at {amount}"
