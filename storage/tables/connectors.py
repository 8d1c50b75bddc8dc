"""What passes to and from other services."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, UniqueConstraint
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


class RemoteStepState(StrEnum):
    WAITING = "waiting"
    # Pulse stopped waiting. The far side may still say how it went.
    STUCK = "stuck"
    ENDED = "ended"


class RemoteStep(WorkflowRow, table=True):
    """A step that was handed to another service: the far side."""

    __table_args__ = (Index(None, "workflow_id", "state"),)

    launch_id: int = Field(foreign_key="launch.id", ondelete="CASCADE", index=True)
    run_id: int = Field(foreign_key="run.id", ondelete="CASCADE", index=True)
    step: str
    # This step and those after it, as they were when it began.
    still_to_run: list[dict[str, Any]] = Field(sa_type=JSON)
    # Outlives the step's token, so that a repeated or late report is still understood.
    token_hash: str | None = Field(index=True)
    state: RemoteStepState = Field(default=RemoteStepState.WAITING, sa_type=choice(RemoteStepState))
    sent_at: datetime
    # Whether the far side took the start: None until the request is over, False if that cannot be known.
    confirmed: bool | None = None

    # The far side's own number for its run, and the latest try of that run, where it has them.
    remote_run: int | None = Field(default=None, sa_type=BigInteger, index=True)
    remote_attempt: int = Field(default=1, sa_column_kwargs={"server_default": "1"})
    # Runs that may be this one, heard of before the far side replied to the start.
    overheard: list[str] = Field(default_factory=list, sa_type=JSON)


class Poll(WorkflowRow, table=True):
    """One workflow file on another service, whose runs Pulse asks for."""

    __table_args__ = (UniqueConstraint("workflow_id", "connector", "repo", "file"),)

    connector: str = Field(sa_column_kwargs={"server_default": ""})
    repo: str
    file: str
    # As workflow.yml names it, and never its value.
    token: str
    # None for a file that is polled only while a step waits on it.
    watched_since: datetime | None = None
    # Every run that was made before this is known to its end.
    known_until: datetime
    etag: str | None = None
    seen_at: datetime
    failing_since: datetime | None = None
    limited_until: datetime | None = None
    # What the owner has been told is wrong.
    trouble: str | None = None
    due_at: datetime | None = Field(default=None, index=True)


class Callback(WorkflowRow, table=True):
    """An address to call once a decision is settled. The row goes when that is done: it holds a secret."""

    decision_id: int = Field(foreign_key="decision.id", ondelete="CASCADE", index=True)
    key_id: int = Field(foreign_key="decisionkey.id", ondelete="CASCADE")
    url: str = Field(repr=False)
    message_id: str
    trying_since: datetime | None = None
    tries: int = 0
    # Tries that may have arrived, though no reply said so.
    unsure_tries: int = 0
    due_at: datetime | None = Field(default=None, index=True)
