"""Work that goes on after its caller has returned."""

import asyncio
import logging
from collections.abc import Coroutine
from contextvars import Context

from storage.postgres import Unreachable

logger = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = False

    def start(self, work: Coroutine[object, object, None]) -> None:
        if self._stopping:
            work.close()
            return
        # It is not bound by the lease of whoever started it.
        task = asyncio.create_task(work, context=Context())
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    async def idle(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def stop(self, grace_seconds: float) -> None:
        self._stopping = True
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=grace_seconds)
        for task in self._tasks:
            task.cancel()
        await self.idle()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        # That the database is away is logged in one place, where the leases are renewed.
        if not task.cancelled() and not isinstance(task.exception(), Unreachable | None):
            logger.error("Background work failed.", exc_info=task.exception())
