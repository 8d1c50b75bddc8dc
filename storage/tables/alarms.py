"""Alarms, open and ended."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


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
