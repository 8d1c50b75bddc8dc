"""Pulse under pressure: floods of each kind of report, and clicks among them."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from statistics import fmean, median

from sqlalchemy import text

from benchmarks.speed import pinger
from benchmarks.speed.controls import press
from benchmarks.speed.pinger import ID
from benchmarks.speed.rig import Rig
from benchmarks.speed.stores import SPARE
from benchmarks.speed.tables import Figure, clicks_figure, ms
from blocks.actions import Action, Target
from tests.world import ANA

PINGED_GOALS = 100
BETWEEN_CLICKS = 0.02
# Of every kind of metric, where the store has a crowd.
_PINGED = f"""
    select slug, ping_key from workflow where archived_at is null and slug != '{SPARE}'
    and spec like :metric order by id limit {PINGED_GOALS}
"""


@dataclass(frozen=True)
class Way:
    """A way of reporting."""

    name: str
    # The aim, as a share of a bare handler's rate.
    share: float
    # Each is what follows the ping URL, or a path and its body.
    script: list[str | tuple[str, dict[str, object]]]
    table: str
    # How many requests a row of that table stands for.
    each_row: str = "1"


PLAIN = Way("Plain pings", 0.2, ["?route=main"], "run")
# An amount from the nightly route would be held back as a rerun, and one of an odd size as doubtful.
WITH_A_READING = Way("Pings with a reading", 0.1, ["?route=sale&metric=METRIC:6000"], "reading")
WAYS = (
    PLAIN,
    Way(
        "Pings in pairs, start and end",
        0.1,
        [f"/start?route=main&rid={ID}", f"?route=main&rid={ID}"],
        "run",
        "case when ended_at is null then 1 else 2 end",
    ),
    WITH_A_READING,
    Way(
        "`POST /v1/readings`",
        0.1,
        [("/v1/readings", {"metric": "METRIC", "value": 6000, "id": ID})],
        "reading",
    ),
    Way("`POST /v1/runs`", 0.1, [("/v1/runs", {"id": ID, "status": "succeeded", "route": "main"})], "run"),
    # Last, since their alarms stay open.
    Way("Failed pings", 0.1, ["/fail?route=flaky"], "run"),
)


def _scripts(rig: Rig, way: Way) -> list[list[str]]:
    """What each goal sends, as it goes over the wire."""
    metric = "sales" if rig.size.goals >= 10 * PINGED_GOALS else "subscribers"

    def request(slug: str, key: str, sent: str | tuple[str, dict[str, object]]) -> str:
        if isinstance(sent, str):
            return f"GET /ping/{key}{sent.replace('METRIC', metric)} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        body = json.dumps(sent[1]).replace("METRIC", metric)
        head = f"Host: localhost\r\nAuthorization: Bearer {rig.token(slug)}\r\nContent-Length: {len(body)}"
        return f"POST {sent[0]} HTTP/1.1\r\n{head}\r\n\r\n{body}"

    with rig.store.snapshot() as tx:
        goals = tx.connection().execute(text(_PINGED), {"metric": f'%"metrics":{{"{metric}"%'}).all()
    return [[request(slug, key, each) for each in way.script] for slug, key in goals if key]


async def _flood(ports: list[int], scripts: list[list[str]], seconds: float) -> tuple[int, float]:
    given = json.dumps([ports, scripts, seconds])
    process = await asyncio.create_subprocess_exec(sys.executable, pinger.__file__, given, stdout=-1)
    answered, taken = json.loads((await process.communicate())[0])
    return answered, taken


async def bare_rate(rig: Rig, seconds: float) -> float:
    server = await asyncio.create_subprocess_exec(sys.executable, pinger.__file__, stdout=-1)
    try:
        assert server.stdout
        answered, taken = await _flood([int(await server.stdout.readline())], _scripts(rig, PLAIN), seconds)
    finally:
        server.kill()
        await server.wait()
    return answered / taken


async def rate(rig: Rig, way: Way, seconds: float) -> float:
    """Reports a second, each of which is in the database afterwards."""
    before = rig.newest(way.table)
    answered, taken = await _flood(rig.ports, _scripts(rig, way), seconds)
    stored = rig.sql(f"select sum({way.each_row}) from {way.table} where id > :id", id=before)
    rig.require(stored == answered, f"{way.name}: {answered} were answered, and {stored} stored")
    return answered / taken


async def every_way(rig: Rig, seconds: float, where: str = "") -> list[Figure]:
    """Each way's rate, and clicks under it. Only on SQLite, which has no `where`, does a rate have an aim."""
    bares, measured = [await bare_rate(rig, seconds / 2)], []
    for way in WAYS:
        await rig.rest()
        alone = await rate(rig, way, seconds)
        async with clicking(rig) as waits:
            await rate(rig, way, 2 * seconds)
        measured.append((way, alone, waits))
    await rig.rest()
    bare, figures = fmean([*bares, await bare_rate(rig, seconds / 2)]), []
    for way, alone, waits in measured:
        said = f"{alone:,.0f} a second, {alone / bare:.2f} of {bare:,.0f}"
        aim = "" if where else f"{way.share} of a bare aiohttp handler"
        figures.append(Figure(f"{way.name}{where}", said, aim, not aim or alone >= way.share * bare))
        figures.append(clicks_figure("Click to acknowledgement, under those", waits))
    return figures


