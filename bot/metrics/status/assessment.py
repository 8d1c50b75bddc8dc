"""Where a goal stands. It is stored with the goal, so that a list reads one row for each."""

from datetime import date, datetime
from enum import StrEnum

from pydantic import BaseModel, Field

from bot.lib import clock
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


class Course(StrEnum):
    """Where a metric with no target is going."""

    IMPROVING = "improving"
    STEADY = "steady"
    STALLED = "stalled"
    SLIPPING = "slipping"
    WORSENING = "worsening"


class Jump(BaseModel):
    """A sudden move, which the pace leaves out."""

    day: date
    before: float
    fell: bool
    # Pace and forecast start afresh from its day.
    restarts_pace: bool = True


class Assessment(BaseModel):
    status: Status = Status.NOT_MEASURED
    # None for a workflow with no goal, of which only the runs are watched.
    metric: str | None = None
    value: float | None = None
    measured_at: datetime | None = None
    measured_on: date | None = None
    gap: Gap | None = None
    reason: str | None = None
    # A reading that is too odd to count until someone confirms it.
    doubted: float | None = None
    # Its newest days are unusual, and nobody has said whether they are real.
    unusual: bool = False
    jump: Jump | None = None
    # It has no target, and a move the wrong way was confirmed and has not been undone.
    setback: bool = False
    # The target never had to be reached, so its direction may be the wrong way round.
    met_from_start: bool = False

    # There is too little data for a verdict, and nothing yet says that the goal is in trouble.
    provisional: bool = False
    # The days that have a reading, where a verdict was due before there were enough for a forecast.
    rests_on: int | None = None
    chance: float | None = None
    # The change a day: the one to expect while there is a chance to give, and otherwise the recent one.
    pace: float | None = None
    pace_needed: float | None = None
    week_change: float | None = None
    course: Course | None = None
    # Days without any change, up to the newest reading.
    still_for: int = 0
    start: date | None = None
    by: date | None = None
    ending: Ending | None = None
    # What a level or a rate stood at on a date that has passed, if it was measured then.
    on_the_date: float | None = None
    # The sum of the period before this one.
    last_period: float | None = None
    recent: list[float] = []
    # The first and last day of each stretch of a sum with no report, and whether they could turn the verdict.
    missing: list[tuple[date, date]] = []
    missing_matters: bool = False

    @property
    def has_odd_number(self) -> bool:
        return self.doubted is not None or self.unusual

    @property
    def in_doubt(self) -> bool:
        return self.has_odd_number or self.met_from_start

    @property
    def may_be_on_track(self) -> bool:
        return self.status is not Status.NOT_MEASURED and not self.in_doubt


def assessment_of(workflow: Workflow) -> Assessment:
    return Assessment.model_validate_json(workflow.assessment)


class Verdict(BaseModel):
    """The agent's own word on the goal, at its last check."""

    status: Status
    reason: str
    at: datetime
    status_then: Status = Field(description="the goal's status when the verdict was given")


def verdict_of(workflow: Workflow) -> Verdict | None:
    """The agent's verdict, unless it is old or the status has moved somewhere that it did not foresee."""
    if not workflow.verdict:
        return None
    verdict = Verdict.model_validate_json(workflow.verdict)
    overtaken = workflow.status not in (verdict.status_then, verdict.status)
    too_good = verdict.status is Status.ON_TRACK and not assessment_of(workflow).may_be_on_track
    return None if overtaken or too_good or clock.now() - verdict.at >= VERDICT_HOLDS else verdict


def dissent(workflow: Workflow) -> Verdict | None:
    """The verdict, where it differs from the status."""
    verdict = verdict_of(workflow)
    watched = not (workflow.paused_at or workflow.archived_at)
    return verdict if verdict and verdict.status is not workflow.status and watched else None
