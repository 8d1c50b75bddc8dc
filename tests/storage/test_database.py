"""The promises of the store: what is acknowledged is on disk, and one write's fault is its own."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError, OperationalError
from sqlmodel import SQLModel

import storage.tables  # noqa: F401  (fills the metadata)
from bot.errors import Refusal
from storage.database import Database
from storage.signals import signal


@pytest.fixture
def file(tmp_path):
    return tmp_path / "pulse.db"


@pytest.fixture
def database(file):
    with closing(Database(file)) as database:
        with database.transaction() as tx:
            tx.exec(text("CREATE TABLE word (text TEXT PRIMARY KEY)"))
        yield database


def add(tx, word, then=None):
    tx.exec(text("INSERT INTO word VALUES (:word)"), params={"word": word})
    signal(tx, word)
    return then(tx) if then else word


def on_disk(file):
    with closing(sqlite3.connect(file)) as other:
        return [word for (word,) in other.execute("SELECT text FROM word ORDER BY rowid")]


def refuse(_tx):
    raise Refusal("No.")


def test_the_migrations_make_the_tables_that_the_code_declares(file):
    with closing(Database(file)) as database, database.transaction() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection()), SQLModel.metadata) == []


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (refuse, Refusal),
        (lambda tx: add(tx, "before"), IntegrityError),
        (lambda tx: tx.exec(text("SELECT abs(-9223372036854775807 - 1)")).all(), OperationalError),
        (lambda tx: next(iter([])), RuntimeError),
    ],
)
async def test_a_bad_write_is_undone_whole_and_the_others_of_its_commit_stand(database, file, fault, raised):
    woken = []
    with database.signals.listening("bad", lambda: woken.append("bad")):
        writes = (
            database.write(add, "before"),
            database.write(add, "bad", fault),
            database.write(add, "after"),
        )
        before, bad, after = await asyncio.gather(*writes, return_exceptions=True)
    assert (before, type(bad), after, woken) == ("before", raised, "after", [])
    assert on_disk(file) == ["before", "after"]


async def test_a_full_disk_acknowledges_nothing_that_it_dropped_and_later_writes_work(database, file):
    await database.write(lambda tx: tx.exec(text("PRAGMA max_page_count = 1")).all())
    words = "before", "x" * 100_000, "after"
    results = await asyncio.gather(*(database.write(add, word) for word in words), return_exceptions=True)
    assert isinstance(results[1], OperationalError)
    assert on_disk(file) == [each for each in results if isinstance(each, str)]
    assert await database.write(add, "later") == "later"


async def test_a_crowd_of_writes_is_stored_in_order(database, file):
    words = [f"word {number}" for number in range(200)]
    assert await asyncio.gather(*(database.write(add, word) for word in words)) == words == on_disk(file)


async def test_a_wake_up_comes_only_once_its_write_is_on_disk(database, file):
    seen = []
    with database.signals.listening("news", lambda: seen.extend(on_disk(file))):
        await database.write(add, "news")
    assert seen == ["news"]


async def test_a_read_cannot_write(database):
    with pytest.raises(OperationalError, match="readonly"):
        await database.read(add, "sneaked")


async def test_every_commit_is_flushed_to_disk(database):
    assert await database.write(lambda tx: tx.exec(text("PRAGMA synchronous")).scalar()) == 2
