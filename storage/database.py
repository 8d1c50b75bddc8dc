"""Runs synchronous database work off the event loop. Writes that arrive together share a commit."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import Context
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL
from sqlmodel import Session

from storage import disk, leases
from storage.changes import Follow, TrackedSession
from storage.engine import Place, connect, in_transaction, migrate
from storage.postgres import Unreachable
from storage.signals import Signals, signalled
from storage.write_queue import Write, WriteQueue

P = ParamSpec("P")
T = TypeVar("T")

# A commit takes no further write after this long, since a click may be waiting for the next.
COMMIT_SECONDS = 0.01
RETRY_SECONDS = 0.5


class Database:
    def __init__(self, place: Place, follow: Follow = lambda tx, changes: None) -> None:
        # Does what must follow from the changes of a write.
        self._follow = follow
        # Whether other servers may be using it too.
        self.shared = isinstance(place, URL)
        self.signals = Signals()
        # Entered inside each write's transaction, before its work.
        self.around_writes: Callable[[Session], AbstractContextManager[object]] = nullcontext
        revision = migrate(place)
        self._writing = connect(place, revision, writing=True)
        self._reading = connect(place, revision, writing=False)
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._readers = ThreadPoolExecutor(2, "database-reader")
        self._waiting = WriteQueue()
        self._committing: asyncio.Task[None] | None = None

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """One write, for the command line, which has no event loop."""
        with TrackedSession(self._writing, self._follow) as tx, tx.begin():
            yield tx

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """Sees the store as it was at one moment, and keeps no writer waiting."""
        with Session(self._reading) as tx:
            yield tx

    def scrub(self) -> None:
        """Rewrites a SQLite file and its log, in which deleted rows would otherwise stay."""
        if not self.shared:
            with closing(self._writing.raw_connection()) as connection:
                # The copy that it makes is as large as the store.
                connection.cursor().execute("PRAGMA temp_store = FILE")
                connection.cursor().execute("VACUUM")
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def is_intact(self) -> bool:
        """Checks the whole of a SQLite file for damage. PostgreSQL looks after its own."""
        if self.shared:
            return True
        with self._reading.connect() as connection:
            return bool(connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok")

    async def read(self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with self.snapshot() as tx:
                return _call(work, tx, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def write(self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs the work, and returns once it is on disk. If it raises, nothing of it is stored."""
        while True:
            done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
            write = Write(lambda tx: _call(work, tx, *args, **kwargs), done, leases.held.get())
            self._waiting.add(write)
            if self._committing is None or self._committing.done():
                self._committing = asyncio.create_task(self._commit_waiting(), context=Context())
            try:
                return await done
            except disk.Unwritable:
                if not disk.waits_for_room.get() or _is_being_stopped():
                    raise
            except Unreachable:
                # A job may have an outcome to record, so it waits for as long as its lease lasts.
                if write.begun or not write.lease or _is_being_stopped():
                    raise
            await asyncio.sleep(RETRY_SECONDS)

    async def finish_writes(self) -> None:
        if self._committing:
            await self._committing

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        self._reading.dispose()
        self._writing.dispose()

    async def _commit_waiting(self) -> None:
        loop = asyncio.get_running_loop()
        while batch := await self._waiting.next_turn():
            failure = None
            try:
                await loop.run_in_executor(self._writer, self._commit, batch, loop.time)
                batch = [write for write in batch if write.begun]
            except Exception as error:
                failure = error
            self._waiting.remove(batch)
            self.signals.committed({topic for write in batch for topic in write.signals})
            for write in batch:
                if write.done.cancelled():
                    continue
                if raised := failure or write.error:
                    write.done.set_exception(raised)
                else:
                    write.done.set_result(write.result)

    def _commit(self, batch: list[Write], seconds: Callable[[], float]) -> None:
        with self._writing.begin() as connection:
            full_at = seconds() + COMMIT_SECONDS
            for write in batch:
                tx = TrackedSession(connection, self._follow)
                write.begun = True
                try:
                    with tx, tx.begin():
                        if write.lease and not leases.is_held(tx, write.lease):
                            raise leases.LeaseLost
                        with self.around_writes(tx):
                            write.result = write.work(tx)
                            tx.flush()
                    write.signals = signalled(tx)
                except (Exception, leases.LeaseLost) as error:
                    # A failing disk or a lost connection drops the whole transaction, earlier writes too.
                    if not in_transaction(connection):
                        raise
                    write.error = error
                if seconds() > full_at:
                    break


def _is_being_stopped() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def _call(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    try:
        return work(*args, **kwargs)
    except StopIteration as error:
        # A future cannot carry this one, and whoever waits on it would wait for ever.
        raise RuntimeError("Database work raised StopIteration.") from error
