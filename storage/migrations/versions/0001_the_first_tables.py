"""The first tables"""

import sqlalchemy as sa
import sqlmodel.sql.sqltypes
from alembic import op

import storage.tables.base

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "digest",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("channel", storage.tables.base.Words(), nullable=False),
        sa.Column("by_email", sa.Boolean(), nullable=False),
        sa.Column("at", sa.Time(), nullable=False),
        sa.Column("timezone", storage.tables.base.Words(), nullable=False),
        sa.Column("workflow_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("sent_on", sa.Date(), nullable=True),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_digest")),
        sa.UniqueConstraint("channel", name=op.f("uq_digest_channel")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("digest", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_digest_due_at"), ["due_at"], unique=False)

    op.create_table(
        "incoming",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column("received_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("waiting_in", storage.tables.base.Words(), nullable=True),
        sa.Column("thread_ts", storage.tables.base.Words(), nullable=True),
        sa.Column("body", storage.tables.base.Words(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_incoming")),
        sa.UniqueConstraint("key", name=op.f("uq_incoming_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("incoming", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_incoming_waiting_in_received_at"), ["waiting_in", "received_at"], unique=False
        )

    op.create_table(
        "lease",
        sa.Column("job", storage.tables.base.Words(), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column("replica", storage.tables.base.Words(), nullable=False),
        sa.Column("fence", storage.tables.base.Words(), nullable=False),
        sa.Column("until", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("job", "key", name=op.f("pk_lease")),
    )
    op.create_table(
        "lifesign",
        sa.Column("name", storage.tables.base.Words(), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_lifesign")),
    )
    op.create_table(
        "machine",
        sa.Column("name", storage.tables.base.Words(), nullable=False),
        sa.Column("seen_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("lacks", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_machine")),
    )
    op.create_table(
        "mail",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column("user_id", storage.tables.base.Words(), nullable=False),
        sa.Column("address", storage.tables.base.Words(), nullable=False),
        sa.Column("show", storage.tables.base.Words(), nullable=True),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("attempts", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("failure", storage.tables.base.Words(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_mail")),
        sa.UniqueConstraint("key", name=op.f("uq_mail_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("mail", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_mail_due_at"), ["due_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_mail_user_id"), ["user_id"], unique=False)

    op.create_table(
        "message",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column("show", storage.tables.base.Words(), nullable=False),
        sa.Column(
            "via",
            sa.Enum(
                "dm",
                "channel",
                "ephemeral",
                "response",
                "replacement",
                "home",
                name="via",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("lane", storage.tables.base.Words(), nullable=False),
        sa.Column("user_id", storage.tables.base.Words(), nullable=True),
        sa.Column("channel", storage.tables.base.Words(), nullable=True),
        sa.Column("thread_ts", storage.tables.base.Words(), nullable=True),
        sa.Column("response_url", storage.tables.base.Words(), nullable=True),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("version", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("attempts", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("unsure_since", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("ts", storage.tables.base.Words(), nullable=True),
        sa.Column("drawn", storage.tables.base.Words(), nullable=True),
        sa.Column("failure", storage.tables.base.Words(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_message")),
        sa.UniqueConstraint("key", name=op.f("uq_message_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("message", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_message_channel_ts"), ["channel", "ts"], unique=False)
        batch_op.create_index(batch_op.f("ix_message_due_at"), ["due_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_message_lane_due_at"), ["lane", "due_at"], unique=False)

    op.create_table(
        "modelstate",
        sa.Column("name", storage.tables.base.Words(), nullable=False),
        sa.Column("goal_daily_usd", sa.Float(), nullable=False),
        sa.Column("monthly_usd", sa.Float(), nullable=False),
        sa.Column("down_since", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("mend", storage.tables.base.Words(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_modelstate")),
    )
    op.create_table(
        "outage",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("began_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("ended_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("deaf", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_outage")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("outage", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_outage_ended_at"), ["ended_at"], unique=False)

    op.create_table(
        "workflow",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("slug", storage.tables.base.Words(), nullable=False),
        sa.Column("spec", storage.tables.base.Words(), nullable=False),
        sa.Column("soul", storage.tables.base.Words(), nullable=False),
        sa.Column("applied", storage.tables.base.Words(), nullable=True),
        sa.Column("exported", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("name", storage.tables.base.Words(), nullable=False),
        sa.Column("name_as_typed", storage.tables.base.Words(), nullable=False),
        sa.Column("owner", storage.tables.base.Words(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("timezone", storage.tables.base.Words(), nullable=False),
        sa.Column("ping_key", storage.tables.base.Words(), nullable=True),
        sa.Column("signing_secret", storage.tables.base.Words(), nullable=False),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("goal_set_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("metrics_changed_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("schedules_changed_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("paused_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("paused_until", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("resumed_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("archived_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column(
            "status",
            sa.Enum(
                "off_track",
                "not_measured",
                "at_risk",
                "on_track",
                name="status",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("standing", storage.tables.base.Words(), nullable=False),
        sa.Column("open_decisions", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("open_alarms", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("urgency", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("summed_up_to", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("next_card_for", storage.tables.base.Words(), nullable=True),
        sa.Column("checked_on", sa.Date(), nullable=True),
        sa.Column(
            "checked_status",
            sa.Enum(
                "off_track",
                "not_measured",
                "at_risk",
                "on_track",
                name="status",
                native_enum=False,
                length=32,
            ),
            nullable=True,
        ),
        sa.Column(
            "told_status",
            sa.Enum(
                "off_track",
                "not_measured",
                "at_risk",
                "on_track",
                name="status",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("told_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("folder", storage.tables.base.Words(), nullable=True),
        sa.Column("plan_revision", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("sanctioned", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("held_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("breaks_sent", storage.tables.base.Words(), nullable=True),
        sa.Column("locks_told", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("plan_review_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("thought_for", sa.Date(), nullable=True),
        sa.Column("verdict", storage.tables.base.Words(), nullable=True),
        sa.Column("verdict_is_news", sa.Boolean(), nullable=False),
        sa.Column("narrative", storage.tables.base.Words(), nullable=True),
        sa.Column("review_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("fire_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("think_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("watch_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("judge_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("check_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workflow")),
        sa.UniqueConstraint("ping_key", name=op.f("uq_workflow_ping_key")),
        sa.UniqueConstraint("slug", name=op.f("uq_workflow_slug")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("workflow", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_workflow_check_at"), ["check_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_workflow_fire_at"), ["fire_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_workflow_judge_at"), ["judge_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_workflow_name"), ["name"], unique=False)
        batch_op.create_index(batch_op.f("ix_workflow_name_as_typed"), ["name_as_typed"], unique=False)
        batch_op.create_index(batch_op.f("ix_workflow_owner"), ["owner"], unique=False)
        batch_op.create_index(batch_op.f("ix_workflow_plan_review_at"), ["plan_review_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_workflow_think_at"), ["think_at"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_workflow_urgency_name_id_private_archived_at"),
            ["urgency", "name", "id", "private", "archived_at"],
            unique=False,
        )
        batch_op.create_index(batch_op.f("ix_workflow_watch_at"), ["watch_at"], unique=False)

    op.create_table(
        "alarm",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "not_measured",
                "stale",
                "no_run",
                "failing",
                "stuck",
                "breach",
                name="alarmkind",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("subject", storage.tables.base.Words(), nullable=False),
        sa.Column("facts", storage.tables.base.Words(), nullable=False),
        sa.Column("opened_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("closed_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("dropped", storage.tables.base.Words(), nullable=True),
        sa.Column("snoozed_until", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("escalate_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("batch", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_alarm_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alarm")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("alarm", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_alarm_batch"), ["batch"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_alarm_workflow_id_closed_at"), ["workflow_id", "closed_at"], unique=False
        )

    op.create_table(
        "concern",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("likeness", storage.tables.base.Words(), nullable=False),
        sa.Column("step", storage.tables.base.Words(), nullable=True),
        sa.Column("summary", storage.tables.base.Words(), nullable=False),
        sa.Column("severity", storage.tables.base.Words(), nullable=False),
        sa.Column("classification", storage.tables.base.Words(), nullable=False),
        sa.Column("impact", storage.tables.base.Words(), nullable=True),
        sa.Column("evidence", storage.tables.base.Words(), nullable=True),
        sa.Column("reproduction", storage.tables.base.Words(), nullable=True),
        sa.Column(
            "state",
            sa.Enum("open", "acknowledged", "resolved", name="concernstate", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("count", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("runs", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("last_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("merged_into", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_concern_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_concern")),
        sa.UniqueConstraint("workflow_id", "likeness", name=op.f("uq_concern_workflow_id_likeness")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "conversation",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "purpose",
            sa.Enum(
                "goal",
                "qa",
                "review",
                "evaluation",
                "plan_review",
                "reflection",
                name="purpose",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("parent_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("address", storage.tables.base.Words(), nullable=True),
        sa.Column("after_failure", sa.Boolean(), nullable=False),
        sa.Column("ended_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("generation", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("began_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("turns", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("tokens", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("frame", storage.tables.base.Words(), nullable=True),
        sa.Column("hand_over", storage.tables.base.Words(), nullable=True),
        sa.Column("check_lines", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("leased_until", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("fence", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("failures", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(
            ["parent_id"], ["conversation.id"], name=op.f("fk_conversation_parent_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_conversation_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_conversation")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("conversation", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_conversation_due_at"), ["due_at"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_conversation_workflow_id_purpose"), ["workflow_id", "purpose"], unique=False
        )

    op.create_table(
        "daysum",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("metric", storage.tables.base.Words(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("listed", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("counted", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("total", sa.Float(), nullable=False),
        sa.Column("last", sa.Float(), nullable=True),
        sa.Column("last_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_daysum_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_daysum")),
        sa.UniqueConstraint("workflow_id", "metric", "day", name=op.f("uq_daysum_workflow_id_metric_day")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "decision",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column(
            "asker",
            sa.Enum("workflow", "builder", "rule", "pulse", name="author", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column(
            "kind",
            sa.Enum("approval", "preference", name="decisionkind", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("question", storage.tables.base.Words(), nullable=False),
        sa.Column("subject", storage.tables.base.Words(), nullable=False),
        sa.Column("options", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("likeness", storage.tables.base.Words(), nullable=False),
        sa.Column("blocks", storage.tables.base.Words(), nullable=True),
        sa.Column("blocking", sa.Boolean(), nullable=False),
        sa.Column("at_once", sa.Boolean(), nullable=False),
        sa.Column("asked_because", storage.tables.base.Words(), nullable=True),
        sa.Column("owner_only", sa.Boolean(), nullable=False),
        sa.Column("may_stand", sa.Boolean(), nullable=False),
        sa.Column("basis", storage.tables.base.Words(), nullable=False),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("expires_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("recommendation", storage.tables.base.Words(), nullable=True),
        sa.Column("default_option", storage.tables.base.Words(), nullable=True),
        sa.Column("default_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("delivered_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column(
            "state",
            sa.Enum(
                "open",
                "answered",
                "applied",
                "failed",
                "unknown",
                "withdrawn",
                "expired",
                name="decisionstate",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("answer", storage.tables.base.Words(), nullable=True),
        sa.Column("closed_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("collected_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("outcome", storage.tables.base.Words(), nullable=True),
        sa.Column("told", sa.Boolean(), nullable=False),
        sa.Column("carded", sa.Boolean(), nullable=False),
        sa.Column("card_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("escalate_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("chased", sa.Boolean(), nullable=False),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_decision_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_decision")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("decision", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_decision_due_at"), ["due_at"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_decision_workflow_id_state"), ["workflow_id", "state"], unique=False
        )

    op.create_table(
        "finding",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("source", storage.tables.base.Words(), nullable=False),
        sa.Column("text", storage.tables.base.Words(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_finding_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_finding")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("finding", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_finding_workflow_id_at"), ["workflow_id", "at"], unique=False)

    op.create_table(
        "focus",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("title", storage.tables.base.Words(), nullable=False),
        sa.Column("work", storage.tables.base.Words(), nullable=False),
        sa.Column("check", storage.tables.base.Words(), nullable=False),
        sa.Column("ends_on", sa.Date(), nullable=False),
        sa.Column(
            "state",
            sa.Enum(
                "new",
                "moving",
                "stuck",
                "done",
                "expired",
                "dropped",
                name="focusstate",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("note", storage.tables.base.Words(), nullable=True),
        sa.Column("closed_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_focus_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_focus")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("focus", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_focus_workflow_id_closed_at"), ["workflow_id", "closed_at"], unique=False
        )

    op.create_table(
        "import",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", storage.tables.base.Words(), nullable=False),
        sa.Column("file_id", storage.tables.base.Words(), nullable=True),
        sa.Column(
            "state",
            sa.Enum(
                "reading",
                "asking",
                "ready",
                "withheld",
                "unreadable",
                "cancelled",
                "stored",
                "undone",
                name="importstate",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("choices", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("version", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("content", storage.tables.base.Words(), nullable=False),
        sa.Column("closed_by", storage.tables.base.Words(), nullable=True),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_import_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("import", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_import_due_at"), ["due_at"], unique=False)

    op.create_table(
        "learning",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "store",
            sa.Enum("learnings", "knowledge", name="store", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("step", storage.tables.base.Words(), nullable=False),
        sa.Column("summary", storage.tables.base.Words(), nullable=False),
        sa.Column("text", storage.tables.base.Words(), nullable=False),
        sa.Column("updated_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_learning_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_learning")),
        sa.UniqueConstraint("workflow_id", "store", "step", name=op.f("uq_learning_workflow_id_store_step")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "logexport",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("person", storage.tables.base.Words(), nullable=False),
        sa.Column("asked_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_logexport_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_logexport")),
        sa.UniqueConstraint("workflow_id", "person", name=op.f("uq_logexport_workflow_id_person")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("logexport", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_logexport_due_at"), ["due_at"], unique=False)

    op.create_table(
        "note",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("text", storage.tables.base.Words(), nullable=False),
        sa.Column("quiet", sa.Boolean(), nullable=False),
        sa.Column("top", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_note_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_note")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("note", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_note_workflow_id"), ["workflow_id"], unique=False)

    op.create_table(
        "person",
        sa.Column("id", storage.tables.base.Words(), nullable=False),
        sa.Column("name", storage.tables.base.Words(), nullable=False),
        sa.Column("timezone", storage.tables.base.Words(), nullable=False),
        sa.Column(
            "membership",
            sa.Enum(
                "unknown",
                "member",
                "outsider",
                "deactivated",
                name="membership",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("workspace_admin", sa.Boolean(), nullable=False),
        sa.Column("named_admin", sa.Boolean(), nullable=False),
        sa.Column("looked_up_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("look_up_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("dm_channel", storage.tables.base.Words(), nullable=True),
        sa.Column("last_workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("told_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("joined_daily_on", sa.Date(), nullable=True),
        sa.ForeignKeyConstraint(
            ["last_workflow_id"],
            ["workflow.id"],
            name=op.f("fk_person_last_workflow_id"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_person")),
    )
    with op.batch_alter_table("person", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_person_look_up_at"), ["look_up_at"], unique=False)

    op.create_table(
        "placement",
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("machine", storage.tables.base.Words(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_placement_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workflow_id", name=op.f("pk_placement")),
    )
    op.create_table(
        "planreview",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("revision", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("rules", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("began_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("ended_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("summary", storage.tables.base.Words(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_planreview_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_planreview")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("planreview", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_planreview_workflow_id_revision"), ["workflow_id", "revision"], unique=False
        )

    op.create_table(
        "poll",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("repo", storage.tables.base.Words(), nullable=False),
        sa.Column("file", storage.tables.base.Words(), nullable=False),
        sa.Column("token", storage.tables.base.Words(), nullable=False),
        sa.Column("watched_since", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("known_until", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("etag", storage.tables.base.Words(), nullable=True),
        sa.Column("seen_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("failing_since", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("limited_until", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("trouble", storage.tables.base.Words(), nullable=True),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_poll_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_poll")),
        sa.UniqueConstraint("workflow_id", "repo", "file", name=op.f("uq_poll_workflow_id_repo_file")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("poll", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_poll_due_at"), ["due_at"], unique=False)

    op.create_table(
        "revision",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("what", storage.tables.base.Words(), nullable=False),
        sa.Column("author", storage.tables.base.Words(), nullable=False),
        sa.Column("reason", storage.tables.base.Words(), nullable=True),
        sa.Column("plan_before", storage.tables.base.Words(), nullable=False),
        sa.Column("plan_after", storage.tables.base.Words(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_revision_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_revision")),
        sa.UniqueConstraint("workflow_id", "number", name=op.f("uq_revision_workflow_id_number")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "route",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", storage.tables.base.Words(), nullable=False),
        sa.Column("heard_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_route_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_route")),
        sa.UniqueConstraint("workflow_id", "name", name=op.f("uq_route_workflow_id_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "run",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column("route", storage.tables.base.Words(), nullable=False),
        sa.Column(
            "status",
            sa.Enum(
                "started",
                "succeeded",
                "failed",
                "interrupted",
                name="runstatus",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("started_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("ended_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("stopped", sa.Boolean(), nullable=False),
        sa.Column("error", storage.tables.base.Words(), nullable=True),
        sa.Column("log", storage.tables.base.Words(), nullable=True),
        sa.Column("cost_usd", sa.Float(), nullable=True),
        sa.Column("steps", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_run_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_run")),
        sa.UniqueConstraint("workflow_id", "key", name=op.f("uq_run_workflow_id_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("run", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_run_workflow_id_route_ended_at"),
            ["workflow_id", "route", "ended_at"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_run_workflow_id_route_started_at"),
            ["workflow_id", "route", "started_at"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_run_workflow_id_started_at"), ["workflow_id", "started_at"], unique=False
        )

    op.create_table(
        "shown",
        sa.Column("topic", storage.tables.base.Words(), nullable=False),
        sa.Column("message_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["message.id"], name=op.f("fk_shown_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("topic", "message_id", name=op.f("pk_shown")),
    )
    with op.batch_alter_table("shown", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_shown_message_id"), ["message_id"], unique=False)

    op.create_table(
        "spend",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("usd", sa.Float(), nullable=False),
        sa.Column("requests", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_spend_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_spend")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("spend", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_spend_day"), ["day"], unique=False)
        batch_op.create_index(batch_op.f("ix_spend_workflow_id_day"), ["workflow_id", "day"], unique=True)

    op.create_table(
        "steward",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("user_id", storage.tables.base.Words(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_steward_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_steward")),
        sa.UniqueConstraint("workflow_id", "user_id", name=op.f("uq_steward_workflow_id_user_id")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("steward", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_steward_user_id"), ["user_id"], unique=False)

    op.create_table(
        "thread",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("channel", storage.tables.base.Words(), nullable=False),
        sa.Column("ts", storage.tables.base.Words(), nullable=False),
        sa.Column("active_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_thread_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_thread")),
        sa.UniqueConstraint("channel", "ts", name=op.f("uq_thread_channel_ts")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("thread", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_thread_active_at"), ["active_at"], unique=False)

    op.create_table(
        "token",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", storage.tables.base.Words(), nullable=False),
        sa.Column("builder", sa.Boolean(), nullable=False),
        sa.Column("for_owner", sa.Boolean(), nullable=False),
        sa.Column("may_propose", sa.Boolean(), nullable=False),
        sa.Column("run", storage.tables.base.Words(), nullable=True),
        sa.Column("step", storage.tables.base.Words(), nullable=True),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_token_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_token")),
        sa.UniqueConstraint("digest", name=op.f("uq_token_digest")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "chore",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "kind",
            sa.Enum("backup", "publish", "notify", name="chorekind", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column(
            "state",
            sa.Enum(
                "waiting",
                "done",
                "partial",
                "failed",
                "skipped",
                name="chorestate",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("reason", storage.tables.base.Words(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["run.id"], name=op.f("fk_chore_run_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_chore_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_chore")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("chore", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_chore_due_at"), ["due_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_chore_run_id"), ["run_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_chore_workflow_id_kind"), ["workflow_id", "kind"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_chore_workflow_id_kind_state"), ["workflow_id", "kind", "state"], unique=False
        )

    op.create_table(
        "decisionkey",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column("fingerprint", storage.tables.base.Words(), nullable=False),
        sa.Column("run", storage.tables.base.Words(), nullable=True),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("decision_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(
            ["decision_id"], ["decision.id"], name=op.f("fk_decisionkey_decision_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_decisionkey_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_decisionkey")),
        sa.UniqueConstraint("workflow_id", "key", name=op.f("uq_decisionkey_workflow_id_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("decisionkey", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_decisionkey_decision_id"), ["decision_id"], unique=False)

    op.create_table(
        "logentry",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("what", storage.tables.base.Words(), nullable=False),
        sa.Column("person", storage.tables.base.Words(), nullable=True),
        sa.Column("why", storage.tables.base.Words(), nullable=True),
        sa.Column("decision_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("by_pulse", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("hypothesis", storage.tables.base.Words(), nullable=True),
        sa.Column("judge_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("outcome", storage.tables.base.Words(), nullable=True),
        sa.ForeignKeyConstraint(
            ["decision_id"], ["decision.id"], name=op.f("fk_logentry_decision_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_logentry_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_logentry")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("logentry", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_logentry_judge_at"), ["judge_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_logentry_workflow_id_at"), ["workflow_id", "at"], unique=False)

    op.create_table(
        "mailbox",
        sa.Column("user_id", storage.tables.base.Words(), nullable=False),
        sa.Column("address", storage.tables.base.Words(), nullable=True),
        sa.Column("daily", sa.Boolean(), nullable=False),
        sa.Column("secret", storage.tables.base.Words(), nullable=False),
        sa.Column("edition", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("claimed", storage.tables.base.Words(), nullable=True),
        sa.Column("claimed_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("code", storage.tables.base.Words(), nullable=True),
        sa.ForeignKeyConstraint(
            ["user_id"], ["person.id"], name=op.f("fk_mailbox_user_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("user_id", name=op.f("pk_mailbox")),
    )
    op.create_table(
        "memoryline",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "section",
            sa.Enum(
                "preferences",
                "decisions",
                "lessons",
                "bets",
                "waiting",
                name="section",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("text", storage.tables.base.Words(), nullable=False),
        sa.Column(
            "source",
            sa.Enum(
                "owner",
                "collaborator",
                "owner via Builder",
                "Builder answer",
                "result",
                "inference",
                name="source",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("person", storage.tables.base.Words(), nullable=True),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("shown_until", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("subject", storage.tables.base.Words(), nullable=True),
        sa.Column(
            "standing_decision_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True
        ),
        sa.ForeignKeyConstraint(
            ["standing_decision_id"],
            ["decision.id"],
            name=op.f("fk_memoryline_standing_decision_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_memoryline_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_memoryline")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("memoryline", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_memoryline_workflow_id_section"), ["workflow_id", "section"], unique=False
        )

    op.create_table(
        "reading",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=True),
        sa.Column("fingerprint", storage.tables.base.Words(), nullable=True),
        sa.Column("metric", storage.tables.base.Words(), nullable=False),
        sa.Column("value", sa.Float(), nullable=True),
        sa.Column("unavailable", storage.tables.base.Words(), nullable=True),
        sa.Column(
            "state",
            sa.Enum(
                "counted",
                "unavailable",
                "suspect",
                "future",
                "retracted",
                "replaced",
                name="readingstate",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("whole_day", sa.Boolean(), nullable=False),
        sa.Column("received_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("run", storage.tables.base.Words(), nullable=True),
        sa.Column("action", storage.tables.base.Words(), nullable=True),
        sa.Column("typed_by", storage.tables.base.Words(), nullable=True),
        sa.Column("replaced_by", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("import_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(
            ["import_id"], ["import.id"], name=op.f("fk_reading_import_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_reading_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reading")),
        sa.UniqueConstraint("workflow_id", "key", name=op.f("uq_reading_workflow_id_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("reading", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_reading_import_id"), ["import_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_reading_workflow_id_id"), ["workflow_id", "id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_reading_workflow_id_metric_at"), ["workflow_id", "metric", "at"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_reading_workflow_id_metric_state_at"),
            ["workflow_id", "metric", "state", "at"],
            unique=False,
        )

    op.create_table(
        "review",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("began_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("ended_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("address", storage.tables.base.Words(), nullable=True),
        sa.Column("modules", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("summary", storage.tables.base.Words(), nullable=True),
        sa.Column("partial", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversation.id"],
            name=op.f("fk_review_conversation_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_review_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_review")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("review", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_review_workflow_id_began_at"), ["workflow_id", "began_at"], unique=False
        )

    op.create_table(
        "turn",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "hand_over",
                "talk",
                "inquiry",
                "carry_out",
                "news",
                "request",
                "check",
                "failed_run",
                "qa",
                "evaluation",
                "plan_review",
                "reflection",
                "review_gate",
                "review_work",
                "review_dashboard",
                "review_finalize",
                name="turnkind",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("began_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("ended_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("failure", storage.tables.base.Words(), nullable=True),
        sa.Column("requests", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("tokens", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("calls", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("owed", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("reminded", sa.Boolean(), nullable=False),
        sa.Column("summary", storage.tables.base.Words(), nullable=True),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversation.id"], name=op.f("fk_turn_conversation_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_turn_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_turn")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("turn", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_turn_conversation_id_ended_at"), ["conversation_id", "ended_at"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_turn_workflow_id_began_at"), ["workflow_id", "began_at"], unique=False
        )

    op.create_table(
        "callback",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("decision_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("url", storage.tables.base.Words(), nullable=False),
        sa.Column("message_id", storage.tables.base.Words(), nullable=False),
        sa.Column("trying_since", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("tries", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("unsure_tries", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["decision_id"], ["decision.id"], name=op.f("fk_callback_decision_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["key_id"], ["decisionkey.id"], name=op.f("fk_callback_key_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_callback_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_callback")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("callback", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_callback_decision_id"), ["decision_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_callback_due_at"), ["due_at"], unique=False)

    op.create_table(
        "entry",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("turn_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("role", storage.tables.base.Words(), nullable=False),
        sa.Column("content", storage.tables.base.Words(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversation.id"],
            name=op.f("fk_entry_conversation_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["turn_id"], ["turn.id"], name=op.f("fk_entry_turn_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_entry")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("entry", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_entry_conversation_id"), ["conversation_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_entry_turn_id"), ["turn_id"], unique=False)

    op.create_table(
        "errand",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column(
            "kind",
            sa.Enum("question", "fix", name="errandkind", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("text", storage.tables.base.Words(), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("in_inbox", sa.Boolean(), nullable=False),
        sa.Column("decision_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("log_entry_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("conversation_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("address", storage.tables.base.Words(), nullable=True),
        sa.Column(
            "state",
            sa.Enum(
                "waiting",
                "taken",
                "done",
                "failed",
                "unknown",
                name="errandstate",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("reply", storage.tables.base.Words(), nullable=True),
        sa.Column("cost_usd", sa.Float(), nullable=True),
        sa.Column("chase_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversation.id"],
            name=op.f("fk_errand_conversation_id"),
            ondelete="SET NULL",
        ),
        sa.ForeignKeyConstraint(
            ["decision_id"], ["decision.id"], name=op.f("fk_errand_decision_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["log_entry_id"], ["logentry.id"], name=op.f("fk_errand_log_entry_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_errand_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_errand")),
        sa.UniqueConstraint("workflow_id", "key", name=op.f("uq_errand_workflow_id_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("errand", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_errand_chase_at"), ["chase_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_errand_workflow_id_at"), ["workflow_id", "at"], unique=False)

    op.create_table(
        "inquiry",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", storage.tables.base.Words(), nullable=False),
        sa.Column(
            "asker",
            sa.Enum("workflow", "builder", "rule", "pulse", name="author", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("run", storage.tables.base.Words(), nullable=True),
        sa.Column("rounds", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("last_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column(
            "next_move",
            sa.Enum("pulse", "asker", "owner", "nobody", name="nextmove", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("levels", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("report", storage.tables.base.Words(), nullable=True),
        sa.Column("log_entry_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("decision_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(
            ["decision_id"], ["decision.id"], name=op.f("fk_inquiry_decision_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["log_entry_id"], ["logentry.id"], name=op.f("fk_inquiry_log_entry_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_inquiry_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_inquiry")),
        sa.UniqueConstraint("workflow_id", "key", name=op.f("uq_inquiry_workflow_id_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("inquiry", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_inquiry_decision_id"), ["decision_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_inquiry_workflow_id_last_at"), ["workflow_id", "last_at"], unique=False
        )

    op.create_table(
        "wake",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "hand_over",
                "talk",
                "inquiry",
                "carry_out",
                "news",
                "request",
                "check",
                "failed_run",
                "qa",
                "evaluation",
                "plan_review",
                "reflection",
                "review_gate",
                "review_work",
                "review_dashboard",
                "review_finalize",
                name="turnkind",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("text", storage.tables.base.Words(), nullable=False),
        sa.Column("about", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("step", storage.tables.base.Words(), nullable=True),
        sa.Column("person", storage.tables.base.Words(), nullable=True),
        sa.Column("quoted", sa.Boolean(), nullable=False),
        sa.Column("for_failure", sa.Boolean(), nullable=False),
        sa.Column("noted", sa.Boolean(), nullable=False),
        sa.Column("plain", storage.tables.base.Words(), nullable=True),
        sa.Column("address", storage.tables.base.Words(), nullable=True),
        sa.Column("reply_to", storage.tables.base.Words(), nullable=True),
        sa.Column("placeholder_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("turn_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversation.id"], name=op.f("fk_wake_conversation_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["placeholder_id"], ["message.id"], name=op.f("fk_wake_placeholder_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["turn_id"], ["turn.id"], name=op.f("fk_wake_turn_id"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_wake_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_wake")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("wake", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_wake_conversation_id_turn_id"), ["conversation_id", "turn_id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_wake_workflow_id_kind_at"), ["workflow_id", "kind", "at"], unique=False
        )

    op.create_table(
        "launch",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("name", storage.tables.base.Words(), nullable=False),
        sa.Column("fingerprint", storage.tables.base.Words(), nullable=False),
        sa.Column("plan_revision", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "authority",
            sa.Enum(
                "owner", "approval", "schedule", "autonomy", name="authority", native_enum=False, length=32
            ),
            nullable=False,
        ),
        sa.Column("person", storage.tables.base.Words(), nullable=True),
        sa.Column("decision_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("conversation_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("address", storage.tables.base.Words(), nullable=True),
        sa.Column("errand_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("unreviewed", sa.Boolean(), nullable=False),
        sa.Column("awaited_review", sa.Boolean(), nullable=False),
        sa.Column(
            "state",
            sa.Enum(
                "queued",
                "running",
                "waiting",
                "ended",
                "skipped",
                name="launchstate",
                native_enum=False,
                length=32,
            ),
            nullable=False,
        ),
        sa.Column("due_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("reason", storage.tables.base.Words(), nullable=True),
        sa.Column("process_group", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("step_ends_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversation.id"],
            name=op.f("fk_launch_conversation_id"),
            ondelete="SET NULL",
        ),
        sa.ForeignKeyConstraint(
            ["decision_id"], ["decision.id"], name=op.f("fk_launch_decision_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["errand_id"], ["errand.id"], name=op.f("fk_launch_errand_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.id"], name=op.f("fk_launch_run_id"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_launch_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_launch")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("launch", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_launch_due_at"), ["due_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_launch_run_id"), ["run_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_launch_workflow_id_at"), ["workflow_id", "at"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_launch_workflow_id_state"), ["workflow_id", "state"], unique=False
        )

    op.create_table(
        "handoff",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("launch_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("step", storage.tables.base.Words(), nullable=False),
        sa.Column("still_to_run", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("token_digest", storage.tables.base.Words(), nullable=True),
        sa.Column(
            "state",
            sa.Enum("waiting", "stuck", "ended", name="handoffstate", native_enum=False, length=32),
            nullable=False,
        ),
        sa.Column("sent_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), nullable=True),
        sa.Column("github_run", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("github_attempt", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("overheard", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["launch_id"], ["launch.id"], name=op.f("fk_handoff_launch_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.id"], name=op.f("fk_handoff_run_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("fk_handoff_workflow_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_handoff")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("handoff", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_handoff_github_run"), ["github_run"], unique=False)
        batch_op.create_index(batch_op.f("ix_handoff_launch_id"), ["launch_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_handoff_run_id"), ["run_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_handoff_token_digest"), ["token_digest"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_handoff_workflow_id_state"), ["workflow_id", "state"], unique=False
        )
