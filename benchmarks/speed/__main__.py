"""`make bench`: times every way in on a small store and a large one, then puts the large one under load."""

import argparse
import asyncio
import os
import platform
import secrets
import sqlite3
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.speed import (
    calls,
    changes,
    commands,
    controls,
    endurance,
    imports,
    load,
    sources,
    stores,
    tables,
    words,
)
from benchmarks.speed.rig import Rig
from benchmarks.speed.tables import Figure, ms, p99, usual

PARTS = (words.every_word, *controls.PARTS, *calls.PARTS, *commands.PARTS)


@dataclass(frozen=True)
class Length:
    large: stores.Size
    rounds: int
    rows: int
    answers: int
    labelled: int
    sources: int
    # The rest are seconds.
    flood: float
    idle: float
    soak: float


FULL = Length(
    stores.LARGE,
    rounds=5,
    rows=100_000,
    answers=50,
    labelled=10**6,
    sources=1_000,
    flood=10,
    idle=60,
    soak=180,
)
BRIEF = Length(
    stores.Size("large", 45, 1_000),
    rounds=1,
    rows=200,
    answers=2,
    labelled=1,
    sources=10,
    flood=0.3,
    idle=0.3,
    soak=0.1,
)


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


async def every_way_in(rigs: list[Rig], files: imports.Files, length: Length) -> None:
    """The stores take turns, so that a slow spell of the machine falls on both."""
    for number in range(length.rounds):
        say(f"Round {number + 1} of {length.rounds}")
        for part in PARTS:
            for rig in rigs:
                await part(rig)
    for rig in rigs:
        await imports.large_files(rig, files, length.rows)
        await commands.on_the_whole_store(rig)


async def under_load(rig: Rig, length: Length) -> AsyncIterator[Figure]:
    say("Pings and clicks")
    bare = await load.bare_rate(rig, length.flood)
    rate = await load.ping_rate(rig, load.PLAIN, length.flood)
    measured = f"{rate:,.0f} a second, {rate / bare:.2f} of {bare:,.0f}"
    yield Figure("Durable pings", measured, "0.1 of a bare aiohttp handler", rate >= 0.1 * bare)
    async with load.clicking(rig) as waits:
        await load.ping_rate(rig, load.PLAIN, 2 * length.flood)
    measured = f"p99 {ms(p99(waits))}, p50 {ms(median(waits))}, of {len(waits)}"
    yield Figure("Click to acknowledgement, under those pings", measured, "p99 100 ms", p99(waits) <= 0.1)
    yield Figure(
        "Pings in pairs, start and end",
        f"{await load.ping_rate(rig, load.PAIRED, length.flood):,.0f} a second",
    )
    yield Figure("Pings that carry a reading", f"{await load.reading_rate(rig, length.flood):,.0f} a second")
    to_card, to_workflow = await load.answers(rig, length.answers)
    for what, times in (("updated card", to_card), ("waiting workflow", to_workflow)):
        yield Figure(f"Click to {what}", f"p50 {ms(median(times))}", "p50 50 ms", median(times) <= 0.05)


async def with_the_agent(small: Rig, large: Rig, length: Length) -> AsyncIterator[Figure]:
    say("The agent, idling and the soak")
    with_mcp = large.megabytes
    idle = await endurance.idle_share(large, length.idle)
    yield Figure("Idle", f"{idle:.2%} of a core", "1%", idle < 0.01)
    async with endurance.with_a_model(small), endurance.with_a_model(large):
        for _ in range(length.rounds):
            for rig in (small, large):
                await endurance.agent_words(rig)
        used = large.megabytes
        yield Figure("Memory after agent turns", f"{used:.0f} MB", "170 MB", used < 170)
        quarters = await endurance.soak(large, length.soak)
        # By half-way its caches are full.
        is_flat = max(quarters) < 170 and quarters[-1] <= 1.02 * quarters[1]
        measured = f"{', '.join(f'{each:.0f}' for each in quarters)} MB"
        yield Figure(f"Memory by quarter of a {length.soak:g} s soak", measured, "flat", is_flat)
        yield Figure("Memory with MCP and no model, after the imports and floods", f"{with_mcp:.0f} MB")
        say("Every goal overdue")
        sweep = await load.all_overdue(large)
    measured = (
        f"{sweep.seconds:.1f} s; the slowest of {len(sweep.clicks)} clicks took {ms(max(sweep.clicks))}"
    )
    yield Figure(f"{sweep.goals:,} overdue goals to alarms queued", measured, "5 s", sweep.seconds <= 5)


def compared(small: Rig, large: Rig) -> list[Figure]:
    slow = tables.slow_reads(small, large)
    within = f"{len(small.reads) - len(slow)} of {len(small.reads)}"
    figures = [Figure("Reads (†) on the large store", within, "2 times the small, or 5 ms more", not slow)]
    python = usual(large, commands.BARE_PYTHON)
    for what, name in (("`pulse report`", commands.REPORT), ("`pulse run -- true`", commands.RUN)):
        ratio = usual(large, name) / python
        figures.append(
            Figure(what, f"{ratio:.1f} times {ms(python)}", "6 times `python -c pass`", ratio <= 6)
        )
    return figures + commands.against_their_aims(large)


async def main(folder: Path, length: Length, seed: int) -> None:
    small, large = rigs = [Rig(size, folder / size.name, seed) for size in (stores.SMALL, length.large)]
    async with AsyncExitStack() as stack:
        say(f"Filling the stores from seed {seed}")
        for rig in rigs:
            stores.fill(rig.folder, rig.size, seed)
        files = imports.make_files(length.rows, seed)
        for rig in rigs:
            await stack.enter_async_context(rig.running())
        await every_way_in(rigs, files, length)
        figures = []
        for part in (under_load(large, length), with_the_agent(small, large, length)):
            async for figure in part:
                say(str(figure))
                figures.append(figure)
    say("Many sources at once")
    figures += await sources.all_due(folder / "sources", length.sources, seed)
    say("The detector, and `why` among many labelled readings")
    figures += [
        changes.judging_a_day(seed),
        await changes.why(folder / "labelled", length.labelled, length.rounds, seed),
    ]
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    if untimed := tables.untimed(small.times):
        sys.exit(f"Nothing times {', '.join(sorted(untimed))}; add that to benchmarks/speed.")
    print(f"Seed {seed}, {os.cpu_count()} cores, {versions}.")
    print("\n| What | Aim | Measured |\n|---|---|---|", *figures, *compared(small, large), sep="\n")
    print("", *tables.everything(small, large), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="by default, a fresh one")
    parser.add_argument(
        "--brief", action="store_true", help="only see that it runs; its figures mean nothing"
    )
    args = parser.parse_args()
    with TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary), BRIEF if args.brief else FULL, args.seed))
