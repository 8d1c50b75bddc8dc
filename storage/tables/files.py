"""Files on their way in and out. Only an attachment's content is stored."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, Index
from sqlmodel import Field, SQLModel

from storage.tables.base import Row, WorkflowRow, choice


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


class Attachment(WorkflowRow, table=True):
    """A file that came with a decision or a run. The row is the record, and outlasts the content."""

    __table_args__ = (Index(None, "workflow_id", "run"),)

    name: str
    media_type: str
    size: int
    sha256: str
    at: datetime
    decision_id: int | None = Field(default=None, foreign_key="decision.id", ondelete="CASCADE", index=True)
    # The id of the run, as its workflow gave it.
    run: str | None = None


class AttachmentContent(SQLModel, table=True):
    attachment_id: int = Field(primary_key=True, foreign_key="attachment.id", ondelete="CASCADE")
    content: bytes = Field(repr=False)


class Upload(Row, table=True):
    """A file for a person's DM: a view as a spreadsheet, or an attachment under its card."""

    person: str = Field(index=True)
    workflow_id: int | None = Field(default=None, foreign_key="workflow.id", ondelete="CASCADE")
    view: str | None = None
    attachment_id: int | None = Field(
        default=None, foreign_key="attachment.id", ondelete="CASCADE", index=True
    )
    thread_ts: str | None = None
    asked_at: datetime
    due_at: datetime | None = Field(default=None, index=True)
    # Slack's id for it, once it has arrived.
    file_id: str | None = None
