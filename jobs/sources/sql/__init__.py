"""One read-only query, in a thread of its own, on PostgreSQL, SQLite or whatever SQLAlchemy can open."""

import re
from collections.abc import Callable

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from jobs.sources.fetched import Fetched
from jobs.sources.order import Order
from jobs.sources.pacing import in_thread, parsed
from jobs.sources.rows import read_rows
from jobs.sources.sql import other, sqlite
from jobs.sources.sql.query import Result, Stop, require_one_select
from pulse.errors import Refusal

NOT_A_DATABASE = (
    "The source’s database is neither an address nor a file; write it like "
    "postgresql://USER:PASSWORD@HOST:5432/NAME, with any @ in the password as %40, or like data.db."
)


async def fetch(order: Order) -> Fetched:
    names, rows = await select(order)
    return await parsed(lambda: read_rows(names, rows, order))


async def select(order: Order) -> Result:
    url, stop = _url(order.address), Stop()
    run = _runner(url.get_backend_name())
    if run is other.run and not order.by_operator:
        raise Refusal(
            "Only SQLite and PostgreSQL can be readable, since I cannot confine a query on any other."
        )
    query = require_one_select(order.source.sql or "", can_be_read_only=run is not other.run)
    try:
        return await in_thread(lambda: run(url, query, order, stop))
    finally:
        stop.set()


def _runner(backend: str) -> Callable[[URL, str, Order, Stop], Result]:
    if backend in ("postgresql", "postgres"):
        # Its driver takes memory that most servers need not spend.
        from jobs.sources.sql import postgres

        return postgres.run
    return sqlite.run if backend == "sqlite" else other.run


def _url(address: str) -> URL:
    # What looks like a connection's settings may hold a password, so must not be repeated as a file's name.
    if not re.search(r"[:=@]", address):
        return URL.create("sqlite", database=address)
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise Refusal(NOT_A_DATABASE) from None
    if "@" in (url.host or ""):
        raise Refusal(NOT_A_DATABASE)
    return url
