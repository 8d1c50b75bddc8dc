"""Actions as they are stored: complete, so that an approval covers exactly what its card showed."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from bot.spec import Direction, MetricSpec, ScheduleSpec
from bot.spec.plan import Plan

# The fields of a metric that make its target.
TARGET = {"target", "by", "start", "per", "keep"}


class StartRun(BaseModel):
    do: Literal["run"] = "run"
    name: str
    # Without waiting for a Workflow Review that is owed.
    unreviewed: bool = False
    # For its steps to publish, as first written. The card's own draft has people's edits.
    draft: str | None = Field(default=None, exclude_if=lambda text: text is None)


class EditPlan(BaseModel):
    do: Literal["plan"] = "plan"
    before: Plan
    after: Plan


class SetScheduleZone(BaseModel):
    """Has these routes' schedules read in another zone. The goal keeps its own."""

    do: Literal["zone"] = "zone"
    routes: list[str]
    zone: str


class ExpectSchedules(BaseModel):
    """Gives schedules to jobs that run elsewhere and have none."""

    do: Literal["expect"] = "expect"
    schedules: list[ScheduleSpec]


class SetTarget(BaseModel):
    do: Literal["target"] = "target"
    name: str
    metric: MetricSpec


class SetDirection(BaseModel):
    do: Literal["direction"] = "direction"
    name: str
    direction: Direction


class SetSoul(BaseModel):
    do: Literal["soul"] = "soul"
    before: str
    soul: str


class Fix(BaseModel):
    do: Literal["fix"] = "fix"
    request: str
    # With no Builder, an approved fix waits for whoever maintains the workflow.
    to_builder: bool = False


class OpenFocus(BaseModel):
    do: Literal["focus"] = "focus"
    title: str
    work: str
    check: str
    ends_on: date


class LiftHold(BaseModel):
    do: Literal["lift"] = "lift"


class CountReruns(BaseModel):
    """What a step's amounts are when it runs again: the day's total, or more on top."""

    do: Literal["reruns"] = "reruns"
    metric: str
    source: str
    total: bool


Action = Annotated[
    StartRun
    | EditPlan
    | SetTarget
    | SetDirection
    | SetSoul
    | Fix
    | OpenFocus
    | LiftHold
    | CountReruns
    | SetScheduleZone
    | ExpectSchedules,
    Field(discriminator="do"),
]
