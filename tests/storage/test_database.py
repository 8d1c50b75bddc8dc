"""The promises of the store: what is acknowledged is on disk, and one write's fault is its own."""

import asyncio
from contextlib import closing, suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import DatabaseError, IntegrityError, OperationalError
from sqlmodel import SQLModel, select

from pulse.errors import Refusal
from storage.database import Database
from storage.signals import signal
from storage.tables import Incoming
from storage.write_queue import Rank, ranked
from tests.storage.kit import sql
from tests.world import START


@pytest.fixture
def database(place):
    with closing(Database(place)) as database:
        with database.transaction() as tx:
            tx.exec(text("CREATE TABLE word (text TEXT PRIMARY KEY, place INTEGER)"))
        yield database


def add(tx, word, then=None):
    tx.exec(text("INSERT INTO word VALUES (:word, (SELECT count(*) FROM word))"), params={"word": word})
    signal(tx, word)
    return then(tx) if then else word


def on_disk(place):
    return [word for (word,) in sql(place, "SELECT text FROM word ORDER BY place")]


def refuse(_tx):
    raise Refusal("No.")


def test_the_migrations_make_the_tables_that_the_code_declares(place):
    with closing(Database(place)) as database, database.transaction() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection()), SQLModel.metadata) == []


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (refuse, Refusal),
        (lambda tx: add(tx, "before"), IntegrityError),
        (lambda tx: tx.exec(text("SELECT abs(-9223372036854775807 - 1)")).all(), DatabaseError),
        (lambda tx: next(iter([])), RuntimeError),
    ],
)
async def test_a_bad_write_is_undone_whole_and_the_others_of_its_commit_stand(database, place, fault, raised):
    woken = []
    with database.signals.listening("bad", lambda: woken.append("bad")):
        writes = (
            database.write(add, "before"),
            database.write(add, "bad", fault),
            database.write(add, "after"),
        )
        before, bad, after = await asyncio.gather(*writes, return_exceptions=True)
    assert (before, isinstance(bad, raised), after, woken) == ("before", True, "after", [])
    assert on_disk(place) == ["before", "after"]


@pytest.mark.sqlite
async def test_a_full_disk_acknowledges_nothing_that_it_dropped_and_later_writes_work(database, place):
    await database.write(lambda tx: tx.exec(text("PRAGMA max_page_count = 1")).all())
    words = "before", "x" * 100_000, "after"
    results = await asyncio.gather(*(database.write(add, word) for word in words), return_exceptions=True)
    assert isinstance(results[1], OperationalError)
    assert on_disk(place) == [each for each in results if isinstance(each, str)]
    assert await database.write(add, "later") == "later"


async def test_a_crowd_of_writes_is_stored_in_order(database, place):
    words = [f"word {number}" for number in range(200)]
    assert await asyncio.gather(*(database.write(add, word) for word in words)) == words == on_disk(place)


async def test_a_wake_up_comes_only_once_its_write_is_on_disk(database, place):
    seen = []
    with database.signals.listening("news", lambda: seen.extend(on_disk(place))):
        await database.write(add, "news")
    assert seen == ["news"]


async def test_a_read_cannot_write(database):
    with pytest.raises(DatabaseError, match=r"read-?only"):
        await database.read(add, "sneaked")


async def test_every_commit_is_flushed_to_disk(database):
    asked, flushed = ("SHOW synchronous_commit", "on") if database.shared else ("PRAGMA synchronous", 2)
    assert await database.write(lambda tx: tx.exec(text(asked)).scalar()) == flushed


async def test_a_write_that_hides_its_own_error_is_not_acknowledged_in_vain(database, place):
    def hide(tx):
        with suppress(DatabaseError):
            tx.exec(text("SELECT * FROM nowhere"))
        return "hiding"

    writes = database.write(add, "before"), database.write(add, "hiding", hide), database.write(add, "after")
    results = await asyncio.gather(*writes, return_exceptions=True)
    assert on_disk(place) == [each for each in results if isinstance(each, str)]


async def test_any_text_and_any_whole_number_is_stored_and_sorted_alike(database):
    def store_and_read(tx):
        words = ["b", "a\0b", "É", "B", "a", "🎉"]
        tx.add_all(Incoming(id=2**40 + place, key=key, received_at=START) for place, key in enumerate(words))
        with_nul = tx.exec(select(Incoming.id).where(Incoming.key == "a\0b")).one()
        return with_nul, tx.exec(select(Incoming.key).order_by(Incoming.key)).all()

    assert await database.write(store_and_read) == (2**40 + 1, ["B", "a", "a\ufffdb", "b", "É", "🎉"])


@pytest.mark.sqlite
def test_no_table_gives_an_id_twice(database, place):
    """A migration that remakes a table must pass it `table_kwargs={"sqlite_autoincrement": True}`."""
    counting = sql(place, "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
    with_ids = [
        table for table in SQLModel.metadata.tables.values() if table.autoincrement_column is not None
    ]
    assert {name for (name,) in counting} == {table.name for table in with_ids}


async def test_a_request_goes_ahead_of_the_jobs_that_wait(database, place):
    async def job(word):
        with ranked(Rank.JOB):
            await database.write(add, word)

    await asyncio.gather(job("first job"), job("second job"), database.write(add, "click"))
    assert on_disk(place) == ["click", "first job", "second job"]


async def test_a_flood_that_never_ends_keeps_no_job_waiting_for_ever(database, place):
    async def flood():
        with ranked(Rank.FLOOD):
            while True:
                await database.write(lambda _: None)

    floods = [asyncio.create_task(flood()) for _ in range(3)]
    await asyncio.sleep(0)
    with ranked(Rank.JOB):
        await asyncio.wait_for(database.write(add, "job"), 60)
    for each in floods:
        each.cancel()
    await database.finish_writes()
    assert on_disk(place) == ["job"]
