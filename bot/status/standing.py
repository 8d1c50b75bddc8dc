"""Where a goal stands. It is stored with the goal, so that a list reads one row for each."""

from datetime import date, datetime
from enum import StrEnum

from pydantic import BaseModel

from bot import clock
from storage.tables import Status, Workflow

VERDICT_HOLDS = 36 * clock.HOUR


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


class Verdict(BaseModel):
    """The agent's own word on the goal, at its last check."""

    status: Status
    reason: str
    at: datetime


def verdict_of(workflow: Workflow) -> Verdict | None:
    verdict = Verdict.model_validate_json(workflow.verdict) if workflow.verdict else None
    return verdict if verdict and clock.now() - verdict.at < VERDICT_HOLDS else None


def dissent(workflow: Workflow) -> Verdict | None:
    """The verdict, where it differs from the status. It can never make an unmeasured goal look well."""
    verdict = verdict_of(workflow)
    if verdict is None or verdict.status is workflow.status or workflow.paused_at:
        return None
    outdated = (workflow.status, verdict.status) == (
        Status.NOT_MEASURED,
        Status.ON_TRACK,
    ) or verdict.status is Status.NOT_MEASURED
    return None if outdated else verdict
