"""What Pulse and the Builder ask of each other, reviews of the plan, and what steps have learned."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Index, UniqueConstraint
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice
from storage.tables.decisions import Author


class BuilderTaskKind(StrEnum):
    QUESTION = "question"
    FIX = "fix"


class BuilderTaskState(StrEnum):
    WAITING = "waiting"
    TAKEN = "taken"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"


class BuilderTask(WorkflowRow, table=True):
    """A question or a fix that Pulse has for the Builder."""

    __table_args__ = (UniqueConstraint("workflow_id", "key"), Index(None, "workflow_id", "at"))

    key: str
    kind: BuilderTaskKind = Field(sa_type=choice(BuilderTaskKind))
    text: str
    at: datetime
    # Otherwise Pulse starts the Builder's command for it.
    in_inbox: bool
    decision_id: int | None = Field(default=None, foreign_key="decision.id", ondelete="SET NULL")
    log_entry_id: int | None = Field(default=None, foreign_key="logentry.id", ondelete="SET NULL")
    # Who waits for the reply: a conversation of the agent's, and an address in Slack.
    conversation_id: int | None = Field(default=None, foreign_key="conversation.id", ondelete="SET NULL")
    address: str | None = None

    state: BuilderTaskState = Field(default=BuilderTaskState.WAITING, sa_type=choice(BuilderTaskState))
    reply: str | None = None
    cost_usd: float | None = None
    chase_at: datetime | None = Field(default=None, index=True)


class NextMove(StrEnum):
    """Whose move it is in an inquiry."""

    PULSE = "pulse"
    ASKER = "asker"
    OWNER = "owner"
    NOBODY = "nobody"


class Inquiry(WorkflowRow, table=True):
    """A thread in which a Builder or a step asks Pulse."""

    __table_args__ = (UniqueConstraint("workflow_id", "key"), Index(None, "workflow_id", "last_at"))

    key: str
    asker: Author = Field(sa_type=choice(Author))
    # The id of the run whose step asks.
    run: str | None = None
    rounds: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    last_at: datetime
    next_move: NextMove = Field(default=NextMove.PULSE, sa_type=choice(NextMove))
    # What the asker has said that it would do, or Pulse has told it to.
    levels: list[str] = Field(default_factory=list, sa_type=JSON)
    report: str | None = None
    log_entry_id: int = Field(foreign_key="logentry.id", ondelete="CASCADE")
    decision_id: int | None = Field(default=None, foreign_key="decision.id", ondelete="SET NULL", index=True)


class PlanReview(WorkflowRow, table=True):
    """The model's one look at a revision of the plan."""

    __table_args__ = (Index(None, "workflow_id", "revision"),)

    revision: int
    rules: int
    began_at: datetime
    ended_at: datetime | None = None
    summary: str | None = None


class Store(StrEnum):
    LEARNINGS = "learnings"
    KNOWLEDGE = "knowledge"


class Learning(WorkflowRow, table=True):
    """One step's entry in one store. It is rewritten in place, so there is never a second."""

    __table_args__ = (UniqueConstraint("workflow_id", "store", "step"),)

    store: Store = Field(sa_type=choice(Store))
    step: str
    # Its line in the index.
    summary: str
    text: str
    updated_at: datetime
