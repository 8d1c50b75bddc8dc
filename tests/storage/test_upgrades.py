"""Whatever a released Pulse stored, this one opens whole."""

import json
import shutil
from contextlib import closing
from importlib import import_module

import pytest

from storage.copy_rows import lasting_tables
from storage.database import Database
from storage.engine import revisions
from tests.operating.machine import ROOT
from tests.storage import release
from tests.storage.kit import contents, place_of, sql

each_release = pytest.mark.parametrize(
    "revision", sorted(file.stem for file in release.FOLDER.glob("*.json"))
)

# On SQLite this drops and remakes the table to which nearly every row refers.
NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9999", "{}"


def upgrade():
    with op.batch_alter_table("workflow") as workflow:
        workflow.add_column(sa.Column("colour", sa.String()))
        workflow.alter_column("soul", nullable=True)
"""


# Deadlines and leases that an upgrade sets afresh, and values that it moves to another column or table.
CONVERTED = {
    "workflow": {"alarms_due_at", "status_due_at", "resumed_at", "schedules_changed_at"},
    "conversation": {"leased_until", "fence"},
    "revision": {"author"},
}


def as_named_now(revision):
    renames = [
        import_module(f"storage.migrations.versions.{name}")
        for name in ("0003_use_plain_names", "0004_keep_state_in_columns", "0007_add_teams")
        if name[:4] > revision
    ]
    for table, rows in release.rows_of(revision).items():
        for migration in renames:
            table = getattr(migration, "TABLES", {}).get(table, table)
            columns = getattr(migration, "COLUMNS", {}).get(table, {})
            rows = [{columns.get(name, name): value for name, value in row.items()} for row in rows]
        yield table, rows


def only(columns, rows):
    return [{column: row[column] for column in columns} for row in rows]


@pytest.fixture
def empty(request, database_url, tmp_path):
    return place_of(database_url and request.getfixturevalue("postgres").empty_database(), tmp_path)


@pytest.fixture
def next_release(tmp_path):
    """The setting with which `pulse` is a release with one more migration."""
    shutil.copytree(ROOT / "storage", tmp_path / "next/storage")
    (tmp_path / "next/storage/migrations/versions/9999_next.py").write_text(
        NEXT_MIGRATION.format(revisions()[0])
    )
    for name in ("blocks", "bot", "handlers", "jobs"):
        (tmp_path / "next" / name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "client", tmp_path / "next/client")
    return {"PYTHONPATH": str(tmp_path / "next/client")}


def test_every_migration_has_a_fixture():
    assert sorted(file.stem for file in release.FOLDER.glob("*.json")) == sorted(revisions()), "make fixture"


def test_the_newest_fixture_has_a_whole_row_in_every_table():
    rows = release.rows_of(revisions()[0])
    columns = {name: set(its[0]) for name, its in rows.items() if its}
    assert columns == {table.name: set(table.columns.keys()) for table in lasting_tables()}, "make fixture"


@each_release
def test_a_released_store_keeps_every_value(revision, empty):
    release.load(revision, empty)
    with closing(Database(empty)) as database:
        assert database.is_intact()
    found = release.as_written(empty)
    for table, rows in as_named_now(revision):
        columns = rows[0].keys() - CONVERTED.get(table, set()) if rows else ()
        assert only(columns, found[table]) == only(columns, rows), table
    authors = [row.get("person") or row["author"] for row in release.rows_of(revision)["revision"]]
    assert [row["person"] or row["author"] for row in found["revision"]] == authors


def test_when_the_schedules_changed_is_kept_for_each_route(empty):
    rows, at = release.rows_of("0001"), "2027-01-03T08:00:00+00:00"
    workflow = rows["workflow"][0]
    schedules = [{"cron": "0 3 * * *", "route": "growth"}, {"cron": "0 4 * * *", "route": ""}]
    spec = json.loads(workflow["spec"]) | {"schedules": schedules}
    workflow.update(spec=json.dumps(spec), schedules_changed_at=at)
    release.load("0001", empty, rows)
    Database(empty).close()
    assert release.as_written(empty)["workflow"][0]["rescheduled_at"] == {"growth": at, "": at}


@each_release
async def test_a_released_backup_is_restored_and_carries_on(revision, stopped_world, pulse):
    world = stopped_world
    release.load(revision, world.home / "old.backup")
    await pulse("restore", "old.backup")
    await world.start()
    assert "6,500 subscribers" in (await world.command("status substack")).shown
    assert "Publish the draft?" in (await world.command("decisions substack")).shown


async def test_the_next_release_migrates_a_store_and_a_backup_and_loses_no_row(
    machine, database_url, next_release
):
    store, backup = database_url or machine.database, machine.folder / "old.backup"
    release.load(revisions()[0], backup)
    as_it_was = backup.read_bytes()

    def sizes():
        return {table: len(rows) for table, rows in contents(store).items() if rows}

    assert (await machine.pulse("restore", backup)).code == 0
    before = sizes()
    for words in (["export", "substack", "exported"], ["restore", backup, "--force"]):
        assert (await machine.pulse(*words, **next_release)).err == ""
        assert (sizes(), sql(store, "SELECT DISTINCT colour FROM workflow")) == (before, [(None,)])
    assert backup.read_bytes() == as_it_was
