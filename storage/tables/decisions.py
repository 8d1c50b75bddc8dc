"""Decisions, and what is remembered of them."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, Index, UniqueConstraint, false
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


class DecisionState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    APPLIED = "applied"
    # The workflow has the answer, and did not go on because of it.
    STOPPED = "stopped"
    FAILED = "failed"
    UNKNOWN = "unknown"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"


class DecisionKind(StrEnum):
    APPROVAL = "approval"
    PREFERENCE = "preference"


class Author(StrEnum):
    """Who asked a question, gave advice or revised a plan."""

    WORKFLOW = "workflow"
    BUILDER = "builder"
    RULE = "rule"
    PULSE = "pulse"
    # Neither is ever a decision's asker: someone in Slack, and whoever applies the workflow's folder.
    PERSON = "person"
    OPERATOR = "operator"


class Decision(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id", "state"),)

    key: str
    asker: Author = Field(sa_type=choice(Author))
    kind: DecisionKind = Field(sa_type=choice(DecisionKind))
    question: str
    subject: str
    options: list[dict[str, object]] = Field(sa_type=JSON)
    # The originals of its masked texts, by their masked form. Only `bot.decisions.unmasked` reads this.
    unmasked: dict[str, str] | None = Field(default=None, sa_type=JSON)
    # Equal for decisions that one standing answer settles.
    likeness: str
    blocks: str | None = None
    blocking: bool
    # Someone is talking to Pulse about it, so its card comes now though it blocks nothing.
    at_once: bool = False
    # Which limit of Pulse's autonomy made it a question.
    asked_because: str | None = None
    owner_only: bool
    # An option spends money, or runs past the budget.
    spends: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    # The people who asked for its action, themselves or through the agent.
    requesters: list[str] | None = Field(default=None, sa_type=JSON)
    # Who may answer, if not everyone who steers the goal, and how many of them its asker wants to agree.
    approvers: list[str] | None = Field(default=None, sa_type=JSON)
    quorum: int | None = None
    # Those who have agreed so far, to the present draft.
    agreements: list[dict[str, object]] | None = Field(default=None, sa_type=JSON)
    # The number of its present draft, or 0 if it has none.
    draft_version: int = Field(default=0, sa_column_kwargs={"server_default": "0"})
    has_attachments: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    may_stand: bool
    # What its actions were prepared against.
    basis: str = ""
    # Its card said that the month's budget is spent. No other approval covers a run past the budget.
    past_budget: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    # The overdue metric that its run would measure. A fresh reading withdraws the card.
    overdue_metric: str | None = None
    created_at: datetime
    expires_at: datetime | None = None
    recommendation: str | None = None
    default_option: str | None = None
    default_at: datetime | None = None
    delivered_at: datetime | None = None

    state: DecisionState = Field(default=DecisionState.OPEN, sa_type=choice(DecisionState))
    answer: str | None = None
    closed_at: datetime | None = None
    collected_at: datetime | None = None
    # The name under which it was collected, and can be read again.
    collector: str | None = None
    outcome: str | None = None
    # Applied only in that a callback took the answer: the workflow may still say what came of it.
    provisional: bool = Field(default=False, sa_column_kwargs={"server_default": false()})

    # The owner has seen it in some message; and has had a card for it alone.
    told: bool = False
    carded: bool = False
    # Until then its card waits for the agent's advice.
    card_at: datetime | None = None
    escalate_at: datetime | None = None
    chased: bool = False
    due_at: datetime | None = Field(default=None, index=True)


class DecisionKey(WorkflowRow, table=True):
    """An id under which a decision was asked. A repeated preference gives one decision several."""

    __table_args__ = (UniqueConstraint("workflow_id", "key"),)

    key: str
    fingerprint: str
    # The id of the run that asked, where that is known.
    run: str | None = None
    # This asker no longer needs the answer, though another still does.
    withdrawn: bool = False
    decision_id: int = Field(foreign_key="decision.id", ondelete="CASCADE", index=True)


class Draft(WorkflowRow, table=True):
    """A version of the text that a decision is about. Only known secrets are masked in it."""

    __table_args__ = (UniqueConstraint("decision_id", "version"),)

    decision_id: int = Field(foreign_key="decision.id", ondelete="CASCADE")
    version: int
    text: str
    # Who edited it. None for the asker's own.
    person: str | None = None


class LogEntry(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id", "at"),)

    at: datetime
    what: str
    person: str | None = None
    why: str | None = None
    decision_id: int | None = Field(default=None, foreign_key="decision.id", ondelete="SET NULL")
    by_pulse: bool = False
    # The plan revision that Undo would take back.
    revision: int | None = None
    hypothesis: str | None = None
    evaluate_at: datetime | None = Field(default=None, index=True)
    outcome: str | None = None


class Section(StrEnum):
    PREFERENCES = "preferences"
    DECISIONS = "decisions"
    LESSONS = "lessons"
    BETS = "bets"
    WAITING = "waiting"


class Source(StrEnum):
    OWNER = "owner"
    COLLABORATOR = "collaborator"
    OWNER_VIA_BUILDER = "owner via Builder"
    BUILDER = "Builder answer"
    RESULT = "result"
    INFERENCE = "inference"


class MemoryLine(WorkflowRow, table=True):
    __table_args__ = (Index(None, "workflow_id", "section"),)

    section: Section = Field(sa_type=choice(Section))
    text: str
    source: Source = Field(sa_type=choice(Source))
    person: str | None = None
    at: datetime
    shown_until: datetime | None = None
    subject: str | None = None
    # The answer to this decision stands for as long as the line does.
    standing_decision_id: int | None = Field(default=None, foreign_key="decision.id", ondelete="CASCADE")


class DailyLine(WorkflowRow, table=True):
    """A line that waits for the goal's next daily message."""

    __table_args__ = (Index(None, "workflow_id"),)

    at: datetime
    text: str
    # A quiet line rides along with a message, and never causes one.
    quiet: bool = False
    top: bool = False
    # A key for what it is about, by which lines of one kind are counted or taken back.
    topic: str | None = None
