"""Opens the SQLite file, at the newest schema."""

from pathlib import Path
from sqlite3 import Connection as SqliteConnection

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event

PRAGMAS = ("busy_timeout = 15000", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON")


class NewerSchema(Exception):
    """The file was written by a later Pulse."""


def connect(path: Path, *, writing: bool) -> Engine:
    # Parameters hold people's words and ping keys, which an error in the log must not repeat.
    engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: SqliteConnection, _record: object) -> None:
        # The driver's own BEGIN comes too late for savepoints and for reads.
        connection.isolation_level = None
        for pragma in PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        connection.execute(f"PRAGMA query_only = {not writing}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer that took its lock later would fail, not wait, when another process wrote first.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine


def in_transaction(connection: Connection) -> bool:
    """As SQLite has it. SQLAlchemy does not notice a transaction that SQLite has dropped."""
    driver = connection.connection.driver_connection
    return bool(driver and driver.in_transaction)


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "storage:migrations")
    return config


def migrate(engine: Engine) -> None:
    with engine.begin() as connection:
        config = alembic_config(connection)
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        current = MigrationContext.configure(connection).get_current_revision()
        if current and current not in known:
            raise NewerSchema(current)
        if current != known[0]:
            command.upgrade(config, "head")
