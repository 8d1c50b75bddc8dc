"""Adds anomalies, readings' labels, and people's notes."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import UTCDateTime

from storage.tables.base import Words

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create(
        "anomaly",
        "ended",
        *(sa.Column(name, Words(), nullable=False) for name in ("metric", "shape")),
        *(sa.Column(name, sa.Date(), nullable=False) for name in ("first_day", "last_day")),
        *(sa.Column(name, sa.Float(), nullable=False) for name in ("value", "low", "usual", "high")),
        sa.Column("answer", sa.String(32)),
        sa.Column("ended", sa.Boolean(), nullable=False),
    )
    _create(
        "note",
        "day",
        sa.Column("text", Words(), nullable=False),
        sa.Column("at", UTCDateTime(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("person", Words()),
    )
    op.add_column("reading", sa.Column("labels", Words()))
    op.add_column("daysum", sa.Column("parts", Words()))
    op.add_column("route", sa.Column("usual_from", UTCDateTime()))
    op.add_column("workflow", sa.Column("judged_days", sa.JSON(), server_default="{}", nullable=False))
    op.add_column("workflow", sa.Column("checked_status_since", sa.Date()))


def _create(table: str, indexed: str, *columns: sa.Column[Any]) -> None:
    """A table whose rows belong to a workflow."""
    op.create_table(
        table,
        sa.Column("id", ID, nullable=False),
        sa.Column("workflow_id", ID, nullable=False),
        *columns,
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f(f"fk_{table}_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
        sqlite_autoincrement=True,
    )
    op.create_index(f"ix_{table}_workflow_id_{indexed}", table, ["workflow_id", indexed])
