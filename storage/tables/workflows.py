"""Workflows, and who and what may speak for them."""

from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import JSON, Index, UniqueConstraint, event, false
from sqlmodel import Field, SQLModel

from storage.tables.base import Row, WorkflowRow, choice


class Status(StrEnum):
    """How a goal stands. In the order of a digest: the worst first."""

    OFF_TRACK = "off_track"
    NOT_MEASURED = "not_measured"
    AT_RISK = "at_risk"
    ON_TRACK = "on_track"


_WORST_FIRST = list(Status)


class Workflow(Row, table=True):
    # A list is paged and counted from this alone.
    __table_args__ = (Index(None, "urgency", "name", "id", "private", "archived_at"),)

    slug: str = Field(unique=True)
    spec: str
    soul: str
    # The goal as of its last apply and of each export since, to tell a change in Slack from one in a folder.
    applied: str | None = None
    exported: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    # The next five repeat the spec, for queries.
    name: str = Field(index=True)
    name_as_typed: str = Field(index=True)
    owner: str = Field(index=True)
    private: bool
    timezone: str
    # Who stands in while the owner is away, and whether spending is theirs to decide.
    stand_in: str | None = Field(default=None, index=True)
    stand_in_spends: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    ping_key: str | None = Field(default=None, unique=True)
    signing_secret: str = Field(default="", repr=False)
    # After a hand-over: the credentials from before it, and whether they still report.
    former_ping_key: str | None = Field(default=None, index=True)
    former_tokens: list[str] | None = Field(default=None, sa_type=JSON)
    keeps_reporting: bool = Field(default=False, sa_column_kwargs={"server_default": false()})

    created_at: datetime
    goal_set_at: datetime
    # By metric: the date that it adds up from where its settings give none, and its target's `Opening`.
    starts: dict[str, str] = Field(
        default_factory=dict, sa_type=JSON, sa_column_kwargs={"server_default": "{}"}
    )
    openings: dict[str, str] = Field(
        default_factory=dict, sa_type=JSON, sa_column_kwargs={"server_default": "{}"}
    )
    # By metric: the newest day that was judged usual or unusual.
    judged_days: dict[str, str] = Field(
        default_factory=dict, sa_type=JSON, sa_column_kwargs={"server_default": "{}"}
    )
    # The success criteria that Pulse has written. Only these are rewritten when the target changes.
    criteria_written: list[str] = Field(
        default_factory=list, sa_type=JSON, sa_column_kwargs={"server_default": "[]"}
    )
    metrics_changed_at: datetime | None = None
    # By route: when the times of its schedules last changed. No run was expected before that.
    rescheduled_at: dict[str, str] = Field(
        default_factory=dict, sa_type=JSON, sa_column_kwargs={"server_default": "{}"}
    )
    # The metrics whose source last gave a value with no date.
    undated_sources: list[str] | None = Field(default=None, sa_type=JSON)
    paused_at: datetime | None = None
    paused_until: datetime | None = None
    archived_at: datetime | None = None
    # The names of its paused routes, repeated here for whatever sums it up.
    paused_routes: list[str] | None = Field(default=None, sa_type=JSON)

    status: Status = Field(default=Status.NOT_MEASURED, sa_type=choice(Status))
    assessment: str = "{}"
    open_decisions: int = 0
    open_alarms: int = 0
    # Failed runs and ended alarms that interrupted nobody, and wait for a daily message.
    untold_failures: int = Field(default=0, sa_column_kwargs={"server_default": "0"})
    # Its place in a list, which `_rank` keeps in step.
    urgency: int = 0
    # Its readings up to this id are in the days' sums.
    summed_up_to: int = 0
    next_card_for: str | None = None
    # When its number was asked for, while that has not been typed in.
    number_asked_at: datetime | None = None

    checked_on: date | None = None
    # The first of the daily checks in a row that found `checked_status`.
    checked_status_since: date | None = None
    checked_status: Status | None = Field(default=None, sa_type=choice(Status))
    told_status: Status = Field(default=Status.ON_TRACK, sa_type=choice(Status))
    told_at: datetime | None = None

    # Where its commands run.
    folder: str | None = None
    plan_revision: int = 1
    # Fingerprints of the schedules that the operator applied or a person approved.
    sanctioned: list[str] = Field(default_factory=list, sa_type=JSON)
    held_at: datetime | None = None
    # What has been told once: the broken references, and the steps locked for no stated reason.
    breaks_sent: str | None = None
    locks_told: list[str] = Field(default_factory=list, sa_type=JSON)
    plan_review_at: datetime | None = Field(default=None, index=True)

    agent_checked_on: date | None = None
    verdict: str | None = None
    verdict_is_news: bool = False
    narrative: str | None = None
    review_at: datetime | None = None

    next_run_at: datetime | None = Field(default=None, index=True)
    agent_check_due_at: datetime | None = Field(default=None, index=True)
    # When its alarms, and its status, could next change.
    alarms_due_at: datetime | None = Field(default=None, index=True)
    status_due_at: datetime | None = Field(default=None, index=True)
    daily_due_at: datetime | None = Field(default=None, index=True)

    @property
    def on_duty(self) -> str:
        """Who hears of the goal."""
        return self.stand_in or self.owner


