"""The queues to and from Slack, the mail, and where conversations live."""

from datetime import date, datetime, time
from enum import StrEnum

from sqlalchemy import JSON, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from storage.tables.base import Row, WorkflowRow, choice


class Incoming(Row, table=True):
    """Something a person did in Slack. Once handled, only its key is kept, to recognise a retry."""

    # Each tick asks what waits, and must not go through a week of what was handled.
    __table_args__ = (Index(None, "waiting_in", "received_at"),)

    key: str = Field(unique=True)
    received_at: datetime
    waiting_in: str | None = None
    thread_ts: str | None = None
    body: str | None = None


class Via(StrEnum):
    DM = "dm"
    CHANNEL = "channel"
    EPHEMERAL = "ephemeral"
    # By a response URL: under the message that was clicked, or in its place.
    RESPONSE = "response"
    REPLACEMENT = "replacement"
    HOME = "home"


class Message(Row, table=True):
    """What to show, and where. The row outlives its delivery so that the message can be redrawn."""

    __table_args__ = (Index(None, "channel", "ts"), Index(None, "lane", "due_at"))

    key: str = Field(unique=True)
    view: str
    via: Via = Field(sa_type=choice(Via))
    # The posts in one lane are delivered in order, ahead of its redraws.
    lane: str
    user_id: str | None = None
    channel: str | None = None
    thread_ts: str | None = None
    response_url: str | None = None
    created_at: datetime

    due_at: datetime | None = Field(default=None, index=True)
    version: int = 1
    attempts: int = 0
    # When it was due before it was first put off.
    held_since: datetime | None = None
    # It keeps failing though Slack is up, so it may go as text, and nothing waits behind it.
    stuck: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})
    # Its pending redraw tells something new, so it is posted afresh if it cannot be edited.
    news: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})
    # Set before a post is tried and cleared by its outcome: if still set, the post may be in Slack.
    unsure_since: datetime | None = None
    ts: str | None = None
    drawn: str | None = None
    failure: str | None = None


class Subscription(SQLModel, table=True):
    """A message shows this topic, such as a decision, and is redrawn when the topic changes."""

    topic: str = Field(primary_key=True)
    message_id: int = Field(primary_key=True, foreign_key="message.id", ondelete="CASCADE", index=True)


class Thread(WorkflowRow, table=True):
    __table_args__ = (UniqueConstraint("channel", "ts"),)

    channel: str
    ts: str
    active_at: datetime = Field(index=True)


class Digest(Row, table=True):
    # For a digest by email, its reader's user id.
    channel: str = Field(unique=True)
    by_email: bool = False
    at: time
    # For a weekly review, its day, from 0 for Monday.
    weekday: int | None = None
    timezone: str
    # Empty for all goals.
    workflow_ids: list[int] = Field(sa_type=JSON)
    sent_on: date | None = None
    # Someone has been told that it has no goal left to show.
    told_empty: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})
    due_at: datetime = Field(index=True)


class Mailbox(SQLModel, table=True):
    user_id: str = Field(primary_key=True, foreign_key="person.id", ondelete="CASCADE")
    # Proved to be this person's. With none, email is off.
    address: str | None = None
    daily: bool = True
    # Signs this person's links. Only those of the present edition work.
    secret: str
    edition: int = 0
    # An address that waits for its code to be typed in Slack.
    claimed: str | None = None
    claimed_at: datetime | None = None
    code: str | None = None


class Mail(Row, table=True):
    """The outbox for email. It is a queue of its own, so that a slow mail server holds up nothing else."""

    # Makes its Message-ID.
    key: str = Field(unique=True)
    user_id: str = Field(index=True)
    address: str
    # None for the mail that carries a code.
    view: str | None
    created_at: datetime

    due_at: datetime | None = Field(default=None, index=True)
    attempts: int = 0
    failure: str | None = None
