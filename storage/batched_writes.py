"""Writes that come in floods: those that arrive together are one piece of work."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import Context
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from storage.database import Database
from storage.write_queue import Rank, ranked

Item = TypeVar("Item")
Result = TypeVar("Result")
# A batch is one write, which a click may have to wait for.
MOST_TOGETHER = 50


class _Waiting(NamedTuple):
    item: Any
    size: int
    done: asyncio.Future[Any]


class Together(Generic[Item, Result]):
    """`work` stores a batch and gives each item's result. If it raises, each item is tried alone."""

    def __init__(self, database: Database, work: Callable[[Session, Sequence[Item]], list[Result]]) -> None:
        self._database = database
        self._work = work
        self._waiting = deque[_Waiting]()
        self._storing: asyncio.Task[None] | None = None

    async def write(self, item: Item, size: int) -> Result:
        """Returns once the item is on disk. In a batch, it counts as `size` items."""
        done: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(item, size, done))
        if self._storing is None or self._storing.done():
            self._storing = asyncio.create_task(self._store_waiting(), context=Context())
        return await done

    async def _store_waiting(self) -> None:
        while self._waiting:
            batch = [self._waiting.popleft()]
            size = batch[0].size
            while self._waiting and (size := size + self._waiting[0].size) <= MOST_TOGETHER:
                batch.append(self._waiting.popleft())
            with ranked(Rank.FLOOD if len(batch) > 1 else Rank.REQUEST):
                await self._store(batch)

    async def _store(self, batch: list[_Waiting]) -> None:
        try:
            results = await self._database.write(self._work, [each.item for each in batch])
        except Exception as error:
            # If the database failed, the commit may have gone through, and another try could double them.
            if len(batch) > 1 and not isinstance(error, OperationalError):
                await asyncio.gather(*(self._store([each]) for each in batch))
            for each in batch:
                if not each.done.done():
                    each.done.set_exception(error)
        else:
            for each, result in zip(batch, results, strict=True):
                if not each.done.done():
                    each.done.set_result(result)
