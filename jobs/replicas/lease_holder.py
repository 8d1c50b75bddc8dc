"""This replica's leases: claimed, renewed while their work runs, given back, and tidied up after others."""

import asyncio
import logging
import secrets
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from sqlalchemy.exc import DatabaseError
from sqlmodel import Session

from bot.config.settings import Settings
from bot.execution import placement
from storage import leases
from storage.database import Database
from storage.postgres import Unreachable
from storage.signals import signal
from storage.tables.replicas import Lease

logger = logging.getLogger(__name__)

RENEW_SECONDS = 5
LEASE_SECONDS = leases.LENGTH.total_seconds()


class Overtaken(Exception):
    def __init__(self) -> None:
        super().__init__("its lease ran out, so this replica has stopped working on it")


class Leasing:
    """Keeps each key to one replica at a time. On SQLite there is one server, and this does nothing."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self.machine = f"{socket.gethostname()}:{settings.pulse_home.resolve()}"
        self._database = database
        self._replica = secrets.token_hex(8)
        # Fences, from before their claim until after their return.
        self._in_use = {self._replica}
        self._time_limits: dict[str, asyncio.Timeout] = {}
        self._renewing: asyncio.Task[None] | None = None

    async def start(self) -> None:
        if self._database.shared:
            await self._renew()
            self._renewing = asyncio.create_task(self._keep_renewing())

    async def stop(self) -> None:
        if self._renewing:
            self._renewing.cancel()
            await asyncio.wait([self._renewing])
            await self._database.finish_writes()
            self._in_use.clear()
            with suppress(Unreachable):
                await self.tidy_up()

    async def under_lease(
        self, job: str, key: str, is_due: Callable[[Session], bool], work: Callable[[], Awaitable[object]]
    ) -> None:
        """Does the work while holding the key, unless the key is another's or no longer due."""
        fence, write = secrets.token_hex(8), self._database.write

        def claim(tx: Session) -> Lease | None:
            return leases.claim(tx, job, key, self._replica, fence) if is_due(tx) else None

        self._in_use.add(fence)
        try:
            runs_out = _from_now(LEASE_SECONDS)
            if lease := await write(claim):
                await self._work(lease, runs_out, work)
                await write(leases.give_back, fence)
        finally:
            # If it was not given back, the next tidying finds it.
            self._in_use.discard(fence)

    async def tidy_up(self) -> None:
        """Frees the keys of work that failed here, and of replicas that died or froze."""
        if not self._database.shared:
            return
        if await self._database.read(self._deserted):
            await self._database.write(self._free_deserted)

    async def _work(self, lease: Lease, runs_out: float, work: Callable[[], Awaitable[object]]) -> None:
        """Works until the lease runs out, so that a replica that is cut off stops before another begins."""
        time_limit, outside = asyncio.timeout_at(runs_out), leases.held.set(lease)
        try:
            async with time_limit:
                self._time_limits[lease.fence] = time_limit
                await work()
        except (leases.LeaseLost, TimeoutError) as error:
            if isinstance(error, TimeoutError) and not time_limit.expired():
                raise
            raise Overtaken from None
        finally:
            del self._time_limits[lease.fence]
            leases.held.reset(outside)

    def _deserted(self, tx: Session) -> Sequence[Lease]:
        return leases.deserted(tx, self._replica, self._in_use.copy())

    def _free_deserted(self, tx: Session) -> None:
        for lease in self._deserted(tx):
            tx.delete(lease)
            signal(tx, lease.job)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            try:
                await self._renew()
            except DatabaseError as trouble:
                logger.warning("Pulse refuses reports until it can use its database again: %s", trouble)

    async def _renew(self) -> None:
        fences, runs_out = set(self._time_limits), _from_now(LEASE_SECONDS)
        renewed = await self._database.write(self._sign, fences)
        for fence in fences:
            if (time_limit := self._time_limits.get(fence)) and not time_limit.expired():
                time_limit.reschedule(runs_out if fence in renewed else _from_now(0))
        lacks = await self._database.read(placement.folders_lacking)
        await self._database.write(placement.announce, self.machine, lacks)

    def _sign(self, tx: Session, fences: set[str]) -> set[str]:
        leases.claim(tx, leases.SERVING, self._replica, self._replica, self._replica)
        tx.flush()
        return leases.renew(tx, {self._replica, *fences})


def _from_now(seconds: float) -> float:
    return asyncio.get_running_loop().time() + seconds
