"""A short cut for writes that come in floods: those that arrive together are one piece of work."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextvars import Context
from typing import Generic, TypeVar

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from storage.database import Database

logger = logging.getLogger(__name__)
Item = TypeVar("Item")
MOST_TOGETHER = 200


class Together(Generic[Item]):
    """Batches writes. `work` says of each item whether it stored it; any other is its sender's to write."""

    def __init__(self, database: Database, work: Callable[[Session, Sequence[Item]], list[bool]]) -> None:
        self._database = database
        self._work = work
        self._waiting: list[tuple[Item, asyncio.Future[bool]]] = []
        self._storing: asyncio.Task[None] | None = None

    async def write(self, item: Item) -> bool:
        """Stores the item with others, if it can. True once it is on disk."""
        done: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, done))
        if self._storing is None or self._storing.done():
            self._storing = asyncio.create_task(self._store_waiting(), context=Context())
        return await done

    async def _store_waiting(self) -> None:
        while batch := self._waiting[:MOST_TOGETHER]:
            del self._waiting[:MOST_TOGETHER]
            stored, failure = [False] * len(batch), None
            try:
                stored = await self._database.write(self._work, [item for item, _ in batch])
            except OperationalError as error:
                # The commit may have gone through, so writing them again could double them.
                failure = error
            except Exception as error:
                logger.warning("Writes that came together are tried one by one: %s", error)
            for (_, done), is_stored in zip(batch, stored, strict=True):
                if done.cancelled():
                    continue
                if failure:
                    done.set_exception(failure)
                else:
                    done.set_result(is_stored)
