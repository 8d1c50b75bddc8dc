"""What is kept of a metric's target beside its settings, so that an edit loses nothing."""

from datetime import date, datetime
from enum import StrEnum

from pydantic import TypeAdapter
from sqlmodel import Session

from bot.lib import clock
from bot.spec import MetricSpec
from bot.spec.metrics import period_around
from bot.workflows.queries import spec_of
from storage.tables import PastMetrics, Workflow

METRICS = TypeAdapter(dict[str, MetricSpec])


class Opening(StrEnum):
    """How a target stood when it was set. One that was set before any reading has none."""

    MET = "met"
    # It was still to be reached, or the owner has since said which way is better.
    SOUND = "sound"


def start_of(workflow: Workflow, name: str) -> date:
    """The day from which the metric adds up towards a dated target, whether or not it has one now."""
    metric = spec_of(workflow).metrics[name]
    if metric.start:
        return metric.start
    if name in workflow.starts:
        kept = date.fromisoformat(workflow.starts[name])
        if metric.by is None or kept <= metric.by:
            return kept
    if metric.per:
        return min(day_set(workflow), period_around(clock.today(workflow.timezone), metric.per)[0])
    return day_set(workflow)


def day_set(workflow: Workflow) -> date:
    return clock.day_of(workflow.goal_set_at, workflow.timezone)


def keep_starts(workflow: Workflow) -> None:
    """Stores the start dates in force, so that they outlast a change. A removed metric keeps its own."""
    in_force = {name: start_of(workflow, name).isoformat() for name in spec_of(workflow).metrics}
    workflow.starts = workflow.starts | in_force


def in_force(workflow: Workflow) -> dict[str, MetricSpec]:
    """The metrics, each dated target with the day from which it counts."""
    return {
        name: metric.model_copy(update={"start": start})
        if metric.by and (start := start_of(workflow, name)) < metric.by
        else metric
        for name, metric in spec_of(workflow).metrics.items()
    }


def in_force_since(workflow: Workflow) -> datetime:
    return clock.latest(workflow.metrics_changed_at, workflow.goal_set_at)


def keep_past(tx: Session, workflow: Workflow) -> None:
    """Stores the metrics as they stand, before they change, so that a result is judged by its own target."""
    stored = METRICS.dump_json(in_force(workflow), exclude={"__all__": {"source"}}).decode()
    tx.add(
        PastMetrics(
            workflow_id=workflow.id, since=in_force_since(workflow), until=clock.now(), metrics=stored
        )
    )


def is_same_aim(one: MetricSpec, other: MetricSpec) -> bool:
    """Whether they differ at most in their dates, unit or freshness."""
    aim = {"kind", "direction", "target", "per", "keep"}
    return one.model_dump(include=aim) == other.model_dump(include=aim)


def set_opening(workflow: Workflow, name: str, opening: Opening | None) -> None:
    others = {each: held for each, held in workflow.openings.items() if each != name}
    workflow.openings = others | ({name: opening.value} if opening else {})
