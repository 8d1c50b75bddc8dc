"""A query on a SQLite file, which is opened read-only."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from bot.admin.store import files
from bot.lib.validation import shown
from jobs.sources.order import Order
from jobs.sources.sql.query import ONLY_READS, OWN_STORE, Result, Stop, failed, within_limits
from pulse.errors import Refusal

# Of SQLite's own machine: a few milliseconds' worth. Each look takes the interpreter's lock.
STEPS_BETWEEN_LOOKS = 200_000


def run(url: URL, query: str, order: Order, stop: Stop) -> Result:
    address = f"{_file(url.database or '', order).as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=order.seconds / 2)) as connection:
            connection.set_progress_handler(stop.is_set, STEPS_BETWEEN_LOOKS)
            cursor = connection.execute(query)
            return [each[0] for each in cursor.description or ()], within_limits(cursor, stop)
    except sqlite3.Error as error:
        writes = getattr(error, "sqlite_errorname", "") == "SQLITE_READONLY"
        raise (Refusal(ONLY_READS) if writes else failed(error)) from None


def _file(name: str, order: Order) -> Path:
    try:
        path = Path(name).expanduser()
        if not (order.folder or path.is_absolute()):
            raise Refusal(f"The goal has no folder to find {shown(name)} in; give the file’s full path.")
        path = ((order.folder or Path()) / path).resolve()
        if not path.is_file():
            mend = "give its path from the workflow’s folder, or in full"
            raise Refusal(f"The source’s database {shown(name)} is not there; {mend}.")
        if any(own.exists() and own.samefile(path) for own in files(order.settings)):
            raise Refusal(OWN_STORE)
    except (OSError, RuntimeError):
        raise Refusal(f"The source’s database {shown(name)} cannot be read; check its permissions.") from None
    return path
