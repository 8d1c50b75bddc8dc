"""What several servers agree through. Times here are on the database's clock. No backup holds any of it."""

from datetime import datetime

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

import storage.tables.base  # noqa: F401  (its rules apply to the tables that are made after it)


class Lease(SQLModel, table=True):
    """One replica is working on this key of this job."""

    job: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    replica: str
    # New with each claim, so that an earlier holder's writes are told from the present one's.
    fence: str
    until: datetime


class Machine(SQLModel, table=True):
    """A host and a data folder. Replicas that share both can see each other's processes."""

    name: str = Field(primary_key=True)
    seen_at: datetime
    # Workflows' folders that it does not have.
    lacks: list[str] = Field(sa_type=JSON)


class Placement(SQLModel, table=True):
    """A step of this workflow may be running on this machine."""

    workflow_id: int = Field(primary_key=True, foreign_key="workflow.id", ondelete="CASCADE")
    machine: str
