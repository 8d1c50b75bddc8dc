"""Gives tables and columns the names that the code and the docs use."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TABLES = {
    "errand": "buildertask",
    "handoff": "remotestep",
    "lifesign": "lastseen",
    "note": "dailyline",
    "shown": "subscription",
    "steward": "workflowuser",
    "wake": "wakeup",
}
# By the table's new name.
COLUMNS = {
    "launch": {"errand_id": "builder_task_id"},
    "logentry": {"judge_at": "evaluate_at"},
    "mail": {"show": "view"},
    "message": {"show": "view"},
    "remotestep": {"token_digest": "token_hash"},
    "token": {"digest": "hash"},
    "workflow": {
        "check_at": "daily_due_at",
        "fire_at": "next_run_at",
        "judge_at": "status_due_at",
        "standing": "assessment",
        "think_at": "agent_check_due_at",
        "thought_for": "agent_checked_on",
        "watch_at": "alarms_due_at",
    },
}
PREFIXES = {sa.PrimaryKeyConstraint: "pk", sa.ForeignKeyConstraint: "fk", sa.UniqueConstraint: "uq"}


def upgrade() -> None:
    for old, new in TABLES.items():
        op.rename_table(old, new)
    for name, columns in COLUMNS.items():
        for old, new in columns.items():
            op.execute(f'ALTER TABLE {name} RENAME COLUMN "{old}" TO "{new}"')
    # Later migrations find indexes and constraints by name, and those names hold the old ones.
    for name in sorted({*TABLES.values(), *COLUMNS}):
        _rename_indexes(name)
        _rename_constraints(sa.Table(name, sa.MetaData(), autoload_with=op.get_bind()))


def _rename_indexes(table: str) -> None:
    for index in sa.inspect(op.get_bind()).get_indexes(table):
        columns = [str(column) for column in index["column_names"]]
        name = "_".join(["ix", table, *columns])
        if index["name"] != name and "duplicates_constraint" not in index:
            op.drop_index(str(index["name"]), table)
            op.create_index(name, table, columns, unique=index["unique"])


def _rename_constraints(table: sa.Table) -> None:
    renamed = {}
    for each in table.constraints:
        if isinstance(each, sa.PrimaryKeyConstraint | sa.ForeignKeyConstraint | sa.UniqueConstraint):
            columns = [] if each is table.primary_key else each.columns.keys()
            if (name := "_".join([PREFIXES[type(each)], table.name, *columns])) != each.name:
                renamed[each.name], each.name = name, name
    if op.get_bind().dialect.name == "postgresql":
        for old, new in renamed.items():
            op.execute(f"ALTER TABLE {table.name} RENAME CONSTRAINT {old} TO {new}")
    elif renamed:
        _rebuild(table)


def _rebuild(table: sa.Table) -> None:
    """SQLite renames a constraint only by making its table afresh, which must still give no id twice."""
    counter = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
    last_ids = op.get_bind().execute(counter.select().where(counter.c.name == table.name)).mappings().all()
    counts_up = {"sqlite_autoincrement": "id" in table.columns}
    with op.batch_alter_table(table.name, copy_from=table, recreate="always", table_kwargs=counts_up):
        pass
    op.execute(counter.delete().where(counter.c.name == table.name))
    op.bulk_insert(counter, [dict(each) for each in last_ids])
