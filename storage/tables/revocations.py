"""What a restore must know in order not to give back access that was taken away."""

from datetime import datetime

from sqlmodel import Field, SQLModel


class Revocation(SQLModel, table=True):
    """When a goal's credentials were last replaced. It outlives a purge, and so holds no name."""

    # Another store may give the same id, but not at the same moment.
    goal_id: int = Field(primary_key=True)
    goal_created_at: datetime = Field(primary_key=True)
    at: datetime
    purged: bool = False
