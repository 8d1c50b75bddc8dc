"""Alarms, open and ended, and where they were sent."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index, false, true
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


class AlarmKind(StrEnum):
    UNUSUAL = "unusual"
    NOT_MEASURED = "not_measured"
    STALE = "stale"
    NO_RUN = "no_run"
    FAILING = "failing"
    STUCK = "stuck"
    BREACH = "breach"
    # Stored apart from `unusual`, since a route and a metric may have the same name.
    UNUSUAL_RUN = "unusual_run"

    @property
    def public(self) -> "AlarmKind":
        """The kind that the API shows."""
        return AlarmKind.UNUSUAL if self is AlarmKind.UNUSUAL_RUN else self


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
    # False while it has only been added to a message that was already sent, which nobody may notice.
    told: bool = Field(default=True, sa_column_kwargs={"server_default": true()})
    # Its goal is paused or archived. It is still open, but counts nowhere until the goal is back.
    suspended: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    # The scheduled run that a person vouched for, since its report fell into Pulse's downtime.
    ran_at: datetime | None = None
    # Who said "I'm on it".
    taken_by: str | None = None


class Notice(WorkflowRow, table=True):
    """A batch of alarms was sent to a person or a channel, in a message of its own or in a roundup."""

    __table_args__ = (Index(None, "user_id", "at"), Index(None, "workflow_id"))

    user_id: str
    batch: int
    at: datetime
    roundup: str | None = Field(default=None, index=True)


class AlertVia(StrEnum):
    CHANNEL = "channel"
    WEBHOOK = "webhook"
    APPRISE = "apprise"


class Alert(WorkflowRow, table=True):
    """An alarm at one destination. The row lasts until both its opening and its end have arrived there."""

    __table_args__ = (Index(None, "workflow_id"), Index(None, "lane", "due_at"))

    alarm_id: int = Field(foreign_key="alarm.id", ondelete="CASCADE", index=True)
    via: AlertVia = Field(sa_type=choice(AlertVia))
    # A channel, an address as workflow.yml writes it, or the mark of one of the operator's.
    address: str
    # Equal for the alerts of one destination, which are sent one at a time. It shows no secret.
    lane: str
    # Pairs the two events.
    key: str
    announced_at: datetime | None = None
    ended_at: datetime | None = None
    # Why it ended, as a sentence.
    ending: str | None = None
    # The event that is on its way, so that every try sends the same.
    event: str | None = None

    due_at: datetime | None = Field(default=None, index=True)
    attempts: int = 0
    failing_since: datetime | None = None
    # The admins have been told that it keeps failing.
    reported: bool = False


class Pause(WorkflowRow, table=True):
    """A past time in which the goal was paused or archived, so that nothing was expected of it."""

    __table_args__ = (Index(None, "workflow_id"),)

    began_at: datetime
    ended_at: datetime
