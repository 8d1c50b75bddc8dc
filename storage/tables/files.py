"""Files on their way in and out. Their contents are never stored."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, UniqueConstraint
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


class ImportState(StrEnum):
    READING = "reading"
    ASKING = "asking"
    READY = "ready"
    # Slack did not hand it over, which may pass.
    WITHHELD = "withheld"
    UNREADABLE = "unreadable"
    CANCELLED = "cancelled"
    # A long file is stored, or taken back, a part at a time. That is always seen through.
    STORING = "storing"
    STORED = "stored"
    UNDOING = "undoing"
    UNDONE = "undone"


class Import(WorkflowRow, table=True):
    """A file of history, from its arrival to the readings that it became."""

    name: str
    # Slack's id for it; None for the operator's.
    file_id: str | None = None
    state: ImportState = Field(sa_type=choice(ImportState))
    choices: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    # Counts the times it was read, so that a click holds only for the preview that it was made on.
    version: int = 0
    # By its state: the question, what was read, why it failed, what is left to store, or what was stored.
    content: str = ""
    closed_by: str | None = None
    due_at: datetime | None = Field(default=None, index=True)


class LogExport(WorkflowRow, table=True):
    """A person's latest request for the decision log as a file."""

    __table_args__ = (UniqueConstraint("workflow_id", "person"),)

    person: str
    asked_at: datetime
    due_at: datetime | None = Field(default=None, index=True)
