"""The readings of metrics, and their sums by day."""

from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import Index, UniqueConstraint, text
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice
from storage.tables.runs import FailureState


class ReadingState(StrEnum):
    COUNTED = "counted"
    UNAVAILABLE = "unavailable"
    # In doubt, until a person says whether it is real.
    SUSPECT = "suspect"
    # It was in doubt, and was left out.
    DISMISSED = "dismissed"
    # From a rerun, until a person says whether it adds to its day.
    WAITING = "waiting"
    FUTURE = "future"
    RETRACTED = "retracted"
    REPLACED = "replaced"


class Restates(StrEnum):
    """What a reading with a time replaces, of those that its day had."""

    MOMENT = "moment"
    SOURCE = "source"


# SQLite uses a partial index only for a query that repeats its condition word for word.
IS_UNTOLD = text("failure_state IS NOT NULL")


class Reading(WorkflowRow, table=True):
    __table_args__ = (
        UniqueConstraint("workflow_id", "key"),
        Index(None, "workflow_id", "id"),
        Index(None, "workflow_id", "metric", "at"),
        Index(None, "workflow_id", "metric", "state", "at"),
        Index(
            None,
            "workflow_id",
            "metric",
            "state",
            "failure_state",
            sqlite_where=IS_UNTOLD,
            postgresql_where=IS_UNTOLD,
        ),
    )

    key: str | None = None
    fingerprint: str | None = None
    metric: str
    value: float | None
    unavailable: str | None = None
    state: ReadingState = Field(sa_type=choice(ReadingState))
    at: datetime
    day: date
    whole_day: bool
    received_at: datetime
    run: str | None = None
    action: str | None = None
    # As JSON with sorted keys, so that the same labels are the same text.
    labels: str | None = None
    typed_by: str | None = None
    # For a count's amount: the step, or else the route, of the run that reported it.
    source: str | None = None
    restates: Restates | None = Field(default=None, sa_type=choice(Restates))
    replaced_by: int | None = None
    # What it goes back to once nothing replaces it. None is counted.
    former_state: ReadingState | None = Field(default=None, sa_type=choice(ReadingState))
    # Set while it is bad news that the owner has not been told of.
    failure_state: FailureState | None = Field(default=None, sa_type=choice(FailureState))
    import_id: int | None = Field(default=None, foreign_key="import.id", ondelete="SET NULL", index=True)


class DaySum(WorkflowRow, table=True):
    """A day of one metric, so that a goal with very many readings is read as fast as any."""

    __table_args__ = (UniqueConstraint("workflow_id", "metric", "day"),)

    metric: str
    day: date
    # All that were not replaced. The rest is of those that count.
    listed: int
    counted: int
    total: float
    last: float | None
    last_at: datetime | None
    # As JSON: the same figures for each set of labels.
    parts: str | None = None
