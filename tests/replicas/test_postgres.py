"""PostgreSQL itself: a wrong address, a restart, and a replica that freezes while it writes."""

import asyncio
from contextlib import closing
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import make_url

from bot.admin.store import open_store
from bot.config.settings import Settings
from bot.workflows import uptime
from pulse.errors import Refusal
from storage.database import Database
from storage.postgres import WRITE_LOCK, Unreachable
from tests.agent.kit import newsletter, ran
from tests.agent.loop.kit import mid_turn, shown
from tests.facts import Mentions
from tests.replicas.kit import through
from tests.servers import PASSWORD
from tests.storage.kit import sql
from tests.work.kit import begin, finish, with_steps
from tests.world import DEV


@pytest.fixture
def database(database_url):
    with closing(Database(make_url(database_url))) as database:
        yield database


def refusal_of(url, home):
    with pytest.raises(Refusal) as refused:
        open_store(Settings(_env_file=None, pulse_home=home, pulse_database_url=url))
    return str(refused.value)


@pytest.mark.parametrize(
    ("right", "wrong", "says"),
    [
        ("postgresql:", "mysql:", "is not a PostgreSQL address; write it like"),
        ("postgresql://", "", "is not a PostgreSQL address"),
        ("@", "@more@", "any @ in the password as %40"),
        (".1:", ".1:port", "is not a PostgreSQL address"),
        ("@", "-mistyped@", "refuses the user or the password"),
        ("/migrated", "/missing", "does not exist; make it with `createdb`"),
        ("/migrated", "/migrated?sslmod=require", "an option that PostgreSQL does not take"),
    ],
)
def test_a_wrong_address_gets_a_sentence_without_the_password(postgres, tmp_path, right, wrong, says):
    refusal = refusal_of(postgres.url("migrated").replace(right, wrong), tmp_path)
    assert (says in refusal, "PULSE_DATABASE_URL" in refusal, PASSWORD in refusal) == (True, True, False)


def test_a_database_that_is_not_in_utf8_is_refused(postgres, tmp_path):
    assert "not in UTF-8" in refusal_of(postgres.empty_database("ENCODING LATIN1"), tmp_path)


def test_a_server_that_is_not_running_is_named(postgres, tmp_path):
    postgres.stop()
    assert "PostgreSQL is running" in refusal_of(postgres.url("migrated"), tmp_path)


async def test_replicas_that_start_together_on_an_empty_database_all_serve(postgres, machine):
    machine.use_http_mode()
    machine.env["PULSE_DATABASE_URL"] = postgres.empty_database()
    starting = [await machine.start("pulse", "serve") for _ in range(3)]
    assert [(await (await each.announced()).get("/healthz"))[0] for each in starting] == [200] * 3


async def test_while_it_is_down_reports_are_refused_and_afterwards_they_are_taken(postgres, world, replica):
    letter = await world.goal()
    sides = letter, through(await replica(), letter)
    postgres.stop()
    for side in sides:
        body, headers = {"metric": "subscribers", "value": 1}, {"Authorization": f"Bearer {side.token}"}
        async with side.world.http.post("/v1/readings", json=body, headers=headers) as reply:
            assert (reply.status, await reply.text() == Mentions("cannot reach", "database")) == (503, True)
        async with side.world.http.get("/healthz") as reply:
            assert reply.status == 503
    postgres.start()
    for value, side in enumerate(sides):
        await side.report(6490 + value)
    listed = await letter.get("/v1/readings?metric=subscribers")
    assert [each["value"] for each in listed["readings"]] == [6491, 6490]


async def test_a_restart_amid_writes_loses_none_that_was_acknowledged(postgres, database, database_url):
    acknowledged, refused = [], []

    async def keep_writing(writer):
        while not restarting.done():
            name = f"{writer}-{len(acknowledged)}-{len(refused)}"
            try:
                await database.write(uptime.sign, name)
                acknowledged.append(name)
            except Unreachable:
                refused.append(name)

    await database.write(uptime.sign, "before")
    restarting = asyncio.create_task(asyncio.to_thread(lambda: (postgres.stop(), postgres.start())))
    await asyncio.gather(*map(keep_writing, range(8)))
    await database.write(uptime.sign, "after")
    stored = {name for (name,) in sql(database_url, "SELECT name FROM lastseen")}
    assert refused
    assert {"before", "after", *acknowledged} <= stored


async def test_a_run_and_a_turn_outlast_a_restart(model, postgres, world, latch):
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run growth")
    held, _ = await mid_turn(model, world)
    postgres.stop()
    held.release()
    latch.release()
    await latch.deserted()
    await asyncio.to_thread(postgres.start)
    await finish(world)
    result = "The run of growth succeeded. It measured 6,500 subscribers."
    assert {"First answer.", result} <= set(shown(world.dms()))
    assert (ran(letter), len(model.asked("talk"))) == (["measure", "draft", "publish"], 1)


async def test_a_long_time_without_it_is_downtime_for_which_no_workflow_is_blamed(postgres, world):
    letter = await world.goal()
    await letter.report(6490)
    postgres.stop()
    await world.pulse.schedule.tick()
    await world.pulse.services.background.idle()
    world._frozen.tick(timedelta(days=4))
    postgres.start()
    await world.settle()
    assert shown(world.news(DEV))[0] == Mentions("down", "4 days")
    assert await letter.alarms() == []


async def test_a_replica_that_freezes_in_a_write_holds_the_others_up_only_briefly(database, database_url):
    with closing(Database(make_url(database_url))) as frozen, pytest.raises(Unreachable):  # noqa: SIM117
        with frozen.transaction() as tx:
            uptime.sign(tx, "frozen")
            tx.flush()
            await database.write(uptime.sign, "other")
    assert sql(database_url, "SELECT name FROM lastseen") == [("other",)]


async def test_so_does_one_that_freezes_half_way_through_a_statement(database, database_url):
    with closing(psycopg.connect(database_url)) as frozen:
        frozen.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
        frozen.pgconn.enter_pipeline_mode()
        frozen.pgconn.send_query_params(b"SELECT 1", None)
        frozen.pgconn.send_flush_request()
        frozen.pgconn.flush()
        with pytest.raises(Unreachable):
            await database.write(uptime.sign, "held up")
        await database.write(uptime.sign, "other")
    assert sql(database_url, "SELECT name FROM lastseen") == [("other",)]


async def test_a_replica_that_a_newer_one_has_overtaken_touches_nothing(database, database_url):
    sql(database_url, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Unreachable, match="a newer Pulse has upgraded the database"):
        await database.write(uptime.sign, "old")
    assert sql(database_url, "SELECT name FROM lastseen") == []
