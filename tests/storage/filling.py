"""A store with a row in every table: a newsletter that was really used, and a made-up goal for the rest."""

from datetime import UTC, date, datetime, time

from sqlalchemy import JSON, Enum, func, select

from storage.copy_rows import lasting_tables
from storage.tables import Workflow
from tests.agent.kit import newsletter
from tests.storage.kit import connected
from tests.world import CHANNEL, DEV

SAMPLE = "sample"
# So late that nothing made up ever falls due.
VALUES = {
    str: "Made up: é, 日本 and 🎉",
    bool: True,
    bytes: bytes(range(256)),
    int: 2**40,
    float: 0.1,
    datetime: datetime(2100, 1, 2, 3, 4, 5, 678901, UTC),
    date: date(2100, 1, 2),
    time: time(3, 4),
}


async def fill(world):
    """Leaves Pulse stopped. Gives the newsletter."""
    letter = await newsletter(world)
    await world.say("run growth")
    await letter.ask(id="open", blocks="publishing")
    await world.command("digest here", user=DEV, channel=CHANNEL)
    await world.goal(SAMPLE)
    await world.command(f"archive {SAMPLE}", user=DEV)
    await world.stop()
    with connected(world.store) as connection:
        _make_up_rows(connection)
    return letter


def _make_up_rows(connection):
    """Those that belong to a goal go to the archived one, where Pulse has no cause to read them."""
    goals = Workflow.__table__
    newest = {"workflow": connection.execute(goals.select().where(goals.c.slug == SAMPLE)).mappings().one()}
    for table in lasting_tables():
        its_own = select(func.count()).select_from(table)
        if "workflow_id" in table.columns:
            its_own = its_own.where(table.c.workflow_id == newest["workflow"]["id"])
        if not connection.scalar(its_own):
            made_up = [column for column in table.columns if column is not table.autoincrement_column]
            connection.execute(table.insert().values({column: _value(column, newest) for column in made_up}))
        last_first = table.select().order_by(*(key.desc() for key in table.primary_key))
        newest[table.name] = connection.execute(last_first).mappings().first()


def _value(column, newest):
    for key in column.foreign_keys:
        return newest.get(key.column.table.name, {}).get(key.column.name)
    if column.nullable and column.index:
        return None
    if column.name == "view":
        return f'{{"show": "say", "text": "Made up.", "goal": {newest["workflow"]["id"]}}}'
    if isinstance(column.type, Enum):
        return list(column.type.enum_class)[-1]
    if isinstance(column.type, JSON):
        return []
    kind = getattr(column.type, "impl_instance", column.type).python_type
    return next(value for its_kind, value in VALUES.items() if issubclass(kind, its_kind))
