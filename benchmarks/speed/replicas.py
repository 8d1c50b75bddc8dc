"""Replicas on a throwaway PostgreSQL and Redis."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import create_engine, make_url, text

from benchmarks.speed import stores
from benchmarks.speed.rig import Rig, pass_on_log
from bot.lib import clock
from storage.engine import Place
from tests.servers import Postgres, Redis


class Replicas(Rig):
    def __init__(self, size: stores.Size, folder: Path, seed: int, url: str, redis_url: str) -> None:
        super().__init__(size, folder, seed)
        self._url, self._redis_url = url, redis_url
        self._others: list[tuple[Any, asyncio.Task[None]]] = []

    def _connect(self, stack: AsyncExitStack) -> Place:
        self.machine.env |= {"PULSE_DATABASE_URL": self._url, "PULSE_REDIS_URL": self._redis_url}
        url = make_url(self._url)
        engine = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
        stack.callback(engine.dispose)
        self._connection = stack.enter_context(engine.connect())
        # Its tables have only just been filled.
        self._connection.execute(text("analyze"))
        return url

    def sql(self, statement: str, **values: object) -> Any:
        return self._connection.scalar(text(statement), values | {"now": clock.now()})

    @property
    def ports(self) -> list[int]:
        return [int(each.url.rpartition(":")[2]) for each in (self.server, *dict(self._others))]

    async def add_replica(self) -> None:
        home = self.folder / f"replica-{len(self.ports)}"
        server = await self.machine.serve(PULSE_HOME=str(home), PULSE_PORT="0")
        self._others.append((server, asyncio.create_task(pass_on_log(server))))

    async def stop(self) -> None:
        for server, log in self._others:
            server.process.terminate()
            await log
            await server.process.wait()
        await super().stop()


@contextmanager
def filled(size: stores.Size, folder: Path, seed: int) -> Iterator[Replicas]:
    with ExitStack() as stack:
        stack.callback((postgres := Postgres()).remove)
        stack.callback((redis := Redis()).remove)
        url = postgres.database()
        stores.fill(folder, size, seed, make_url(url))
        # For the tests it never waits for its disk.
        postgres.stop()
        postgres.command += ["--fsync=on", "--autovacuum=on"]
        postgres.start()
        yield Replicas(size, folder, seed, url, redis.url)
