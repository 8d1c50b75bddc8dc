"""Adds reminders, and what the agent is shown beside a message."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import UTCDateTime

revision = "0008"
down_revision = "0007"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("turn", sa.Column("light", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("entry", sa.Column("enclosure", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("wakeup", sa.Column("setting", TEXT))
    op.create_table(
        "reminder",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("workflow_id", INTEGER, nullable=False),
        sa.Column("text", TEXT, nullable=False),
        sa.Column("set_at", UTCDateTime(), nullable=False),
        sa.Column("due_at", UTCDateTime()),
        sa.Column("person", TEXT),
        sa.Column("address", TEXT),
        sa.Column("prompted_by", TEXT),
        sa.PrimaryKeyConstraint("id", name="pk_reminder"),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name="fk_reminder_workflow_id", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_reminder_due_at", "reminder", ["due_at"])
    op.create_index("ix_reminder_workflow_id", "reminder", ["workflow_id"])
