"""The whole of workflow.yml, as checked and frozen models."""

from bot.spec.metrics import Direction, Kind, MetricSpec, Period
from bot.spec.names import slugify
from bot.spec.schedules import ScheduleSpec
from bot.spec.steps import BuilderSpec, Effect, StepSpec
from bot.spec.workflow import Autonomy, Budget, WorkflowSpec

__all__ = [
    "Autonomy",
    "Budget",
    "BuilderSpec",
    "Direction",
    "Effect",
    "Kind",
    "MetricSpec",
    "Period",
    "ScheduleSpec",
    "StepSpec",
    "WorkflowSpec",
    "slugify",
]
