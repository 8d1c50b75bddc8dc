"""Lets a thousand fetches share one process, without those that hang holding up the rest."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


class Turnstile:
    """Admits a few at a time. Whoever stays past `patience` seconds goes on, but no longer takes a place."""

    def __init__(self, places: int, patience: float) -> None:
        self._places, self._patience = places, patience
        self._loop: asyncio.AbstractEventLoop | None = None
        self._free = asyncio.Semaphore(places)

    @asynccontextmanager
    async def admitted(self) -> AsyncIterator[None]:
        if (loop := asyncio.get_running_loop()) is not self._loop:
            self._loop, self._free = loop, asyncio.Semaphore(self._places)
        await self._free.acquire()
        held = [self._free]

        def give_way() -> None:
            if held:
                held.pop().release()

        timer = loop.call_later(self._patience, give_way)
        try:
            yield
        finally:
            timer.cancel()
            give_way()


# A burst must not use up a database's connections, nor fill the event loop.
FETCHES = Turnstile(16, patience=1)
# Each thread that computes makes every click wait longer for the interpreter.
PARSING = Turnstile(1, patience=5)


async def in_thread(work: Callable[[], T]) -> T:
    """Runs what may hang in a thread of its own. In a pool it would keep other work waiting."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], name="source", daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def parsed(work: Callable[[], T]) -> T:
    async with PARSING.admitted():
        return await in_thread(work)
