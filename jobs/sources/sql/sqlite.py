"""A query on a SQLite file, which is opened read-only."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from bot.admin.store import files
from bot.lib.validation import shown
from jobs.sources.limits import LARGEST_REPLY
from jobs.sources.order import Order
from jobs.sources.sql.query import ONLY_READS, OWN_STORE, Result, Stop, failed, within_limits
from jobs.workflow_folder import Folder
from pulse.errors import Refusal

# Of SQLite's own machine: a few milliseconds' worth. Each look takes the interpreter's lock.
STEPS_BETWEEN_LOOKS = 200_000


def run(url: URL, query: str, order: Order, stop: Stop) -> Result:
    address = f"{_file(url.database or '', order).as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=order.seconds / 2)) as connection:
            return answer(connection, query, stop)
    except sqlite3.Error as error:
        raise failed(error) from None


def answer(connection: sqlite3.Connection, query: str, stop: Stop) -> Result:
    """Runs a query that can open no other file, and make no value larger than a reply."""
    connection.set_progress_handler(stop.is_set, STEPS_BETWEEN_LOOKS)
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2 * LARGEST_REPLY)
    try:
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
        # An address is the operator's own word for where it is. A file of the folder may be a step's link.
        if not order.by_operator and name == order.source.database:
            folder = Folder(order.folder, order.settings.pulse_home)
            if why := folder.closed_to_readers(name) or ("is a link" if path != folder.path / name else None):
                raise Refusal(f"The database {shown(name)} {why}, so it is not read.")
        if any(own.exists() and own.samefile(path) for own in files(order.settings)):
            raise Refusal(OWN_STORE)
    except (OSError, RuntimeError):
        raise Refusal(f"The source’s database {shown(name)} cannot be read; check its permissions.") from None
    return path
