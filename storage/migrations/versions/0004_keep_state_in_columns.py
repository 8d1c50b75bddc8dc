"""Keeps in columns what was read from sentences, and records pauses and each poll's connector."""

import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import UTCDateTime

from storage.tables.base import Words

revision = "0004"
down_revision = "0003"

NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
CHOICE = sa.String(32)
# SQLite makes a table afresh to change a constraint or a type, and must still give no id twice.
COUNTS_UP: dict[str, Any] = {"table_kwargs": {"sqlite_autoincrement": True}}
COLUMNS = {"remotestep": {"github_run": "remote_run", "github_attempt": "remote_attempt"}}
SWITCHES = {
    "conversation": ["last_line_failed"],
    "decision": ["past_budget", "provisional"],
    "launch": ["stopping"],
    "wakeup": ["told_to_wait"],
}
TEXTS = {"decision": "overdue_metric", "dailyline": "topic", "revision": "person", "wakeup": "prompted_by"}
# The notes that an alarm's end left for the daily message.
ENDINGS = {
    "not_measured": ["Readings of {metric} are arriving."],
    "stale": ["Readings of {metric} are arriving again."],
    "breach": ["Readings of {metric} are back within the target."],
    "no_run": ["Runs{route} are arriving.", "Runs{route} are arriving again."],
    "failing": ["Runs{route} are succeeding again."],
    "stuck": ["Runs{route} are finishing again."],
}


def upgrade() -> None:
    for table, names in SWITCHES.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False))
    for table, name in TEXTS.items():
        op.add_column(table, sa.Column(name, Words()))
    _record_pauses()
    _mark_untold_readings()
    _name_connectors()
    _convert_runs()
    _convert_decisions()
    _convert_conversations()
    _give_notes_topics()


def _run(statement: str, **values: object) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(statement), values)


def _record_pauses() -> None:
    op.create_table(
        "pause",
        sa.Column("id", NUMBER, nullable=False),
        sa.Column("workflow_id", NUMBER, nullable=False),
        sa.Column("began_at", UTCDateTime(), nullable=False),
        sa.Column("ended_at", UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(["workflow_id"], ["workflow.id"], "fk_pause_workflow_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_pause"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_pause_workflow_id", "pause", ["workflow_id"])
    # When the last pause began is not known, so nothing before its end counts, as before.
    _run(
        """INSERT INTO pause (workflow_id, began_at, ended_at)
        SELECT id, created_at, resumed_at FROM workflow WHERE resumed_at IS NOT NULL"""
    )
    op.drop_column("workflow", "resumed_at")


def _mark_untold_readings() -> None:
    op.add_column("reading", sa.Column("failure_state", CHOICE))
    untold, columns = (
        sa.text("failure_state IS NOT NULL"),
        ["workflow_id", "metric", "state", "failure_state"],
    )
    name = "_".join(["ix_reading", *columns])
    op.create_index(name, "reading", columns, sqlite_where=untold, postgresql_where=untold)


def _name_connectors() -> None:
    op.drop_index("ix_remotestep_github_run", "remotestep")
    for old, new in COLUMNS["remotestep"].items():
        _run(f"ALTER TABLE remotestep RENAME COLUMN {old} TO {new}")
    op.create_index("ix_remotestep_remote_run", "remotestep", ["remote_run"])
    with op.batch_alter_table("poll", **COUNTS_UP) as poll:
        poll.add_column(sa.Column("connector", Words(), server_default="", nullable=False))
        poll.drop_constraint("uq_poll_workflow_id_repo_file", type_="unique")
        poll.create_unique_constraint(
            "uq_poll_workflow_id_connector_repo_file", ["workflow_id", "connector", "repo", "file"]
        )
    _run("UPDATE poll SET connector = 'GitHub'")


def _convert_runs() -> None:
    op.add_column("run", sa.Column("origin", CHOICE, server_default="report", nullable=False))
    _run("UPDATE run SET origin = 'unpaired' WHERE key LIKE 'ping-%'")
    _run("UPDATE run SET origin = 'launch' WHERE id IN (SELECT run_id FROM launch)")
    # A start that never ended is now a failure, but those of the past are no news.
    _run(
        """UPDATE run SET failure_state = 'told' WHERE ended_at IS NULL AND EXISTS (
            SELECT 1 FROM run later WHERE later.workflow_id = run.workflow_id AND later.route = run.route
            AND later.ended_at IS NOT NULL AND later.started_at > run.started_at)"""
    )
    _run("UPDATE launch SET stopping = true WHERE reason IS NOT NULL AND state NOT IN ('ended', 'skipped')")
    _run(
        """UPDATE revision SET person = author, author = 'person'
        WHERE author NOT IN ('pulse', 'builder', 'workflow', 'rule', 'operator')"""
    )
    with op.batch_alter_table("revision", **COUNTS_UP) as revisions:
        revisions.alter_column("author", type_=CHOICE)


def _convert_decisions() -> None:
    _run(
        """UPDATE decision SET past_budget = true, basis = replace(basis, ', past the budget', '')
        WHERE basis LIKE '%, past the budget'"""
    )
    taken = "The workflow took the answer."
    _run("UPDATE decision SET provisional = true WHERE state = 'applied' AND outcome = :taken", taken=taken)
    advised = "state = 'open' AND asker = 'rule' AND recommendation IS NOT NULL"
    for id, advice in _run(f"SELECT id, recommendation FROM decision WHERE {advised}").all():
        why = json.loads(advice)["why"] or ""
        if overdue := re.fullmatch(r"This step measures (.+), which has no fresh reading\.", why):
            _run("UPDATE decision SET overdue_metric = :metric WHERE id = :id", metric=overdue[1], id=id)


def _convert_conversations() -> None:
    """Their times need no change: each start-up makes every waiting conversation due afresh."""
    op.add_column("conversation", sa.Column("priority", NUMBER, server_default="0", nullable=False))
    _run(
        """UPDATE conversation SET priority = 1 WHERE due_at IS NOT NULL AND EXISTS (
            SELECT 1 FROM wakeup LEFT JOIN turn ON turn.id = wakeup.turn_id
            WHERE wakeup.conversation_id = conversation.id
            AND wakeup.kind = 'talk' AND turn.ended_at IS NULL)"""
    )
    op.drop_column("conversation", "leased_until")
    op.drop_column("conversation", "fence")
    conversations = sa.table("conversation", sa.column("id"), sa.column("check_lines", sa.JSON))
    for id, lines in op.get_bind().execute(conversations.select()).all():
        if lines and "turn failed" in lines[-1]:
            _run("UPDATE conversation SET last_line_failed = true WHERE id = :id", id=id)
    _run(
        """UPDATE wakeup SET told_to_wait = true
        WHERE placeholder_id IN (SELECT id FROM message WHERE view NOT LIKE '%Looking into it%')"""
    )
    _run(
        "UPDATE review SET summary = substr(summary, 9) WHERE substr(summary, 1, 8) = :lead", lead="Review: "
    )


def _give_notes_topics() -> None:
    noted = """SELECT DISTINCT workflow_id, kind, subject FROM alarm
        WHERE workflow_id IN (SELECT workflow_id FROM dailyline)"""
    for workflow, kind, subject in _run(noted).all():
        names = {"metric": subject.replace("_", " "), "route": subject and f" of the {subject} route"}
        for ending in ENDINGS.get(kind, ()):
            _run(
                "UPDATE dailyline SET topic = :topic WHERE workflow_id = :workflow AND text = :text",
                topic=f"{kind}:{subject}",
                workflow=workflow,
                text=ending.format(**names),
            )
