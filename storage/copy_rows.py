"""Copies a store's rows into one of the other kind. It walks the tables, so a new one needs nothing here."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, Table, cast, column, func, select, table
from sqlalchemy.dialects.postgresql import REGCLASS
from sqlmodel import SQLModel

from storage.tables import replicas

ROWS_AT_ONCE = 500
# A store goes on after its backup, and Slack keeps the buttons of rows that the backup never had.
IDS_SKIPPED = 100_000

_sqlite_sequence = table("sqlite_sequence", column("name"), column("seq"))


def all_tables() -> list[Table]:
    """Every table, each after those that it refers to."""
    return SQLModel.metadata.sorted_tables


def lasting_tables() -> list[Table]:
    passing = {each.__tablename__ for each in (replicas.Lease, replicas.Machine, replicas.Placement)}
    return [each for each in all_tables() if each.name not in passing]


def replace_rows(source: Connection, target: Connection) -> None:
    for each in reversed(all_tables()):
        target.execute(each.delete())
    for each in lasting_tables():
        _copy(each, source, target)
    skip_ids(target, last_ids(source), by=0)


def _copy(of: Table, source: Connection, target: Connection) -> None:
    streamed = source.execute(of.select().order_by(*of.primary_key).execution_options(yield_per=ROWS_AT_ONCE))
    for read in streamed.mappings().partitions():
        target.execute(of.insert(), [dict(row) for row in read])


def last_ids(connection: Connection) -> dict[Table, int]:
    counting = (each for each in lasting_tables() if each.autoincrement_column is not None)
    return {each: _last_id(connection, each) for each in counting}


def skip_ids(connection: Connection, given_elsewhere: Mapping[Table, int], by: int = IDS_SKIPPED) -> None:
    """Has each table go on past its own ids and those of another store, leaving a gap."""
    for each, last in last_ids(connection).items():
        _give_ids_after(connection, each, max(last, given_elsewhere[each]) + by)


def _last_id(connection: Connection, of: Table) -> int:
    """The last id that the table gave, though its row may be gone."""
    if connection.dialect.name == "sqlite":
        last = select(_sqlite_sequence.c.seq).where(_sqlite_sequence.c.name == of.name)
        return connection.scalar(last) or 0
    return connection.scalar(select(func.pg_sequence_last_value(_sequence(connection, of)))) or 0


def _give_ids_after(connection: Connection, of: Table, last: int) -> None:
    if connection.dialect.name == "sqlite":
        connection.execute(_sqlite_sequence.delete().where(_sqlite_sequence.c.name == of.name))
        connection.execute(_sqlite_sequence.insert().values(name=of.name, seq=last))
    elif last:
        connection.execute(select(func.setval(_sequence(connection, of), last)))


def _sequence(connection: Connection, of: Table) -> ColumnElement[str]:
    name = func.pg_get_serial_sequence(connection.dialect.identifier_preparer.format_table(of), "id")
    return cast(name, REGCLASS)