def urgency_of(workflow: Workflow) -> int:
    """Its place in a list: those that need someone first, then from the worst status down."""
    status = workflow.status
    needs = (
        workflow.open_decisions,
        status == Status.OFF_TRACK,
        workflow.open_alarms,
        status != Status.ON_TRACK,
    )
    group = 4 if workflow.paused_at else next((place for place, need in enumerate(needs) if need), 5)
    return group * len(_WORST_FIRST) + _WORST_FIRST.index(status)


@event.listens_for(Workflow, "before_insert")
@event.listens_for(Workflow, "before_update")
def _rank(_mapper: object, _connection: object, workflow: Workflow) -> None:
    workflow.urgency = urgency_of(workflow)


class WorkflowUser(WorkflowRow, table=True):
    """An owner, a collaborator or a stand-in of a workflow."""

    __table_args__ = (UniqueConstraint("workflow_id", "user_id"),)

    user_id: str = Field(index=True)


class PastMetrics(WorkflowRow, table=True):
    """A workflow's metrics, with their targets, as they stood until they were changed."""

    __table_args__ = (Index(None, "workflow_id"),)

    since: datetime
    until: datetime
    metrics: str


class Token(WorkflowRow, table=True):
    hash: str = Field(unique=True)
    builder: bool
    # It may pass on the owner's direction, and never an approval.
    for_owner: bool = False
    # A Builder that was started for a question changes nothing.
    may_propose: bool = True
    # For a token that lasts as long as one step of one run.
    run: str | None = None
    step: str | None = None
    # It is from before a hand-over, and only reports.
    former: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    created_at: datetime

    @property
    def is_the_workflows_own(self) -> bool:
        """Whether it is a lasting one, such as a cron job keeps."""
        return self.id is not None and self.run is None and not self.builder


class Membership(StrEnum):
    UNKNOWN = "unknown"
    MEMBER = "member"
    # Guests, people of other organisations and bots.
    OUTSIDER = "outsider"
    DEACTIVATED = "deactivated"


class Person(SQLModel, table=True):
    id: str = Field(primary_key=True)
    name: str = ""
    timezone: str = "UTC"
    membership: Membership = Field(default=Membership.UNKNOWN, sa_type=choice(Membership))
    workspace_admin: bool = False
    named_admin: bool = False
    looked_up_at: datetime | None = None
    look_up_at: datetime | None = Field(default=None, index=True)

    dm_channel: str | None = None
    last_workflow_id: int | None = Field(default=None, foreign_key="workflow.id", ondelete="SET NULL")
    told_at: datetime
    joined_daily_on: date | None = None


class Absence(Row, table=True):
    user_id: str = Field(index=True)
    stand_in: str
    # What the stand-in has besides the usual.
    spending: bool
    private: bool
    began_at: datetime
    # None once it has ended.
    until: datetime | None = Field(index=True)
    ended_at: datetime | None = None


class TeamSettings(SQLModel, table=True):
    """The operator's settings that use cases need, as of the server's last start. There is one row."""

    id: bool = Field(default=True, primary_key=True)
    # By effect.
    quorums: dict[str, int] = Field(sa_type=JSON)
    # By their kind: the default destinations of alarms, with a mark in place of each secret address.
    destinations: dict[str, list[str]] = Field(sa_type=JSON)


class LastSeen(SQLModel, table=True):
    """When the server was last running, or last hearing Slack."""

    name: str = Field(primary_key=True)
    at: datetime


class Outage(Row, table=True):
    began_at: datetime
    ended_at: datetime = Field(index=True)
    # A time in which no click could arrive, whether or not reports could.
    deaf: bool = False
