"""The runs that workflows report, and their routes."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Index, UniqueConstraint, text
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


class RunStatus(StrEnum):
    STARTED = "started"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class RunOrigin(StrEnum):
    """How a run came to be known, which says what may end it."""

    # Reported under an id of its own.
    REPORT = "report"
    # Reported with no id, so the next such report of its route ends it.
    UNPAIRED = "unpaired"
    # Started by Pulse.
    LAUNCH = "launch"


class FailureState(StrEnum):
    """How far a failed run has got on its way to the owner, or what was made of one that succeeded."""

    NEW = "new"
    # It raised no alarm, and waits for a daily message.
    TOLERATED = "tolerated"
    TOLD = "told"
    # It succeeded, and was compared with its route's earlier runs.
    USUAL = "usual"
    ODD = "odd"
    ODD_TOLD = "odd_told"


COMPARED = (FailureState.USUAL, FailureState.ODD, FailureState.ODD_TOLD)


# SQLite uses a partial index only for a query that repeats its condition word for word.
IS_FAILURE = text("status IN ('failed', 'interrupted') AND NOT stopped")


class Run(WorkflowRow, table=True):
    __table_args__ = (
        UniqueConstraint("workflow_id", "key"),
        Index(None, "workflow_id", "started_at"),
        Index(None, "workflow_id", "route", "started_at"),
        Index(None, "workflow_id", "route", "ended_at"),
        Index(None, "workflow_id", "failure_state", sqlite_where=IS_FAILURE, postgresql_where=IS_FAILURE),
    )

    key: str
    origin: RunOrigin = Field(
        default=RunOrigin.REPORT, sa_type=choice(RunOrigin), sa_column_kwargs={"server_default": "report"}
    )
    route: str
    status: RunStatus = Field(sa_type=choice(RunStatus))
    started_at: datetime
    ended_at: datetime | None = None
    # Pulse cut it short on purpose, which is no failure.
    stopped: bool = False
    failure_state: FailureState = Field(
        default=FailureState.NEW, sa_type=choice(FailureState), sa_column_kwargs={"server_default": "new"}
    )
    error: str | None = None
    log: str | None = None
    cost_usd: float | None = None
    steps: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    # What was wrong with its reports, and what Pulse did about it.
    warnings: list[str] | None = Field(default=None, sa_type=JSON)


# The `heard_at` of a scheduled route that was paused before its first run.
NEVER_HEARD = datetime.fromtimestamp(0, UTC)


class Route(WorkflowRow, table=True):
    """A route that has run, and so is expected again. The unnamed route is ""."""

    __table_args__ = (UniqueConstraint("workflow_id", "name"),)

    name: str
    heard_at: datetime
    # By Pulse's clock, since `heard_at` is whatever time a report gave.
    added_at: datetime | None = None
    # Runs from before this are no longer what is usual for it.
    usual_from: datetime | None = None
    # While it is paused, nothing is expected of it and nothing is said of it.
    paused_at: datetime | None = None
    # No run that fell due before this is missed.
    resumed_at: datetime | None = None
    # The days of the last schedule that its owner was offered for it.
    offered: str | None = None
