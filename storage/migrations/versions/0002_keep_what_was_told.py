"""Keeps what was told, collected, replaced and revoked."""

import json
import re

import sqlalchemy as sa
import sqlmodel.sql.sqltypes
from alembic import op

import storage.tables.base

revision = "0002"
down_revision = "0001"


# The success criteria that the form for a new goal wrote.
WRITTEN_CRITERIA = re.compile(
    r"(?m)^## Success Criteria\n\n(Reach .+ by \d+ \w+ \d{4}\."
    r"|At (?:least|most) .+, (?:every (?:week|month|quarter)|at all times)\."
    r"|The number \(.+\) keeps going (?:up|down)\.)$"
)


def upgrade() -> None:
    _add_columns()
    _convert_readings()
    _convert_runs()
    _find_written_criteria()
    # An open card did not say who had asked for it, so only the owner can be known not to have.
    op.execute(
        """UPDATE decision SET owner_only = true WHERE state IN ('open', 'unknown') AND asker = 'rule'
        AND (recommendation LIKE '%asked for it.%' OR recommendation LIKE '%To undo an earlier change.%')"""
    )
    # An alarm that a pause closed comes back when that pause ends.
    op.execute(
        """UPDATE alarm SET closed_at = NULL, dropped = NULL, suspended = true
        WHERE dropped IN ('the goal was paused', 'the goal was archived')
        AND closed_at >= (SELECT coalesce(paused_at, archived_at) FROM workflow WHERE id = workflow_id)"""
    )
    # Every goal is judged by the new rules at once.
    op.execute("UPDATE workflow SET judge_at = created_at, watch_at = created_at WHERE archived_at IS NULL")


def _convert_readings() -> None:
    op.execute(
        """UPDATE reading SET restates = 'moment'
        WHERE NOT whole_day AND id IN (SELECT replaced_by FROM reading WHERE replaced_by IS NOT NULL)"""
    )
    connection = op.get_bind()
    doubted = """SELECT id, spec FROM workflow
        WHERE id IN (SELECT workflow_id FROM reading WHERE state = 'suspect' AND NOT whole_day)"""
    for workflow, spec in connection.execute(sa.text(doubted)).all():
        for name, metric in json.loads(spec)["metrics"].items():
            if metric["kind"] == "count":
                _count_small_amounts(workflow, name)
    # Suspect now means that the doubt is still open.
    op.execute(
        """UPDATE reading SET state = 'dismissed' WHERE state = 'suspect' AND EXISTS (
            SELECT 1 FROM reading later WHERE later.workflow_id = reading.workflow_id
            AND later.metric = reading.metric AND later.state = 'counted' AND later.at >= reading.at
            AND (later.at > reading.at OR later.id > reading.id))"""
    )


def _count_small_amounts(workflow: int, metric: str) -> None:
    """They were doubted for being small. One whose day has since been given a figure stays out of the sum."""
    small = "workflow_id = :workflow AND metric = :metric AND state = 'suspect' AND NOT whole_day"
    statements = (
        f"""UPDATE reading SET replaced_by = (
            SELECT min(figure.id) FROM reading figure WHERE figure.workflow_id = reading.workflow_id
            AND figure.metric = reading.metric AND figure.state = 'counted' AND figure.day = reading.day
            AND figure.whole_day AND figure.id > reading.id) WHERE {small}""",
        f"""UPDATE reading SET state = CASE WHEN replaced_by IS NULL THEN 'counted' ELSE 'replaced' END
            WHERE {small}""",
        "DELETE FROM daysum WHERE workflow_id = :workflow",
        "UPDATE workflow SET summed_up_to = 0 WHERE id = :workflow",
    )
    for statement in statements:
        op.get_bind().execute(sa.text(statement), {"workflow": workflow, "metric": metric})


def _convert_runs() -> None:
    # A route that is still failing alarms all the same. What has since been mended is no longer news.
    op.execute("UPDATE run SET failure_state = 'told' WHERE status IN ('failed', 'interrupted')")
    op.execute(
        """UPDATE launch SET log_entry_id = (
            SELECT min(entry.id) FROM logentry entry WHERE entry.workflow_id = launch.workflow_id
            AND entry.at >= launch.at AND entry.what = 'Started a run of ' || launch.name)
        WHERE decision_id IS NULL AND errand_id IS NULL AND authority <> 'schedule'
        AND (person IS NOT NULL OR conversation_id IS NOT NULL)"""
    )
    op.execute(
        """UPDATE logentry SET judge_at = NULL, what = (
            SELECT 'Asked for a run of ' || min(name) || ', which did not start' FROM launch
            WHERE log_entry_id = logentry.id AND state = 'skipped')
        WHERE id IN (SELECT log_entry_id FROM launch WHERE state = 'skipped')"""
    )


def _find_written_criteria() -> None:
    untouched = """SELECT id, soul FROM workflow
        WHERE id IN (SELECT workflow_id FROM logentry WHERE what = 'Set the goal')
        AND id NOT IN (
            SELECT workflow_id FROM logentry
            WHERE what LIKE 'Changed%soul%' OR what LIKE 'A change to%soul%')"""
    goals = sa.table("workflow", sa.column("id"), sa.column("criteria_written", sa.JSON))
    for workflow, soul in op.get_bind().execute(sa.text(untouched)).all():
        if written := WRITTEN_CRITERIA.search(soul):
            op.execute(goals.update().where(goals.c.id == workflow).values(criteria_written=[written[1]]))


