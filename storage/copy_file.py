"""Copies one SQLite file into another whole, which is many times faster than copying its rows."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy.exc import DatabaseError

BUSY_SECONDS = 15
PAGES_AT_ONCE = 4_096


class WrittenMeanwhile(Exception):
    """The file that was to be replaced has taken a write, which replacing it would lose."""


def snapshot(store: Path, into: Path) -> None:
    """Fills an empty file with the store as it is at one moment. Erased rows' pages are left behind."""
    with _opened(store) as source:
        source.execute("VACUUM INTO ?", [str(into.absolute())])


@contextmanager
def replacing(store: Path) -> Iterator[Callable[[Path], None]]:
    """Gives a function that replaces the store with a file, in one transaction, unless it has changed."""
    with _opened(store) as watcher:
        version = watcher.execute("PRAGMA data_version").fetchone()

        def check(status: int, remaining: int, _total: int) -> None:
            # From its first step to its last, the copy keeps every other writer out.
            changed = remaining and watcher.execute("PRAGMA data_version").fetchone() != version
            if changed or status == sqlite3.SQLITE_BUSY:
                raise WrittenMeanwhile

        def replace_with(file: Path) -> None:
            with _opened(file) as source, _opened(store) as target:
                # At least two steps, so that the check comes before the commit.
                [pages] = source.execute("PRAGMA page_count").fetchone()
                source.backup(target, pages=min(PAGES_AT_ONCE, pages - 1), progress=check)

        yield replace_with


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    """Its errors are raised as those of every other use of the store are."""
    try:
        with closing(sqlite3.connect(file, BUSY_SECONDS, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous = FULL")
            yield connection
    except sqlite3.Error as error:
        raise DatabaseError(None, None, error) from error
