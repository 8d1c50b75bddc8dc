"""Adds alerts, absences, quorums, drafts, attachments and past targets."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import UTCDateTime

revision = "0007"
down_revision = "0006"

TABLES = {"logexport": "upload"}
INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    _add_columns()
    _add_tables()
    _move_exports()


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False)


def _add_columns() -> None:
    columns: dict[str, list[sa.Column[Any]]] = {
        "alarm": [sa.Column("taken_by", TEXT)],
        "decision": [
            sa.Column("approvers", sa.JSON()),
            sa.Column("quorum", INTEGER),
            sa.Column("agreements", sa.JSON()),
            sa.Column("draft_version", INTEGER, server_default="0", nullable=False),
            _flag("has_attachments"),
            _flag("spends"),
        ],
        "digest": [sa.Column("weekday", INTEGER)],
        "token": [_flag("former")],
        "workflow": [
            sa.Column("stand_in", TEXT),
            _flag("stand_in_spends"),
            sa.Column("former_ping_key", TEXT),
            sa.Column("former_tokens", sa.JSON()),
            _flag("keeps_reporting"),
            sa.Column("number_asked_at", UTCDateTime()),
        ],
    }
    for table, added in columns.items():
        for column in added:
            op.add_column(table, column)
    # What an older card is the owner's for was not stored, so it is kept from a stand-in as spending is.
    op.execute("UPDATE decision SET spends = owner_only")
    for name in ("stand_in", "former_ping_key"):
        op.create_index(f"ix_workflow_{name}", "workflow", [name])


def _table(
    name: str, needed: dict[str, Any], optional: dict[str, Any], *indexes: str, more: Any = ()
) -> None:
    """Makes a table with an id. A column named TABLE_id refers to that table."""
    columns = {"id": INTEGER} | needed | optional
    op.create_table(
        name,
        *(sa.Column(column, kind, nullable=column in optional) for column, kind in columns.items()),
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        *(
            _reference(name, column)
            for column in columns
            if column.endswith("_id") and columns[column] is INTEGER
        ),
        *more,
        sqlite_autoincrement=True,
    )
    for index in indexes:
        op.create_index("_".join(["ix", name, *index.split()]), name, index.split())


def _reference(table: str, column: str) -> sa.ForeignKeyConstraint:
    target = f"{column.removesuffix('_id')}.id"
    return sa.ForeignKeyConstraint([column], [target], name=f"fk_{table}_{column}", ondelete="CASCADE")


def _add_tables() -> None:
    time, flag, own = UTCDateTime(), sa.Boolean(), {"workflow_id": INTEGER}
    _table(
        "alert",
        own
        | {"alarm_id": INTEGER, "via": sa.String(32), "address": TEXT, "lane": TEXT, "key": TEXT}
        | {"attempts": INTEGER, "reported": flag},
        dict.fromkeys(("announced_at", "ended_at", "due_at", "failing_since"), time)
        | {"ending": TEXT, "event": TEXT},
        *("workflow_id", "lane due_at", "alarm_id", "due_at"),
    )
    _table(
        "absence",
        {"user_id": TEXT, "stand_in": TEXT, "spending": flag, "private": flag, "began_at": time},
        {"until": time, "ended_at": time},
        *("user_id", "until"),
    )
    _table(
        "draft",
        own | {"decision_id": INTEGER, "version": INTEGER, "text": TEXT},
        {"person": TEXT},
        more=[sa.UniqueConstraint("decision_id", "version", name="uq_draft_decision_id_version")],
    )
    _table("pastmetrics", own | {"since": time, "until": time, "metrics": TEXT}, {}, "workflow_id")
    _table(
        "attachment",
        own | {"name": TEXT, "media_type": TEXT, "size": INTEGER, "sha256": TEXT, "at": time},
        {"decision_id": INTEGER, "run": TEXT},
        *("workflow_id run", "decision_id"),
    )
    _table(
        "upload",
        {"person": TEXT, "asked_at": time},
        own | {"view": TEXT, "attachment_id": INTEGER, "thread_ts": TEXT, "due_at": time, "file_id": TEXT},
        *("person", "attachment_id", "due_at"),
    )
    op.create_table(
        "attachmentcontent",
        sa.Column("attachment_id", INTEGER, nullable=False, autoincrement=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("attachment_id", name="pk_attachmentcontent"),
        _reference("attachmentcontent", "attachment_id"),
    )
    op.create_table(
        "teamsettings",
        sa.Column("id", flag, nullable=False),
        sa.Column("quorums", sa.JSON(), nullable=False),
        sa.Column("destinations", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_teamsettings"),
    )


def _move_exports() -> None:
    op.execute(
        """INSERT INTO upload (workflow_id, person, asked_at, due_at, "view")
        SELECT workflow_id, person, asked_at, due_at, '{"show": "log", "goal": ' || workflow_id || '}'
        FROM logexport ORDER BY id"""
    )
    op.drop_table("logexport")
