"""The work that Pulse starts, the plan's history, concerns and focus areas."""

from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import JSON, Index, UniqueConstraint, false
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice
from storage.tables.decisions import Author


class Authority(StrEnum):
    """On whose word a run starts."""

    OWNER = "owner"
    APPROVAL = "approval"
    SCHEDULE = "schedule"
    AUTONOMY = "autonomy"


class LaunchState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    # Its step runs on another service, or has just ended there. No restart cuts it off.
    WAITING = "waiting"
    ENDED = "ended"
    SKIPPED = "skipped"


class Launch(WorkflowRow, table=True):
    """A run that Pulse is to start, has started, or passed over."""

    __table_args__ = (Index(None, "workflow_id", "state"), Index(None, "workflow_id", "at"))

    at: datetime
    # A route, or one step.
    name: str
    # Of its steps, as they were when it was allowed.
    fingerprint: str
    plan_revision: int
    authority: Authority = Field(sa_type=choice(Authority))
    person: str | None = None
    decision_id: int | None = Field(default=None, foreign_key="decision.id", ondelete="SET NULL")
    # The log's entry for a run that no card approved, which follows what becomes of it.
    log_entry_id: int | None = Field(default=None, foreign_key="logentry.id", ondelete="SET NULL", index=True)
    # Who is told how it went: a conversation of the agent's, or an address in Slack.
    conversation_id: int | None = Field(default=None, foreign_key="conversation.id", ondelete="SET NULL")
    address: str | None = None

    # Set where it is no run, but the Builder's command.
    builder_task_id: int | None = Field(default=None, foreign_key="buildertask.id", ondelete="CASCADE")
    # A person chose not to wait for the plan's review; or it has waited for one.
    unreviewed: bool = False
    awaited_review: bool = False

    state: LaunchState = Field(default=LaunchState.QUEUED, sa_type=choice(LaunchState))
    due_at: datetime | None = Field(default=None, index=True)
    run_id: int | None = Field(default=None, foreign_key="run.id", ondelete="SET NULL", index=True)
    # It has been told to stop, and has not ended yet.
    stopping: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    # Why it is being stopped, or was skipped or cut short, in words for people.
    reason: str | None = None
    # Of the step now running: what to end, and when, should Pulse crash and leave it behind.
    process_group: int | None = None
    step_ends_at: datetime | None = None
    # The metrics that its latest step measures and that have no value yet, each with the reason given or "".
    unmeasured: dict[str, str] | None = Field(default=None, sa_type=JSON)


class Revision(WorkflowRow, table=True):
    __table_args__ = (UniqueConstraint("workflow_id", "number"),)

    number: int
    at: datetime
    what: str
    author: Author = Field(sa_type=choice(Author))
    # The Slack id, where the author is a person.
    person: str | None = None
    reason: str | None = None
    plan_before: str
    plan_after: str


class ConcernState(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    RESOLVED = "resolved"


class Concern(WorkflowRow, table=True):
    __table_args__ = (UniqueConstraint("workflow_id", "likeness"),)

    likeness: str
    step: str | None
    summary: str
    severity: str
    classification: str
    impact: str | None = None
    evidence: str | None = None
    reproduction: str | None = None
    state: ConcernState = Field(default=ConcernState.OPEN, sa_type=choice(ConcernState))
    count: int = 0
    # The last few runs that raised it.
    runs: list[str] = Field(default_factory=list, sa_type=JSON)
    last_at: datetime
    merged_into: int | None = None


class FocusState(StrEnum):
    NEW = "new"
    MOVING = "moving"
    STUCK = "stuck"
    DONE = "done"
    EXPIRED = "expired"
    DROPPED = "dropped"


class Focus(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id", "closed_at"),)

    title: str
    work: str
    check: str
    ends_on: date
    state: FocusState = Field(default=FocusState.NEW, sa_type=choice(FocusState))
    note: str | None = None
    closed_at: datetime | None = None
