"""What was unusual about a metric, and the notes that help to explain it."""

from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from storage.tables.base import WorkflowRow, choice


class AnomalyAnswer(StrEnum):
    REAL = "real"
    BROKEN = "broken"
    NEW_NORMAL = "new_normal"


class Anomaly(WorkflowRow, table=True):
    """A stretch of a metric's days that were unusual in one way."""

    __table_args__ = (Index(None, "workflow_id", "ended"),)

    metric: str
    # A member of `bot.metrics.anomalies.Shape`.
    shape: str
    first_day: date
    last_day: date
    # The last day's figure, and what would have been usual on that day.
    value: float
    low: float
    usual: float
    high: float
    answer: AnomalyAnswer | None = Field(default=None, sa_type=choice(AnomalyAnswer))
    # Its metric is no longer compared with the days before it.
    ended: bool = False


class Note(WorkflowRow, table=True):
    """Something that happened on a day, such as a deploy, a campaign or a holiday."""

    __table_args__ = (Index(None, "workflow_id", "day"),)

    text: str
    at: datetime
    day: date
    # None if the workflow sent it.
    person: str | None = None
