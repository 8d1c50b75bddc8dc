"""Pulse under pressure: floods of pings, clicks among them, and every goal overdue at once."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from benchmarks.speed import pinger
from benchmarks.speed.controls import press
from benchmarks.speed.rig import Rig
from benchmarks.speed.stores import SPARE
from blocks.actions import Action, Target
from bot.lib import clock
from tests.world import ANA

PINGED_GOALS = 100
BETWEEN_CLICKS = 0.02
# What follows the ping URL in each request of one run.
PLAIN = ["?route=main"]
PAIRED = ["/start?route=main&rid={rid}", "?route=main&rid={rid}"]


@dataclass(frozen=True)
class Sweep:
    goals: int
    seconds: float
    clicks: list[float]


async def _flood(port: int, keys: list[str], endings: list[str], seconds: float) -> tuple[int, float]:
    given = json.dumps([port, keys, endings, seconds])
    process = await asyncio.create_subprocess_exec(sys.executable, pinger.__file__, given, stdout=-1)
    answered, taken = json.loads((await process.communicate())[0])
    return answered, taken


def _keys(rig: Rig, which: str = "1") -> list[str]:
    fit = f"archived_at is null and slug != '{SPARE}' and {which}"
    keys = f"select ping_key from workflow where {fit} limit {PINGED_GOALS}"
    return str(rig.sql(f"select group_concat(ping_key) from ({keys})")).split(",")


async def bare_rate(rig: Rig, seconds: float) -> float:
    server = await asyncio.create_subprocess_exec(sys.executable, pinger.__file__, stdout=-1)
    try:
        assert server.stdout
        answered, taken = await _flood(int(await server.stdout.readline()), _keys(rig), PLAIN, seconds)
    finally:
        server.kill()
        await server.wait()
    return answered / taken


async def ping_rate(rig: Rig, endings: list[str], seconds: float) -> float:
    """Of those that are in the database afterwards: a start and an end count one each."""
    before = rig.newest("run")
    answered, taken = await _flood(int(rig.machine.env["PULSE_PORT"]), _keys(rig), endings, seconds)
    each_run = "1 + (ended_at is not null)" if endings is PAIRED else "1"
    stored: int = rig.sql(f"select sum({each_run}) from run where id > :id", id=before)
    rig.require(stored == answered, f"{answered} pings were answered, and {stored} stored")
    return stored / taken


async def reading_rate(rig: Rig, seconds: float) -> float:
    before = rig.newest("reading")
    metric = "sales" if rig.size.owners else "subscribers"
    keys = _keys(rig, f"""spec like '%"metrics":{{"{metric}"%'""")
    # An amount from the nightly route would be held back as a rerun, and one of an odd size as doubtful.
    ending = "?route=sale&metric=sales:6000" if rig.size.owners else f"?route=main&metric={metric}:6000"
    answered, taken = await _flood(int(rig.machine.env["PULSE_PORT"]), keys, [ending], seconds)
    rig.require(rig.newest("reading") - before == answered, "a reading is missing")
    await rig.rest()
    return answered / taken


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


async def answers(rig: Rig, many: int) -> tuple[list[float], list[float]]:
    """Seconds from a click on Accept to its card's update, and to the waiting workflow's answer."""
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
    return to_card, to_workflow


async def all_overdue(rig: Rig) -> Sweep:
    """A third each: the schedule is missed, the runs have stopped, and the readings are stale."""
    await rig.rest()
    theirs = "select id from workflow where owner like 'UOWNER%'"
    long_ago = clock.now() - 5 * clock.DAY
    stale = f"{theirs} and spec like '%\"schedules\":[]%' and id % 2"
    rig.sql("begin immediate")
    rig.sql(
        f"update route set heard_at = :then where workflow_id in ({theirs} except {stale})", then=long_ago
    )
    fresher = """replace(spec, '"fresh_for":null', '"fresh_for":"1s"')"""
    rig.sql(f"update workflow set spec = {fresher}, status_due_at = :now where id in ({stale})")
    rig.sql(f"update workflow set alarms_due_at = :now where id in ({theirs})")
    goals, before = rig.sql(f"select count(*) from ({theirs})"), rig.newest("alarm")
    rig.sql("commit")

    # An alarm is stored together with its message, or with its place in one that was just sent.
    overdue = f"id > :id and kind in ('no_run', 'stale') and workflow_id in ({theirs})"
    queued = f"select count(distinct workflow_id) from alarm where {overdue}"
    began = time.perf_counter()
    async with clicking(rig) as waits:
        await rig.until(lambda: rig.newest("alarm") - before >= goals and rig.sql(queued, id=before) >= goals)
        seconds = time.perf_counter() - began
    return Sweep(goals, seconds, waits)
