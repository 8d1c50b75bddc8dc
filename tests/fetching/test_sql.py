"""Queries on a real PostgreSQL and on SQLite files."""

import asyncio
import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.facts import Mentions
from tests.fetching.kit import IMPATIENT, figures, reason
from tests.servers import PASSWORD

ORDERS = """
    create table orders (day date, channel text, total numeric);
    insert into orders values
        ('2024-03-01', 'ads', 10.5), ('2024-03-01', 'ads', 2), ('2024-03-01', 'seo', 0),
        ('2024-03-02', 'ads', 7);
"""
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) "


@pytest.fixture
def warehouse(postgres, monkeypatch):
    url = postgres.empty_database()
    with psycopg.connect(url) as connection:
        connection.execute(ORDERS)
    monkeypatch.setenv("WAREHOUSE", url)
    return url


@pytest.fixture(params=["postgres", "file"])
def shop(request, tmp_path):
    if request.param == "postgres":
        request.getfixturevalue("warehouse")
        return {"database": "${WAREHOUSE}"}
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(ORDERS)
    return {"database": "shop.db", "folder": tmp_path}


async def test_one_value_is_a_reading_and_dated_rows_are_days_with_labels(shop):
    assert await figures(
        sql="-- all; of them\nselect count(*) from orders where channel like '%s%';", **shop
    ) == [(4,)]
    by_day = "select day, channel, sum(total) from orders group by 1, 2 order by 1, 2"
    assert await figures(sql=by_day, **shop) == [
        ("2024-03-01", "ads", 12.5),
        ("2024-03-01", "seo", 0),
        ("2024-03-02", "ads", 7),
    ]
    two = "select sum(total) as revenue, count(*) as sales from orders"
    assert await reason(sql=two, **shop) == Mentions("Several columns", 'column to "revenue" or "sales"')
    assert await figures(sql=two, column="revenue", **shop) == [(19.5,)]


async def test_what_is_not_a_number_is_never_zero_and_nothing_is_written(shop):
    for sql, facts in {
        "select sum(total) from orders where total > 99": ("NULL", "not a number"),
        "select total from orders where total > 99": ("no rows",),
        "select total from orders": ("several numbers", "no date"),
        "select totl from orders": ("query failed", "totl"),
        "delete from orders": ("only reads",),
        "select 1; commit; delete from orders": ("several statements",),
        "with x as (select 1) delete from orders returning 1": ("only reads",),
        ENDLESS + "select i from n": ("over 20,000 rows",),
        ENDLESS + f"select i, '{'x' * 2_000}' from n": ("over 5 MB",),
    }.items():
        assert await reason(sql=sql, **shop) == Mentions(*facts)
    assert await figures(sql="select count(*) from orders", **shop) == [(4,)]


async def test_a_query_that_never_ends_is_stopped(shop):
    said = await reason(sql=ENDLESS + "select count(*) from n", settings=IMPATIENT, **shop)
    assert said == Mentions("did not finish", "1s")


async def test_postgres_counts_days_where_the_goal_is(warehouse):
    sql = "select date_trunc('day', timestamptz '2024-03-02 03:00Z'), 1"
    assert await figures(sql=sql, database="${WAREHOUSE}", zone="America/Denver") == [("2024-03-01", 1)]


async def test_a_database_that_cannot_be_opened_says_why_without_the_password(warehouse, site, monkeypatch):
    for url, facts in {
        warehouse.replace(PASSWORD, "wr0ng-pass"): ("refuses the user or the password",),
        warehouse + "x": ("does not exist",),
        warehouse.replace(PASSWORD, f"p@{PASSWORD}"): ("any @ in the password as %40",),
        f"postgresql://pulse:{PASSWORD}@127.0.0.1:{site.port}/shop": ("could not be reached",),
        f"nosuch://pulse:{PASSWORD}@127.0.0.1:{site.port}/shop": ("driver for nosuch", "not installed"),
    }.items():
        monkeypatch.setenv("WAREHOUSE", url)
        said = await reason(sql="select 1", database="${WAREHOUSE}")
        assert said == Mentions(*facts)
        assert PASSWORD not in said


async def test_a_database_that_freezes_or_dies_keeps_no_other_query_waiting(warehouse, monkeypatch):
    callers = []
    async with await asyncio.start_server(lambda _, writer: callers.append(writer), "127.0.0.1", 0) as frozen:
        silent = {
            "sql": "select 1",
            "database": f"postgresql://127.0.0.1:{frozen.sockets[0].getsockname()[1]}/a",
        }
        hanging = [asyncio.create_task(reason(**silent)) for _ in range(20)]
        answers = await asyncio.gather(*(figures(sql="select 7", database="${WAREHOUSE}") for _ in range(20)))
        assert answers == [[(7,)]] * 20
        assert await reason(settings=IMPATIENT, **silent) == Mentions("did not finish")
        assert not any(each.done() for each in hanging)
        frozen.close()
        for each in callers:
            each.close()
        assert await asyncio.gather(*hanging) == [Mentions("could not be reached")] * 20


async def test_pulses_own_store_is_no_source(warehouse, tmp_path):
    own = {"pulse_database_url": warehouse.replace("127.0.0.1", "localhost")}
    assert await reason(sql="select 1", database="${WAREHOUSE}", settings=own) == Mentions("own store")
    (tmp_path / "pulse.db").touch()
    (tmp_path / "link.db").symlink_to(tmp_path / "pulse.db")
    here = {"sql": "select 1", "folder": tmp_path, "settings": {"pulse_home": tmp_path}}
    assert await reason(database="sqlite:///link.db", **here) == Mentions("own store")
    assert await reason(database="shop.db", **here) == Mentions("shop.db", "is not there")
    assert not (tmp_path / "shop.db").exists()
