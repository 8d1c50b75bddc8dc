"""Opens either kind of database, at the newest schema."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import URL, Connection, Engine, inspect, text

from storage import disk, postgres, sqlite

if TYPE_CHECKING:
    from alembic.config import Config

VERSIONS = Path(__file__).with_name("migrations") / "versions"
# A SQLite file, or a PostgreSQL database.
Place = Path | URL


class NewerSchema(Exception):
    """The database was written by a later Pulse."""


class NotUnicode(Exception):
    """The database was created with an encoding that cannot hold everyone's words."""


def connect(place: Place, revision: str, *, writing: bool) -> Engine:
    if isinstance(place, URL):
        engine = postgres.connect(place, writing=writing, revision=revision)
    else:
        engine = sqlite.connect(place, writing=writing)
    if writing:
        disk.watch(engine)
    return engine


def in_transaction(connection: Connection) -> bool:
    """Asks the driver whether the transaction stands. SQLAlchemy misses one that was dropped or spoilt."""
    if connection.invalidated or not (driver := connection.connection.driver_connection):
        return False
    if connection.dialect.name == "postgresql":
        return bool(driver.info.transaction_status.name == "INTRANS")
    return bool(driver.in_transaction)


def alembic_config(connection: Connection | None = None) -> "Config":
    # Alembic takes 8 MB and a fifth of a second to import, and is needed only to upgrade.
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "storage:migrations")
    return config


def revisions() -> list[str]:
    """The schema's revisions, newest first. Each is the number that starts a migration's file name."""
    return sorted((file.name.partition("_")[0] for file in VERSIONS.glob("[0-9]*.py")), reverse=True)


def migrate(place: Place, to: str | None = None) -> str:
    """Upgrades the schema and gives its revision. It holds the write lock, so replicas may start together."""
    known = revisions()
    to = to or known[0]
    if isinstance(place, URL):
        engine = postgres.connect(place, writing=True, revision=None)
    else:
        # SQLite alters a table by dropping it, which would delete every row that refers to it.
        engine = sqlite.connect(place, writing=True, foreign_keys=False)
    try:
        with engine.begin() as connection:
            if isinstance(place, URL) and connection.scalar(text("SHOW server_encoding")) != "UTF8":
                raise NotUnicode
            current = _revision_of(connection)
            if current and current not in known:
                raise NewerSchema(current)
            if current != to:
                from alembic import command

                command.upgrade(alembic_config(connection), to)
    finally:
        engine.dispose()
    return to


def _revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
