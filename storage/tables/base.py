"""What all tables share, and what makes them behave alike on SQLite and on PostgreSQL."""

from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Dialect, Enum, Integer, MetaData, String, Table, TypeDecorator, event
from sqlalchemy.types import TypeEngine
from sqlmodel import AutoString, Field, SQLModel

# SQLite can alter a constraint only if it has a name.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}


def as_stored(text: str) -> str:
    """PostgreSQL cannot hold a NUL."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


class Words(TypeDecorator[str]):
    """Text that sorts by code point whatever the server's locale."""

    impl = String
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[str]:
        return String(collation="C" if dialect.name == "postgresql" else None)

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return as_stored(value) if isinstance(value, str) else value


@event.listens_for(Table, "after_parent_attach")
def _make_portable(table: Table, metadata: MetaData) -> None:
    if metadata is not SQLModel.metadata:
        return
    for column in table.columns:
        if isinstance(column.type, AutoString):
            column.type = Words()
        elif isinstance(column.type, Integer):
            # SQLite's INTEGER has 64 bits, and is the only type that it will count up.
            column.type = BigInteger().with_variant(Integer(), "sqlite")
        elif isinstance(column.type, JSON):
            column.type = JSON(none_as_null=True)
    # Buttons in Slack outlive their rows, so an id is never given twice.
    if "id" in table.columns and isinstance(table.columns["id"].type, Integer):
        table.dialect_kwargs["sqlite_autoincrement"] = True


class Row(SQLModel):
    # The database gives the id at the first flush; nothing reads it before.
    id: int = Field(default=None, primary_key=True)


class WorkflowRow(Row):
    workflow_id: int = Field(foreign_key="workflow.id", ondelete="CASCADE")


def choice(states: type[StrEnum]) -> Any:
    """A column type that stores an enum as plain text, so that a new member needs no migration."""
    return Enum(states, native_enum=False, length=32, values_callable=lambda each: [s.value for s in each])
