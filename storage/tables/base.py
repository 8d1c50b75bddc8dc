"""What all tables share."""

from enum import StrEnum
from typing import Any

from sqlalchemy import Enum
from sqlmodel import Field, SQLModel

# SQLite can alter a constraint only if it has a name.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}


class Row(SQLModel):
    # The database gives the id at the first flush; nothing reads it before.
    id: int = Field(default=None, primary_key=True)


class WorkflowRow(Row):
    workflow_id: int = Field(foreign_key="workflow.id", ondelete="CASCADE")


def choice(states: type[StrEnum]) -> Any:
    """A column type that stores an enum as plain text, so that a new member needs no migration."""
    return Enum(states, native_enum=False, length=32, values_callable=lambda each: [s.value for s in each])
