"""One read-only query, in a thread of its own, on PostgreSQL, SQLite or whatever SQLAlchemy can open."""

import re

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from jobs.sources.fetched import Fetched
from jobs.sources.order import Order
from jobs.sources.pacing import in_thread, parsed
from jobs.sources.rows import read_rows
from jobs.sources.sql import other, postgres, sqlite
from jobs.sources.sql.query import Stop, require_one_select
from pulse.errors import Refusal

RUNNERS = {"postgresql": postgres.run, "postgres": postgres.run, "sqlite": sqlite.run}
NOT_A_DATABASE = (
    "The source’s database is neither an address nor a file; write it like "
    "postgresql://USER:PASSWORD@HOST:5432/NAME, with any @ in the password as %40, or like data.db."
)


async def fetch(order: Order) -> Fetched:
    url, stop = _url(order.address), Stop()
    run = RUNNERS.get(url.get_backend_name(), other.run)
    query = require_one_select(order.source.sql or "", can_be_read_only=run is not other.run)
    try:
        names, rows = await in_thread(lambda: run(url, query, order, stop))
    finally:
        stop.set()
    return await parsed(lambda: read_rows(names, rows, order))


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
