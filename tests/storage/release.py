"""Writes the fixture of the present schema, which every later Pulse must open: make fixture."""

import asyncio
import json
from datetime import UTC, date, datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory

from freezegun import freeze_time
from sqlalchemy import func, select

from sandbox.slack import Slack
from storage.engine import migrate, revisions
from tests.storage.filling import fill
from tests.storage.kit import connected, contents, tables_in
from tests.world import START, World, furnish

FOLDER = Path(__file__).with_name("released")


def rows_of(revision, folder=FOLDER):
    return json.loads((folder / f"{revision}.json").read_text())


def as_written(place):
    """Its rows, in the form that a fixture has."""
    return json.loads(json.dumps(contents(place), default=_as_text))


def load(revision, place, rows=None):
    """Makes an empty database into the store that that release left."""
    migrate(place, revision)
    rows = rows or rows_of(revision)
    with connected(place) as connection:
        for table in tables_in(connection):
            for row in rows[table.name]:
                values = {name: _from_text(table.c[name], value) for name, value in row.items()}
                connection.execute(table.insert().values({n: v for n, v in values.items() if v is not None}))
            # PostgreSQL does not count the ids that it is given.
            if connection.dialect.name == "postgresql" and table.autoincrement_column is not None:
                sequence = func.pg_get_serial_sequence(f'"{table.name}"', "id")
                connection.execute(select(func.setval(sequence, func.max(table.c.id))))


def _as_text(moment):
    if isinstance(moment, bytes):
        return moment.hex()
    if isinstance(moment, datetime):
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment.isoformat()


def _from_text(column, value):
    kind = column.type.python_type
    if kind is bytes:
        return bytes.fromhex(value)
    return kind.fromisoformat(value) if value and issubclass(kind, date | time) else value


async def _filled(home):
    slack = Slack()
    furnish(slack)
    with freeze_time(START, real_asyncio=True) as frozen:
        await slack.start()
        world = World(slack, home, frozen)
        await world.start(pulse_redis_url=None)
        await fill(world)
        await slack.stop()
    return as_written(world.store)


def _one_row_a_line(tables):
    def listed(rows):
        return ",".join(f"\n  {json.dumps(row, ensure_ascii=False)}" for row in rows)

    return (
        "{\n" + ",\n".join(f'"{name}": [{listed(rows)}\n]' for name, rows in sorted(tables.items())) + "\n}\n"
    )


def write(file, tables, home):
    file.write_text(_one_row_a_line(tables).replace(str(Path(home).resolve()), "/srv/workflows"))
    print(f"Wrote {file}.")


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        write(FOLDER / f"{revisions()[0]}.json", asyncio.run(_filled(Path(home).resolve())), home)
