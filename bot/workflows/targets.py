"""What is kept of a metric's target beside its settings, so that an edit loses nothing."""

from datetime import date
from enum import StrEnum

from bot.lib import clock
from bot.spec import MetricSpec
from bot.spec.metrics import period_around
from bot.workflows.queries import spec_of
from storage.tables import Workflow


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


def is_same_aim(one: MetricSpec, other: MetricSpec) -> bool:
    """Whether they differ at most in their dates, unit or freshness."""
    aim = {"kind", "direction", "target", "per", "keep"}
    return one.model_dump(include=aim) == other.model_dump(include=aim)


def set_opening(workflow: Workflow, name: str, opening: Opening | None) -> None:
    others = {each: held for each, held in workflow.openings.items() if each != name}
    workflow.openings = others | ({name: opening.value} if opening else {})
