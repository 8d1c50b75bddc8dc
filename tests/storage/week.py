"""Records a week of real use: the store, and the messages left in Slack.

Run in a checkout of a release, `python -m tests.storage.week` writes what later versions must carry on from.
"""

import asyncio
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from freezegun import freeze_time

from sandbox.slack import Slack
from storage.engine import revisions
from tests.agent.kit import newsletter
from tests.history.kit import drop, export
from tests.storage import release
from tests.world import BEN, CHANNEL, DEV, START, World, furnish

FOLDER = Path(__file__).with_name("weeks")
LENGTH = timedelta(days=7)
PREFERENCE = {"question": "Which tone?", "options": ["Warm", "Dry"], "kind": "preference"}


async def live(world):
    """Gives each goal's token."""
    letter = await newsletter(world, no_run_after="off")
    shop = await world.goal("shop", metrics={"sales": {"kind": "count", "target": 9000, "by": "2027-03-31"}})
    site = await world.goal("site", metrics={"uptime": {"target": 99, "keep": True}}, no_run_after="off")
    leads = await world.goal("leads", metrics={"leads": {}}, no_run_after="off")
    await world.click(await drop(world, export([10, 20, 30], column="Leads"), text="leads"), "Import")
    await letter.ask(**PREFERENCE, blocks="the draft")
    await world.click(world.news()[-1], "Warm")
    await world.command("digest here", user=DEV, channel=CHANNEL)
    for day in range(1, LENGTH.days + 1):
        await world.wait(days=1, step=timedelta(hours=12))
        await letter.report(6500 + 18 * day)
        await site.report(99.9, "uptime")
        await shop.report(499, "sales")
        await shop.run()
    for amount in (9, 9, 9):
        await shop.report(amount, "sales")
    await site.report(0, "uptime")
    await world.say("status site")
    await shop.run("failed")
    await shop.run("failed", error="The till is down")
    await world.say("report substack 6631")
    await letter.ask(id="draft", blocks="publishing", recommend="Publish", why="It reads well.")
    await world.say("run substack growth", user=BEN)
    await world.command("digest now", user=DEV, channel=CHANNEL)
    return {"substack": letter.token, "shop": shop.token, "site": site.token, "leads": leads.token}


async def _recorded(home):
    slack = Slack()
    furnish(slack)
    with freeze_time(START, real_asyncio=True) as frozen:
        await slack.start()
        world = World(slack, home, frozen)
        await world.start()
        tokens = await live(world)
        await world.stop()
        await slack.stop()
    kept = ("channel", "ts", "thread_ts", "user", "text", "blocks")
    posts = [
        {name: getattr(each, name) for name in kept} for its in slack.posted.values() for each in its.values()
    ]
    return release.as_written(world.store) | {"(posts)": posts, "(tokens)": list(tokens.items())}


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        release.write(FOLDER / f"{revisions()[0]}.json", asyncio.run(_recorded(Path(home).resolve())), home)
