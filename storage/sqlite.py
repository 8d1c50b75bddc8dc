"""The store as one file, for one server."""

from pathlib import Path
from sqlite3 import Connection as SqliteConnection

from sqlalchemy import URL, Connection, Engine, create_engine, event

PRAGMAS = ("busy_timeout = 15000", "journal_mode = WAL", "synchronous = FULL")
# Each commit empties a reader's cache, so a larger one would only hold memory.
READING = ("query_only = on", "cache_size = -256")
# A savepoint's copies of pages stay out of files, and a page that changes often is checkpointed less often.
WRITING = ("temp_store = MEMORY", "wal_autocheckpoint = 4000")


def connect(path: Path, *, writing: bool, foreign_keys: bool = True) -> Engine:
    # Parameters hold people's words and ping keys, which an error in the log must not repeat.
    engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: SqliteConnection, _record: object) -> None:
        # The driver's own BEGIN comes too late for savepoints and for reads.
        connection.isolation_level = None
        for pragma in (*PRAGMAS, f"foreign_keys = {foreign_keys}", *(WRITING if writing else READING)):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer that took its lock later would fail, not wait, when another process wrote first.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine
