"""What follows a run."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


class ChoreKind(StrEnum):
    BACKUP = "backup"
    PUBLISH = "publish"
    NOTIFY = "notify"


class ChoreState(StrEnum):
    WAITING = "waiting"
    DONE = "done"
    PARTIAL = "partial"
    FAILED = "failed"
    SKIPPED = "skipped"


class Chore(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id", "kind"), Index(None, "workflow_id", "kind", "state"))

    kind: ChoreKind = Field(sa_type=choice(ChoreKind))
    # None where the goal's becoming private or archived, and no run, called for it.
    run_id: int | None = Field(default=None, foreign_key="run.id", ondelete="CASCADE", index=True)
    at: datetime
    state: ChoreState = Field(default=ChoreState.WAITING, sa_type=choice(ChoreState))
    # Of those of one kind that wait together, only the newest has this. Doing it does them all.
    due_at: datetime | None = Field(default=None, index=True)
    # Why it is partial, failed or was skipped.
    reason: str | None = None
