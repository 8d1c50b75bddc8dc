"""Each `pulse` command, from its start to its exit."""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing

from benchmarks.speed import calls
from benchmarks.speed.rig import Rig
from benchmarks.speed.stores import MAIN
from benchmarks.speed.tables import Figure, usual
from bot.lib import clock
from tests.world import ANA

BARE_PYTHON = "CLI: python -c pass"
REPORT, RUN = "CLI: report", "CLI: run"
# The reports are held to a ratio, so they are timed more often.
REPORTS_A_ROUND = 5
# In seconds, on the large store.
AIMS = {
    "backup": 3,
    "restore": 6,
    **dict.fromkeys(("init", "apply", "token", "export", "log", "doctor"), 0.5),
    **dict.fromkeys(("try, a year from SQLite", "import, a year"), 0.5),
}


async def pulse(rig: Rig, *words: str, name: str = "", read: bool = False, **env: str) -> None:
    with rig.timed(f"CLI: {name or words[0]}", read=read):
        started = await rig.machine.start("pulse", *words, **env)
        _, said = await started.process.communicate()
    rig.require(started.process.returncode == 0, f"{words}: {said.decode()}")
    await rig.rest()


async def of_a_workflow(rig: Rig) -> None:
    for _ in range(REPORTS_A_ROUND):
        with rig.timed(BARE_PYTHON):
            await (await rig.machine.start(sys.executable, "-c", "pass")).process.communicate()
        before = rig.newest("reading"), rig.newest("run")
        await pulse(rig, "report", f"subscribers={rig.noise.randrange(6_300, 6_500)}")
        await pulse(rig, "run", "--route", "main", "--", "true")
        rig.require(
            rig.newest("reading") > before[0] and rig.newest("run") > before[1], "a report is missing"
        )

    calls.an_hour_later(rig)
    await pulse(rig, "context", read=True)
    await pulse(rig, "ask", "How are we doing?")
    await pulse(rig, "decide", f"Send {rig.noise.randrange(10**9)}?", "--option", "Yes", "--option", "No")
    await pulse(rig, "concern", "It is slow.", *(f"--{name}={text}" for name, text in calls.CONCERN.items()))
    await _mcp_on_stdio(rig)


async def _mcp_on_stdio(rig: Rig) -> None:
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "1"},
    }
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    with rig.timed("CLI: mcp, until it has answered"):
        server = await asyncio.create_subprocess_exec("pulse", "mcp", env=rig.machine.env, **pipes)  # type: ignore[arg-type]
        assert server.stdin and server.stdout
        server.stdin.write(_line(id=1, method="initialize", params=hello))
        await server.stdout.readline()
    server.stdin.write(_line(method="notifications/initialized"))
    for id in (2, 3, 4):
        with rig.timed("MCP: get_status, on stdio", read=True):
            server.stdin.write(
                _line(id=id, method="tools/call", params={"name": "get_status", "arguments": {}})
            )
            reply = await server.stdout.readline()
        rig.require(MAIN.encode() in reply, reply)
    await server.communicate(b"")


def _line(**message: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n"


async def of_the_operator(rig: Rig) -> None:
    slug = f"made-{rig.noise.randrange(10**9)}"
    days = (clock.now().date() - ago * clock.DAY for ago in range(365))
    rows = (f"{day},{6_000 - 3 * ago + rig.noise.randrange(9)}" for ago, day in enumerate(days))
    (rig.folder / "year.csv").write_text("\n".join(["Date,Subscribers", *rows]))

    await pulse(rig, "init", slug, "--owner", ANA)
    (rig.folder / slug / "workflow.yml").write_text(f"slug: {slug}\nowner: {ANA}\nmetrics:\n  subscribers:\n")
    await pulse(rig, "apply", slug)
    await pulse(rig, "token", slug)
    crontab = (f"{minute} 3 * * * /opt/job-{minute}.sh\n" for minute in range(25))
    (rig.folder / "crontab").write_text("".join(crontab))
    await pulse(rig, "init", f"{slug}-jobs", "--from", "crontab", name="init, from a crontab of 25 jobs")
    await _try_a_year(rig, f"{slug}-tried")
    await pulse(rig, "import", slug, "year.csv", name="import, a year")
    await pulse(rig, "replay", "year.csv", "--goal", MAIN, name="replay, a year")
    await pulse(rig, "export", MAIN, f"{slug}-export", read=True)
    await pulse(rig, "log", MAIN, read=True)
    await pulse(rig, "doctor")
    rig.sql("update workflow set archived_at = :now where slug = :slug", slug=slug)


async def _try_a_year(rig: Rig, slug: str) -> None:
    days = "with recursive n(i) as (select 0 union all select i + 1 from n where i < 364)"
    source = {"sql": f"{days} select date('now', -i || ' days'), 6000 - i from n", "database": "empty.db"}
    (folder := rig.folder / slug).mkdir()
    (folder / "empty.db").touch()
    workflow = {"slug": slug, "owner": ANA, "metrics": {"subscribers": {"source": source}}}
    (folder / "workflow.yml").write_text(json.dumps(workflow))
    await pulse(rig, "try", slug, name="try, a year from SQLite")


async def on_the_whole_store(rig: Rig) -> None:
    """These are timed once."""
    await pulse(rig, "backup", "pulse.backup")
    # A backup that is restored is seldom new, and every owner is then told of what was forgotten.
    with closing(sqlite3.connect(rig.folder / "pulse.backup")) as backup, backup:
        backup.execute("update lastseen set at = datetime(at, '-5 hours') || '.000000'")
    await pulse(rig, "restore", "pulse.backup", PULSE_HOME=str(rig.folder / "restored"))
    await pulse(rig, "purge", "shop", "--yes")
    with rig.timed("CLI: demo, until it listens"):
        demo = await rig.machine.demo()
    await demo.stop()


def against_their_aims(rig: Rig) -> list[Figure]:
    took = {name: usual(rig, f"CLI: {name}") for name in AIMS}
    return [
        Figure(f"`pulse` {name}", f"{took[name]:.2f} s", f"{aim} s", took[name] <= aim)
        for name, aim in AIMS.items()
    ]


PARTS = (of_a_workflow, of_the_operator)
