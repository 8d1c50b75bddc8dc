"""Looks into a store of either kind from the outside, as another program would."""

from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, MetaData, create_engine, make_url, text


def place_of(url, home):
    return make_url(url) if url else home / "pulse.db"


@contextmanager
def connected(place):
    sqlite = isinstance(place, Path)
    url = URL.create("sqlite", database=str(place)) if sqlite else make_url(place)
    engine = create_engine(url if sqlite else url.set(drivername="postgresql+psycopg"))
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def sql(place, statement):
    with connected(place) as connection:
        result = connection.execute(text(statement))
        return result.all() if result.returns_rows else None


def tables_in(connection):
    """As the database has them, whatever the code declares. Each comes after those that it refers to."""
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]


def contents(place):
    with connected(place) as connection:
        return {
            table.name: [
                row._asdict() for row in connection.execute(table.select().order_by(*table.primary_key))
            ]
            for table in tables_in(connection)
        }
