"""One store, the `pulse serve` on it and the stand-in for Slack around it, with a stopwatch."""

import asyncio
import os
import random
import sqlite3
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import aiohttp

from benchmarks.speed.stores import HOOK_SECRET, MAIN, Size
from bot import consequences
from bot.lib import clock
from bot.workflows import tokens
from bot.workflows.queries import named
from sandbox.slack import Slack
from storage.database import Database
from storage.engine import Place
from tests.operating.machine import Machine, Running
from tests.world import DEV, furnish

T = TypeVar("T")
Json = dict[str, Any]
METRICS_TOKEN = "a-long-token-for-prometheus"
PATIENCE_SECONDS = 120
_BUSY = " union all ".join(
    [
        *(
            f"select 1 from workflow where {each}_at <= :now"
            for each in ("alarms_due", "status_due", "plan_review")
        ),
        *(
            f"select 1 from {each} where due_at <= :now"
            for each in ("message", "decision", "import", "upload")
        ),
        "select 1 from incoming where waiting_in > '' limit 1",
    ]
)


class TimedSlack(Slack):
    """Notes when each call arrives, before any of the stand-in's own work on it."""

    def __init__(self) -> None:
        super().__init__()
        self.arrivals: list[tuple[float, str, Json]] = []

    @contextmanager
    def recording(self, method: str, args: Json) -> Iterator[None]:
        self.arrivals.append((time.perf_counter(), method, args))
        with super().recording(method, args):
            yield


async def pass_on_log(server: Running) -> None:
    async for line in server.process.stderr:
        if b'"info"' not in line.lower():
            print(line.decode(), end="", file=sys.stderr)


class Rig:
    def __init__(self, size: Size, folder: Path, seed: int) -> None:
        self.size, self.folder, self.noise = size, folder, random.Random(seed)
        self.slack = TimedSlack()
        # Seconds, by what was timed.
        self.times: defaultdict[str, list[float]] = defaultdict(list)
        self.reads: set[str] = set()
        self.tokens: dict[str, str] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        furnish(self.slack)
        for owner in self.size.owners:
            self.slack.add_user(owner, owner.title())
        async with AsyncExitStack() as stack:
            await self.slack.start()
            stack.push_async_callback(self.slack.stop)
            self.machine = Machine(self.slack, self.folder)
            stack.push_async_callback(self.machine.switch_off)
            self.store = stack.enter_context(closing(Database(self._connect(stack), consequences.follow)))
            self.http = await stack.enter_async_context(aiohttp.ClientSession())
            self.machine.env |= {
                "PULSE_ADMINS": DEV,
                "PULSE_METRICS_TOKEN": METRICS_TOKEN,
                "HOOK_SECRET": HOOK_SECRET,
                # Every request is still counted.
                "PULSE_RATE_LIMIT": "1000000",
                "PULSE_TOKEN": self.token(MAIN),
            }
            await self.serve()
            stack.push_async_callback(self.stop)
            yield

    def _connect(self, stack: AsyncExitStack) -> Place:
        self._sql = stack.enter_context(closing(sqlite3.connect(self.machine.database, isolation_level=None)))
        return Path(self.machine.database)

    @property
    def ports(self) -> list[int]:
        return [int(self.machine.env["PULSE_PORT"])]

    async def serve(self, **env: str) -> None:
        with self.timed("CLI: serve, until it listens"):
            self.server = await self.machine.serve(**env)
        self.url: str = self.server.url
        self._log = asyncio.create_task(pass_on_log(self.server))
        await self.rest()

    async def stop(self) -> None:
        self.server.process.terminate()
        await self._log
        await self.server.process.wait()

    def sql(self, statement: str, **values: object) -> Any:
        """Gives the first value of the first row. `:now` is always there."""
        given = {
            name: f"{value:%Y-%m-%d %H:%M:%S.%f}" if isinstance(value, datetime) else value
            for name, value in (values | {"now": clock.now()}).items()
        }
        found = self._sql.execute(statement, given).fetchall()
        return found[0][0] if found else None

    def goal(self, slug: str = MAIN) -> int:
        return int(self.sql("select id from workflow where slug = :slug", slug=slug))

    def newest(self, table: str) -> int:
        return int(self.sql(f'select coalesce(max(id), 0) from "{table}"'))

    def token(self, slug: str) -> str:
        if slug not in self.tokens:
            with self.store.transaction() as tx:
                self.tokens[slug] = tokens.issue(tx, named(tx, slug), builder=True)
        return self.tokens[slug]

    def record(self, name: str, seconds: float, *, read: bool = False) -> None:
        """A `read` is of one goal or one page."""
        self.times[name].append(seconds)
        self.reads |= {name} if read else set()

    @contextmanager
    def timed(self, name: str, *, read: bool = False) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.record(name, time.perf_counter() - began, read=read)

    async def until_slack_gets(
        self, action: Awaitable[object], wanted: Callable[[str, Json], object]
    ) -> float:
        """Seconds from the action's start to the arrival of the first such call."""
        arrivals, began = self.slack.arrivals, time.perf_counter()
        arrivals.clear()

        def arrived() -> float | None:
            return next((at for at, method, args in arrivals if wanted(method, args)), None)

        await action
        await self.slack.until(arrived, PATIENCE_SECONDS)
        return (arrived() or 0) - began

    async def until(self, condition: Callable[[], object], every: float = 0.01) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition():
                await asyncio.sleep(every)

    async def rest(self) -> None:
        """Waits for what follows from the last action, so that it is not timed with the next."""
        await self.until(lambda: not self.sql(_BUSY))
        await asyncio.sleep(0.005)
        self.require(not self.slack.refused, self.slack.refused)
        self.slack.calls.clear()

    async def call(self, method: str, path: str, body: object = None, token: str | None = None) -> Any:
        bearer = {"Authorization": f"Bearer {token or self.machine.env['PULSE_TOKEN']}"}
        headers = bearer | {"Accept": "application/json"}
        async with self.http.request(method, self.url + path, json=body, headers=headers) as reply:
            self.require(reply.status == 200, f"{method} {path}: {await reply.text()}")
            return await reply.json() if reply.content_type == "application/json" else await reply.text()

    def require(self, holds: object, otherwise: object) -> None:
        """A refusal is quick, and must not be timed for the work."""
        if not holds:
            raise RuntimeError(f"On the {self.size.name} store: {otherwise!s:.600}")

    @property
    def megabytes(self) -> float:
        """The server's resident memory, in units of 1,024 kB as `ps` and `top` have it."""
        pages = Path(f"/proc/{self.server.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") / 1024**2

    @property
    def processor_seconds(self) -> float:
        user, system = Path(f"/proc/{self.server.process.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
