"""`make bench`: times every way in on a small store and a large one, then puts the large one under load."""

import argparse
import asyncio
import os
import platform
import secrets
import shutil
import sqlite3
import sys
import time
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import (
    calls,
    changes,
    commands,
    controls,
    endurance,
    imports,
    load,
    replicas,
    sources,
    stores,
    storms,
    tables,
    words,
)
from benchmarks.speed.rig import Rig
from benchmarks.speed.tables import Figure, ms, time_figure, usual

PARTS = ("ways", "imports", "reports", "answers", "idle", "postgres", "agent", "storms", "sources", "changes")
ON_BOTH_STORES = {"ways", "imports", "reports", "answers", "idle", "agent"}
WAYS_IN = (words.every_word, *controls.PARTS, *calls.PARTS, *commands.PARTS)
# What is shown, the name under which it is timed, and its aim in seconds.
AIMS = (
    ("1,000 corrections", "HTTP: POST /v1/readings, 1,000 corrections", 0.2),
    ("`pulse replay`, a year", "CLI: replay, a year", 1),
)


@dataclass(frozen=True)
class Length:
    large: stores.Size
    shared: stores.Size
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
    stores.Size("PostgreSQL", 1_000, stores.DAYS),
    rounds=5,
    rows=100_000,
    answers=50,
    labelled=10**6,
    sources=1_000,
    flood=5,
    idle=60,
    soak=180,
)
BRIEF = Length(
    stores.Size("large", 45, 1_000),
    stores.Size("PostgreSQL", 5, stores.DAYS),
    rounds=1,
    rows=200,
    answers=2,
    labelled=1,
    sources=10,
    flood=0.1,
    idle=0.3,
    soak=0.1,
)


def say(progress: str) -> None:
    print(time.strftime("%X"), progress, file=sys.stderr, flush=True)


async def every_way_in(rigs: list[Rig], length: Length) -> list[Figure]:
    """The stores take turns, so that a slow spell of the machine falls on both."""
    for number in range(length.rounds):
        say(f"Round {number + 1} of {length.rounds}")
        for part in WAYS_IN:
            for rig in rigs:
                await part(rig)
    for rig in rigs:
        await commands.on_the_whole_store(rig)
    return compared(*rigs)


async def with_the_agent(small: Rig, large: Rig, length: Length) -> list[Figure]:
    with_mcp = large.megabytes
    async with endurance.with_a_model(small), endurance.with_a_model(large):
        for _ in range(length.rounds):
            for rig in (small, large):
                await endurance.agent_words(rig)
        used = large.megabytes
        quarters = await endurance.soak(large, length.soak)
    # By half-way its caches are full.
    is_flat = max(quarters) < 170 and quarters[-1] <= 1.02 * quarters[1]
    measured = f"{', '.join(f'{each:.0f}' for each in quarters)} MB"
    return [
        Figure("Memory after agent turns", f"{used:.0f} MB", "170 MB", used < 170),
        Figure(f"Memory by quarter of a {length.soak:g} s soak", measured, "flat", is_flat),
        Figure("Memory with MCP and no model, after the imports and floods", f"{with_mcp:.0f} MB"),
    ]


async def on_postgres(rig: replicas.Replicas, length: Length) -> list[Figure]:
    async with rig.running():
        where = f", {rig.size.goals:,} goals on PostgreSQL"
        figures = await load.every_way(rig, length.flood / 2, f"{where}, one replica")
        for _ in range(2):
            await rig.add_replica()
        return figures + await load.every_way(rig, length.flood / 2, f"{where}, three replicas")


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
    figures += [time_figure(what, usual(large, name), aim) for what, name, aim in AIMS]
    return figures + commands.against_their_aims(large)


async def main(folder: Path, length: Length, seed: int, parts: Collection[str]) -> None:
    figures: list[Figure] = []

    async def run(part: str, work: Callable[..., Awaitable[list[Figure]]], *args: object) -> None:
        if part in parts:
            say(f"Timing {part}")
            figures.extend(found := await work(*args))
            say("\n".join(["Measured:", *map(str, found)]))

    async def large_files() -> list[Figure]:
        await imports.large_files(small, files, length.rows)
        return await imports.large_files(large, files, length.rows)

    async def idle() -> list[Figure]:
        share = await endurance.idle_share(large, length.idle)
        return [Figure("Idle", f"{share:.2%} of a core", "1%", share < 0.01)]

    async def storm(trouble: str) -> list[Figure]:
        """Each meets the large store as it was filled, with no alarm open."""
        rig = Rig(length.large, shutil.copytree(filled, folder / trouble), seed)
        async with rig.running():
            found = await storms.all_in_trouble(rig, trouble)
        shutil.rmtree(rig.folder)
        return found

    async def of_changes() -> list[Figure]:
        why = await changes.why(folder / "labelled", length.labelled, length.rounds, seed)
        return [changes.judging_a_day(seed), why]

    small, large = rigs = [Rig(size, folder / size.name, seed) for size in (stores.SMALL, length.large)]
    async with AsyncExitStack() as stack:
        say(f"Filling the stores from seed {seed}")
        with ProcessPoolExecutor(1) as beside:
            wanted = rigs if {*ON_BOTH_STORES, "storms"}.intersection(parts) else []
            fills = [beside.submit(stores.fill, rig.folder, rig.size, seed) for rig in wanted]
            files = imports.make_files(length.rows, seed) if "imports" in parts else {}
            shared = None
            if "postgres" in parts:
                shared = stack.enter_context(replicas.filled(length.shared, folder / "shared", seed))
            for each in fills:
                each.result()
        if "storms" in parts:
            filled = shutil.copytree(large.folder, folder / "filled")
        for rig in rigs if ON_BOTH_STORES.intersection(parts) else ():
            await stack.enter_async_context(rig.running())
        await run("ways", every_way_in, rigs, length)
        await run("imports", large_files)
        await run("reports", load.every_way, large, length.flood)
        await run("answers", load.answers, large, length.answers)
        # The idle server's own processor time is read, so other servers may work meanwhile.
        await asyncio.gather(run("idle", idle), run("postgres", on_postgres, shared, length))
        await run("agent", with_the_agent, small, large, length)
    for trouble in storms.TROUBLES:
        await run("storms", storm, trouble)
    await run("sources", sources.all_due, folder / "sources", length.sources, seed)
    await run("changes", of_changes)
    if {"ways", "agent"}.issubset(parts) and (untimed := tables.untimed(small.times)):
        sys.exit(f"Nothing times {', '.join(sorted(untimed))}; add that to benchmarks/speed.")
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    print(f"Seed {seed}, {os.cpu_count()} cores, {versions}.")
    print("\n| What | Aim | Measured |\n|---|---|---|", *figures, sep="\n")
    if small.times:
        print("", *tables.everything(small, large), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="by default, a fresh one")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="by default, every part")
    parser.add_argument(
        "--brief", action="store_true", help="only see that it runs; its figures mean nothing"
    )
    args = parser.parse_args()
    with TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary), BRIEF if args.brief else FULL, args.seed, args.only))
