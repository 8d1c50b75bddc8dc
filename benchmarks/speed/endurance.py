"""What the server takes of its machine: memory with the agent at work, and the processor when idle."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from math import ceil

from benchmarks.speed import load, words
from benchmarks.speed.rig import Rig
from benchmarks.speed.stores import MAIN
from bot.lib import clock
from tests.model.scripts import Reply, Request, call, routine, say
from tests.model.server import Model
from tests.world import ANA, BEN, CHANNEL

QUARTERS = 4

CALLS = {
    "a sum by month": call("query", sql="select substr(day, 1, 7), sum(value) from days group by 1"),
    "a query of every reading and run": call(
        "query", sql="select (select count(*) from readings), count(*) from runs"
    ),
    "the list of files": call("read", what="files"),
    "a prepared command": call("command", text="report 6400 yesterday"),
    "a reminder": call("remind", at=f"{clock.now() + clock.WEEK:%Y-%m-%d %H:%M}", text="Look"),
}


@asynccontextmanager
async def with_a_model(rig: Rig) -> AsyncIterator[None]:
    """Starts the server afresh, and in HTTP mode, so that this way in is timed too."""
    model = Model()
    model.otherwise = _colleague
    await model.start()
    await rig.stop()
    rig.machine.use_http_mode()
    rig.slack.events_url = None
    try:
        await rig.serve(ANTHROPIC_API_KEY=model.key, ANTHROPIC_BASE_URL=model.url, PULSE_GOAL_DAILY_USD="100")
        yield
        rig.require(not model.refused, model.refused)
    finally:
        await model.stop()


def _colleague(request: Request) -> Reply:
    """Makes the call that the message names. A refusal is quick, and must not be timed for the work."""
    if request.kind != "talk":
        return routine(request)  # type: ignore[no-any-return]
    assert not any(each.get("is_error") for each in request.results), request.result
    named = next((made for name, made in CALLS.items() if f"try {name}" in request.opening), None)
    return named if named and not request.step else say("It is going well.")  # type: ignore[no-any-return]


async def agent_words(rig: Rig) -> None:
    """The stand-in answers at once, so this is Pulse's own part of a turn."""
    await _turn(rig, "Word: check, with a model", f"check {MAIN}")
    await _turn(rig, "Word: review", f"review {MAIN}")
    await _turn(rig, "Word: other words, with a model", f"{MAIN}-pulse how are we doing?")
    for name in CALLS:
        await _turn(rig, f"Agent: {name}", f"{MAIN}-pulse try {name}")
    await words.slash(rig, f"log {MAIN}", ANA, '"log"', name="log, in HTTP mode", read=True)


async def _turn(rig: Rig, name: str, text: str) -> None:
    before = rig.newest("turn")
    ended = """
        select exists(select 1 from turn where id > :id)
        and not exists(select 1 from turn where ended_at is null)
        and not exists(select 1 from conversation where due_at <= :now)
    """
    with rig.timed(name):
        await rig.slack.say(BEN, rig.slack.dm(BEN), text)
        await rig.until(lambda: rig.sql(ended, id=before), every=0.002)
    await rig.rest()


async def idle_share(rig: Rig, seconds: float) -> float:
    await rig.rest()
    before, began = rig.processor_seconds, time.perf_counter()
    await asyncio.sleep(seconds)
    return (rig.processor_seconds - before) / (time.perf_counter() - began)


async def soak(rig: Rig, seconds: float) -> list[float]:
    """Megabytes after each quarter of a stream of pings, readings, pages of any goal, clicks and turns."""
    megabytes, spell = [], seconds / 200
    for _ in range(QUARTERS):
        until = time.perf_counter() + seconds / QUARTERS
        while time.perf_counter() < until:
            async with load.clicking(rig):
                await load.rate(rig, load.PLAIN, spell)
                await load.rate(rig, load.WITH_A_READING, spell)
                await rig.rest()
                for _ in range(ceil(50 * spell)):
                    id = rig.noise.randint(1, rig.size.goals)
                    await rig.slack.command(
                        ANA, CHANNEL, f"status {rig.sql('select slug from workflow where id = :id', id=id)}"
                    )
            await _turn(rig, "Word: check, with a model", f"check {MAIN}")
            rig.slack.whispered.clear()
        megabytes.append(rig.megabytes)
    return megabytes
