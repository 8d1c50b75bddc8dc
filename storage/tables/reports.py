"""What workflows report, and the alarms that follow from it."""

from datetime import date, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Index, UniqueConstraint
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


class ReadingState(StrEnum):
    COUNTED = "counted"
    UNAVAILABLE = "unavailable"
    SUSPECT = "suspect"
    FUTURE = "future"
    RETRACTED = "retracted"
    REPLACED = "replaced"


class Reading(WorkflowRow, table=True):
    __table_args__ = (
        UniqueConstraint("workflow_id", "key"),
        Index(None, "workflow_id", "id"),
        Index(None, "workflow_id", "metric", "at"),
        Index(None, "workflow_id", "metric", "state", "at"),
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
    typed_by: str | None = None
    replaced_by: int | None = None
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


class RunStatus(StrEnum):
    STARTED = "started"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Run(WorkflowRow, table=True):
    __table_args__ = (
        UniqueConstraint("workflow_id", "key"),
        Index(None, "workflow_id", "started_at"),
        Index(None, "workflow_id", "route", "started_at"),
        Index(None, "workflow_id", "route", "ended_at"),
    )

    key: str
    route: str
    status: RunStatus = Field(sa_type=choice(RunStatus))
    started_at: datetime
    ended_at: datetime | None = None
    # Pulse cut it short on purpose, which is no failure.
    stopped: bool = False
    error: str | None = None
    log: str | None = None
    cost_usd: float | None = None
    steps: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)


class Route(WorkflowRow, table=True):
    """A route that has run, and so is expected again. The unnamed route is ""."""

    __table_args__ = (UniqueConstraint("workflow_id", "name"),)

    name: str
    heard_at: datetime


class AlarmKind(StrEnum):
    NOT_MEASURED = "not_measured"
    STALE = "stale"
    NO_RUN = "no_run"
    FAILING = "failing"
    STUCK = "stuck"
    BREACH = "breach"


class Alarm(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id", "closed_at"),)

    kind: AlarmKind = Field(sa_type=choice(AlarmKind))
    subject: str
    facts: str
    opened_at: datetime
    closed_at: datetime | None = None
    # Why it was closed, if not because its cause ended.
    dropped: str | None = None
    snoozed_until: datetime | None = None
    escalate_at: datetime | None = None
    # Alarms that share a message share the id of the first of them.
    batch: int | None = Field(default=None, index=True)
