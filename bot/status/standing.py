"""Where a goal stands. It is stored with the goal, so that a list reads one row for each."""

from datetime import date, datetime
from enum import StrEnum

from pydantic import BaseModel

from storage.tables import Status, Workflow


class Gap(StrEnum):
    """Why a metric is not measured."""

    NEVER = "never"
    UNAVAILABLE = "unavailable"
    STALE = "stale"


class Ending(StrEnum):
    REACHED = "reached"
    MISSED = "missed"


class Standing(BaseModel):
    status: Status = Status.NOT_MEASURED
    # None for a workflow with no goal, of which only the runs are watched.
    metric: str | None = None
    value: float | None = None
    measured_at: datetime | None = None
    measured_on: date | None = None
    gap: Gap | None = None
    reason: str | None = None
    doubted: float | None = None

    # There is too little data for a verdict, and nothing yet says that the goal is in trouble.
    provisional: bool = False
    chance: float | None = None
    pace: float | None = None
    pace_needed: float | None = None
    start: date | None = None
    by: date | None = None
    ending: Ending | None = None
    recent: list[float] = []


def standing_of(workflow: Workflow) -> Standing:
    return Standing.model_validate_json(workflow.standing)
