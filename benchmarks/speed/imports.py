"""Large files dropped in Slack, with another button clicked all the while that they are read."""

import random
from datetime import timedelta
from functools import partial

from benchmarks.speed.controls import press
from benchmarks.speed.load import clicking
from benchmarks.speed.rig import Rig
from benchmarks.speed.tables import Figure, clicks_figure
from blocks.actions import Action, Target
from bot.lib import clock
from tests.history.kit import workbook
from tests.world import ANA

HEADER = ("Date", "Subscribers", "Source")
IS_DONE = "select id from import where id > :id and due_at is null"
IS_JUDGED = "select id from workflow where slug = :slug and status_due_at > :now"


Files = dict[str, tuple[str, bytes]]


def make_files(length: int, seed: int) -> Files:
    """By kind: the goal that it is for, and its content. This takes longer than a socket may stay silent."""
    newest, noise = clock.now().replace(tzinfo=None, microsecond=0) - 100 * clock.DAY, random.Random(seed)

    def rows(apart: timedelta) -> list[tuple[object, ...]]:
        return [(newest - ago * apart, round(noise.uniform(5_000, 7_000), 2), "web") for ago in range(length)]

    lines = (f'{at:%m/%d/%Y %H:%M},"{value:,.2f}",{source}' for at, value, source in rows(4 * clock.HOUR))
    return {
        "csv": ("blog", "\n".join([",".join(HEADER), *lines]).encode()),
        "xlsx": ("podcast", workbook(Data=[HEADER, *rows(15 * clock.MINUTE)])),
    }


async def large_files(rig: Rig, files: Files, length: int) -> list[Figure]:
    figures = []
    for kind, (slug, content) in files.items():
        name, before = f"Import: {length:,} rows of {kind}", rig.newest("import")
        async with clicking(rig) as waits:
            with rig.timed(f"{name}, to the preview"):
                await rig.slack.say(ANA, rig.slack.dm(ANA), slug, attach={f"stats.{kind}": content})
                await rig.until(partial(rig.sql, IS_DONE, id=before))
            file = rig.newest("import")
            version = rig.sql("select version from import where id = :id", id=file)
            with rig.timed(f"{name}, stored"):
                await press(rig, Action.IMPORT, Target(goal=rig.goal(slug), id=file, number=version).value)
                await rig.until(partial(rig.sql, IS_DONE, id=before))
            # The status that follows is part of the import's work.
            await rig.until(partial(rig.sql, IS_JUDGED, slug=slug))
        state = rig.sql("select state || content from import where id = :id", id=file)
        rig.require(rig.sql("select state = 'stored' from import where id = :id", id=file), state)
        rig.record(f"{name}, the slowest other click", max(waits))
        figures.append(clicks_figure(f"Click to acknowledgement, during {length:,} rows of {kind}", waits))
        await rig.rest()
    return figures