def _add_columns() -> None:
    op.create_table(
        "revocation",
        sa.Column("goal_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("goal_created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("purged", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("goal_id", "goal_created_at", name=op.f("pk_revocation")),
    )
    op.create_table(
        "notice",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("user_id", storage.tables.base.Words(), nullable=False),
        sa.Column("batch", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("roundup", storage.tables.base.Words(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_notice_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_notice")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("notice") as batch_op:
        batch_op.create_index(batch_op.f("ix_notice_roundup"), ["roundup"], unique=False)
        batch_op.create_index(batch_op.f("ix_notice_user_id_at"), ["user_id", "at"], unique=False)
        batch_op.create_index(batch_op.f("ix_notice_workflow_id"), ["workflow_id"], unique=False)

    with op.batch_alter_table("alarm") as batch_op:
        batch_op.add_column(sa.Column("told", sa.Boolean(), server_default="1", nullable=False))
        batch_op.add_column(sa.Column("suspended", sa.Boolean(), server_default="0", nullable=False))
        batch_op.add_column(sa.Column("ran_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True))

    with op.batch_alter_table("conversation") as batch_op:
        batch_op.add_column(sa.Column("held_since", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True))

    with op.batch_alter_table("decision") as batch_op:
        batch_op.add_column(sa.Column("unmasked", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("requesters", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("collector", storage.tables.base.Words(), nullable=True))

    with op.batch_alter_table("digest") as batch_op:
        batch_op.add_column(sa.Column("told_empty", sa.Boolean(), server_default="0", nullable=False))

    # SQLite makes the table afresh for a foreign key, and must still give no id twice.
    with op.batch_alter_table("launch", table_kwargs={"sqlite_autoincrement": True}) as batch_op:
        batch_op.add_column(
            sa.Column("log_entry_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True)
        )
        batch_op.add_column(sa.Column("unmeasured", sa.JSON(none_as_null=True), nullable=True))
        batch_op.create_index(batch_op.f("ix_launch_log_entry_id"), ["log_entry_id"], unique=False)
        batch_op.create_foreign_key(
            batch_op.f("fk_launch_log_entry_id"), "logentry", ["log_entry_id"], ["id"], ondelete="SET NULL"
        )

    with op.batch_alter_table("message") as batch_op:
        batch_op.add_column(sa.Column("held_since", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True))
        batch_op.add_column(sa.Column("stuck", sa.Boolean(), server_default="0", nullable=False))
        batch_op.add_column(sa.Column("news", sa.Boolean(), server_default="0", nullable=False))

    with op.batch_alter_table("modelstate") as batch_op:
        batch_op.add_column(sa.Column("price", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("refused_on", sa.Date(), nullable=True))

    with op.batch_alter_table("reading") as batch_op:
        batch_op.add_column(sa.Column("source", storage.tables.base.Words(), nullable=True))
        batch_op.add_column(
            sa.Column(
                "restates",
                sa.Enum("moment", "source", name="restates", native_enum=False, length=32),
                nullable=True,
            )
        )
        batch_op.add_column(
            sa.Column(
                "former_state",
                sa.Enum(
                    "counted",
                    "unavailable",
                    "suspect",
                    "dismissed",
                    "waiting",
                    "future",
                    "retracted",
                    "replaced",
                    name="readingstate",
                    native_enum=False,
                    length=32,
                ),
                nullable=True,
            )
        )

    with op.batch_alter_table("route") as batch_op:
        batch_op.add_column(sa.Column("added_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True))

    with op.batch_alter_table("run") as batch_op:
        batch_op.add_column(
            sa.Column(
                "failure_state",
                sa.Enum("new", "tolerated", "told", name="failurestate", native_enum=False, length=32),
                server_default="new",
                nullable=False,
            )
        )
        batch_op.add_column(sa.Column("warnings", sa.JSON(none_as_null=True), nullable=True))
        batch_op.create_index(
            batch_op.f("ix_run_workflow_id_failure_state"),
            ["workflow_id", "failure_state"],
            unique=False,
            sqlite_where=sa.text("status IN ('failed', 'interrupted') AND NOT stopped"),
            postgresql_where=sa.text("status IN ('failed', 'interrupted') AND NOT stopped"),
        )

    with op.batch_alter_table("turn") as batch_op:
        batch_op.add_column(sa.Column("cut_off", sa.Boolean(), server_default="0", nullable=False))

    with op.batch_alter_table("workflow") as batch_op:
        batch_op.add_column(
            sa.Column("starts", sa.JSON(none_as_null=True), server_default="{}", nullable=False)
        )
        batch_op.add_column(
            sa.Column("openings", sa.JSON(none_as_null=True), server_default="{}", nullable=False)
        )
        batch_op.add_column(
            sa.Column("criteria_written", sa.JSON(none_as_null=True), server_default="[]", nullable=False)
        )
        batch_op.add_column(
            sa.Column(
                "untold_failures",
                sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
                server_default="0",
                nullable=False,
            )
        )