@asynccontextmanager
async def clicking(rig: Rig) -> AsyncIterator[list[float]]:
    """Pauses and resumes a goal by its buttons, over and over. Gives the seconds to each acknowledgement."""
    waits: list[float] = []
    target, over = Target(goal=rig.goal(SPARE)).value, asyncio.Event()

    async def keep_clicking() -> None:
        while not over.is_set():
            for action in (Action.PAUSE, Action.RESUME):
                began = time.perf_counter()
                await press(rig, action, target)
                waits.append(time.perf_counter() - began)
                await asyncio.sleep(BETWEEN_CLICKS)

    entry, task = rig.newest("logentry"), asyncio.create_task(keep_clicking())
    try:
        yield waits
    finally:
        over.set()
        await task
    done = rig.sql("select count(*) from logentry where id > :id and what like '%ed the goal'", id=entry)
    rig.require(done == len(waits), f"of {len(waits)} clicks, {done} were carried out")


async def answers(rig: Rig, many: int) -> list[Figure]:
    """The time from a click on Accept to its card's update, and to the waiting workflow's answer."""
    to_card, to_workflow = [], []
    for number in range(many):
        # Slack's pace for one DM would hold the next card up, so each goes to another owner.
        owner = rig.size.owners[number % len(rig.size.owners)] if rig.size.owners else ANA
        token = rig.token(rig.sql("select slug from workflow where owner = :owner", owner=owner))
        question = {"question": f"Publish {number}?", "options": ["Publish", "Hold"], "recommend": "Publish"}
        asked = await rig.call("POST", "/v1/decisions", question | {"blocks": "the draft"}, token)

        async def wait(id: str = asked["id"], token: str = token) -> float:
            reply = await rig.call("GET", f"/v1/decisions/{id}?wait=60", token=token)
            rig.require(reply["state"] == "answered", reply)
            return time.perf_counter()

        waiting, dm = asyncio.create_task(wait()), rig.slack.dm(owner)
        await rig.until(lambda dm=dm: any("Accept" in each.buttons for each in rig.slack.messages(dm)[-1:]))  # type: ignore[misc]
        await rig.rest()
        card, began = rig.slack.messages(dm)[-1], time.perf_counter()
        updated = await rig.until_slack_gets(
            rig.slack.click(owner, card, "Accept"),
            lambda method, args, ts=card.ts: method == "chat.update" and args["ts"] == ts,  # type: ignore[misc]
        )
        to_card.append(updated)
        to_workflow.append(await waiting - began)
    return [
        Figure(f"Click to {what}", f"p50 {ms(median(times))}", "p50 50 ms", median(times) <= 0.05)
        for what, times in (("updated card", to_card), ("waiting workflow", to_workflow))
    ]
