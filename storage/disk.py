"""A store that cannot be written just now, most often for want of room. That is no fault of the work's."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sqlalchemy import Engine, event
from sqlalchemy.engine import ExceptionContext

from storage.postgres import Unreachable

logger = logging.getLogger(__name__)

# SQLite calls a quota or a limit on a file's size an I/O error. The last is PostgreSQL's disk_full.
CAUSES = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY", "53100")
WARN_EVERY_SECONDS = 60

# Whether the present task's writes wait, where a request's are refused. A job may have an outcome to record.
waits_for_room: ContextVar[bool] = ContextVar("waits_for_room", default=False)


class Unwritable(Unreachable):
    """The store took no write. Unlike after a lost connection, it is certain that nothing was stored."""


def watch(engine: Engine) -> None:
    quiet_until = 0.0

    @event.listens_for(engine, "handle_error")
    def sort_out(context: ExceptionContext) -> Unwritable | None:
        nonlocal quiet_until
        if not (cause := _cause(context.original_exception)):
            return None
        if time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + WARN_EVERY_SECONDS
            logger.warning("Pulse refuses reports until it can write again; check its disk: %s", cause)
        return Unwritable(cause)


@contextmanager
def waiting_for_room(waiting: bool) -> Iterator[None]:
    outside = waits_for_room.set(waiting)
    try:
        yield
    finally:
        waits_for_room.reset(outside)


def _cause(error: BaseException | None) -> BaseException | None:
    """Finds a disk's error in the chain. On SQLite, the failed rollback to a savepoint hides it."""
    while error:
        code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
        if code and code.startswith(CAUSES):
            return error
        error = error.__context__
    return None
