"""The agent's conversations, what wakes them, and what they cost."""

from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import JSON, Index, false
from sqlmodel import Field, SQLModel

from storage.tables.base import Row, WorkflowRow, choice


class ModelState(SQLModel, table=True):
    """One row, written by the server as it starts. With no row there is no model."""

    name: str = Field(primary_key=True)
    goal_daily_usd: float
    monthly_usd: float
    # PULSE_MODEL_PRICE.
    price: list[float] | None = Field(default=None, sa_type=JSON)
    down_since: datetime | None = None
    # While it is down for a reason that will not pass by itself: what the admins were told to do.
    mend: str | None = None
    # When the admins were last told of a single request that was refused.
    refused_on: date | None = None


class Purpose(StrEnum):
    GOAL = "goal"
    QA = "qa"
    REVIEW = "review"
    EVALUATION = "evaluation"
    PLAN_REVIEW = "plan_review"
    REFLECTION = "reflection"


class Conversation(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id", "purpose"),)

    purpose: Purpose = Field(sa_type=choice(Purpose))
    # For QA: who asked, where the result is wanted, and whether a failed run led to it.
    parent_id: int | None = Field(default=None, foreign_key="conversation.id", ondelete="CASCADE")
    address: str | None = None
    after_failure: bool = False
    ended_at: datetime | None = None

    generation: int = 1
    began_at: datetime
    turns: int = 0
    tokens: int = 0
    # The instructions and tools that this generation began with. Its thinking is signed over them.
    frame: str | None = None
    # These two wait to be written into the next turn that is kept.
    hand_over: str | None = None
    check_lines: list[str] = Field(default_factory=list, sa_type=JSON)
    # The last of those lines is of a failed turn, so the next generation gets it too.
    last_line_failed: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})

    # It stays due while a turn is under way, so one that is cut off is simply taken again.
    due_at: datetime | None = Field(default=None, index=True)
    # Above 0 while a person waits in it, which puts it ahead of scheduled work.
    priority: int = Field(default=0, sa_column_kwargs={"server_default": "0"})
    failures: int = 0
    # When the first of those failures was.
    held_since: datetime | None = None


class TurnKind(StrEnum):
    """What a turn is for, in the order in which waiting ones are taken. See `bot.agent.turn_kinds`."""

    HAND_OVER = "hand_over"
    TALK = "talk"
    INQUIRY = "inquiry"
    CARRY_OUT = "carry_out"
    NEWS = "news"
    REQUEST = "request"
    CHECK = "check"
    FAILED_RUN = "failed_run"
    QA = "qa"
    EVALUATION = "evaluation"
    PLAN_REVIEW = "plan_review"
    REFLECTION = "reflection"
    REVIEW_GATE = "review_gate"
    REVIEW_WORK = "review_work"
    REVIEW_DASHBOARD = "review_dashboard"
    REVIEW_FINALIZE = "review_finalize"


class Turn(WorkflowRow, table=True):
    __table_args__ = (Index(None, "conversation_id", "ended_at"), Index(None, "workflow_id", "began_at"))

    conversation_id: int = Field(foreign_key="conversation.id", ondelete="CASCADE")
    kind: TurnKind = Field(sa_type=choice(TurnKind))
    began_at: datetime
    ended_at: datetime | None = None
    failure: str | None = None
    requests: int = 0
    seconds: float = 0
    tokens: int = 0
    # Every call made, as its name and a digest of its arguments.
    calls: list[str] = Field(default_factory=list, sa_type=JSON)
    owed: list[str] = Field(default_factory=list, sa_type=JSON)
    reminded: bool = False
    # A reply ran out of room, and was asked for again.
    cut_off: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})
    summary: str | None = None
    # It is sent only the few tools that a routine check needs.
    light: bool = Field(default=False, sa_column_kwargs={"server_default": false()})


class Entry(Row, table=True):
    """One message of a transcript, as the API takes it."""

    conversation_id: int = Field(foreign_key="conversation.id", ondelete="CASCADE", index=True)
    turn_id: int = Field(foreign_key="turn.id", ondelete="CASCADE", index=True)
    role: str
    # JSON as text: a signature does not survive reordered keys.
    content: str
    # What came with a person's message, which is kept only while its turn lasts.
    enclosure: bool = Field(default=False, sa_column_kwargs={"server_default": false()})


class Wakeup(WorkflowRow, table=True):
    __table_args__ = (Index(None, "conversation_id", "turn_id"), Index(None, "workflow_id", "kind", "at"))

    conversation_id: int = Field(foreign_key="conversation.id", ondelete="CASCADE")
    kind: TurnKind = Field(sa_type=choice(TurnKind))
    at: datetime
    text: str
    # The open question, inquiry, log entry, run or review that it is about.
    about: int | None = None
    # For a reflection: whose entries it may write.
    step: str | None = None
    # Who wrote it, if `text` is a person's own words; and whether memory has them yet.
    person: str | None = None
    quoted: bool = False
    # The person whose typed answer it carries, who may not approve what comes of it.
    prompted_by: str | None = None
    for_failure: bool = False
    # What its turn ends with is worth a line in the daily message.
    noted: bool = False
    # The result that it brings, as code tells it if the model does not.
    plain: str | None = None
    # Where the reply goes, and the message that says meanwhile that Pulse is working.
    address: str | None = None
    # For a shared goal's request, whose `about` is the conversation that asked: where that one replies.
    reply_to: str | None = None
    placeholder_id: int | None = Field(default=None, foreign_key="message.id", ondelete="SET NULL")
    # That message has said that the model cannot be reached.
    told_to_wait: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})
    turn_id: int | None = Field(default=None, foreign_key="turn.id", ondelete="SET NULL")
    # For a person's message: its place in Slack, and what came with it.
    setting: str | None = None


class Reminder(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id"),)

    text: str
    set_at: datetime
    # None once it has been given or cancelled.
    due_at: datetime | None = Field(default=None, index=True)
    # Who is reminded. None wakes the agent itself.
    person: str | None = None
    # Where it was asked for, and by whom, if that person may not approve what comes of it.
    address: str | None = None
    prompted_by: str | None = None


class Spend(WorkflowRow, table=True):
    """What the model cost for one goal on one day, in UTC."""

    __table_args__ = (Index(None, "workflow_id", "day", unique=True),)

    day: date = Field(index=True)
    usd: float = 0
    requests: int = 0


class Review(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id", "began_at"),)

    conversation_id: int = Field(foreign_key="conversation.id", ondelete="CASCADE")
    began_at: datetime
    ended_at: datetime | None = None
    address: str | None = None
    modules: list[str] = Field(default_factory=list, sa_type=JSON)
    # Its one line; or why it is only partial.
    summary: str | None = None
    partial: bool = False


class Finding(WorkflowRow, table=True):
    """What QA, or one module of a review, found."""

    __table_args__ = (Index(None, "workflow_id", "at"),)

    at: datetime
    source: str
    text: str
