"""Runs synchronous database work off the event loop. Writes that arrive together share a commit."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlmodel import Session

from storage.engine import connect, in_transaction, migrate
from storage.signals import Signals, signalled

P = ParamSpec("P")
T = TypeVar("T")

WRITES_PER_COMMIT = 64


@dataclass
class _Write:
    work: Callable[[Session], Any]
    done: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None
    signals: set[str] = field(default_factory=set)


class Database:
    def __init__(self, path: Path) -> None:
        self.signals = Signals()
        self._writing = connect(path, writing=True)
        self._reading = connect(path, writing=False)
        try:
            migrate(self._writing)
        except Exception:
            self._writing.dispose()
            raise
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._readers = ThreadPoolExecutor(2, "database-reader")
        self._waiting: list[_Write] = []
        self._committing: asyncio.Task[None] | None = None

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """For the command line, which has no event loop."""
        with Session(self._writing, expire_on_commit=False) as tx, tx.begin():
            yield tx

    def is_intact(self) -> bool:
        """Reads the whole file."""
        with self._reading.connect() as connection:
            return bool(connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok")

    async def read(self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with Session(self._reading) as tx:
                return _call(work, tx, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def write(self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once the work is on disk. If it raises, nothing of it is stored."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Write(lambda tx: _call(work, tx, *args, **kwargs), done))
        if self._committing is None or self._committing.done():
            self._committing = asyncio.create_task(self._commit_waiting())
        return await done

    async def finish_writes(self) -> None:
        if self._committing:
            await self._committing

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        self._reading.dispose()
        self._writing.dispose()

    async def _commit_waiting(self) -> None:
        while batch := self._waiting[:WRITES_PER_COMMIT]:
            del self._waiting[:WRITES_PER_COMMIT]
            failure = None
            try:
                await asyncio.get_running_loop().run_in_executor(self._writer, self._commit, batch)
            except Exception as error:
                failure = error
            for write in batch:
                self.signals.send(write.signals)
                if write.done.cancelled():
                    continue
                if raised := failure or write.error:
                    write.done.set_exception(raised)
                else:
                    write.done.set_result(write.result)

    def _commit(self, batch: list[_Write]) -> None:
        with self._writing.begin() as connection:
            for write in batch:
                tx = Session(connection, join_transaction_mode="create_savepoint", expire_on_commit=False)
                try:
                    with tx, tx.begin():
                        write.result = write.work(tx)
                    write.signals = signalled(tx)
                except Exception as error:
                    # On a full or failing disk SQLite drops the whole transaction, earlier writes too.
                    if not in_transaction(connection):
                        raise
                    write.error = error


def _call(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    try:
        return work(*args, **kwargs)
    except StopIteration as error:
        # A future cannot carry this one, and whoever waits on it would wait for ever.
        raise RuntimeError("Database work raised StopIteration.") from error
