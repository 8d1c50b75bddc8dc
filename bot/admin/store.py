"""Opens the store: a file in the data folder, or the database that PULSE_DATABASE_URL names."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError
from sqlmodel import Session

from bot import consequences
from bot.config.settings import Settings
from pulse.errors import Refusal
from storage.database import Database
from storage.engine import NewerSchema, NotUnicode, Place

FILE = "pulse.db"
SERVE_LOCK = "serve.lock"
RESTORE = "check the disk, and restore the file from a backup"
MENDS = {
    "SQLITE_BUSY": "close the other program that is writing to it",
    "SQLITE_FULL": "make room on its disk",
    "SQLITE_READONLY": "run Pulse as the user who owns it",
    "SQLITE_CANTOPEN": "run Pulse as the user who owns it",
}
THE_DATABASE = "The database of PULSE_DATABASE_URL"
SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
# By what the driver says. Its own words are never shown: from a mistyped address they can hold the password.
POSTGRES_FAULTS = {
    "password": "refuses the user or the password; correct them",
    'role "': "does not know that user; correct it",
    "pg_hba.conf": "does not let this machine in; allow it in pg_hba.conf",
    'database "': "does not exist; make it with `createdb`",
    "permission denied": "does not let that user make or change tables; make the user its owner",
    "already exists": "holds another program's tables; give Pulse an empty database",
    "read-only": "is read-only; name the primary server",
    "invalid": "is named with an option that PostgreSQL does not take; correct what follows the ?",
    "lock timeout": "is kept busy by another writer; try again",
    "No space left": "has a full disk; make room on it",
    "newer Pulse": "was written by a newer Pulse; upgrade Pulse to open it",
}
NO_ANSWER = "cannot be used; check that PostgreSQL is running at that host and port, and read its log"


class Damaged(Refusal):
    pass


def open_store(settings: Settings) -> Database:
    """Opens and checks the store, so that damage is not first found by whichever alarm reads that part."""
    with _place(settings) as place, ExitStack() as unless_intact:
        database = unless_intact.enter_context(closing(Database(place, consequences.follow)))
        if not database.is_intact():
            raise Damaged(f"{place} is damaged; {RESTORE}.")
        unless_intact.pop_all()
        return database


@contextmanager
def opened(settings: Settings) -> Iterator[Database]:
    with _place(settings) as place, closing(Database(place, consequences.follow)) as database:
        yield database


@contextmanager
def one_transaction(settings: Settings) -> Iterator[Session]:
    with opened(settings) as database, database.transaction() as tx:
        yield tx


@contextmanager
def one_look(settings: Settings) -> Iterator[Session]:
    """A session that only reads, and so keeps none of the server's writes waiting."""
    with opened(settings) as database, database.snapshot() as tx:
        yield tx


@contextmanager
def only_server(settings: Settings) -> Iterator[None]:
    """Locks out a second server of a SQLite file, which would send everything twice. Replicas share it."""
    mode = fcntl.LOCK_SH if settings.pulse_database_url else fcntl.LOCK_EX
    with _in_home(settings, SERVE_LOCK).open() as lock:
        with _ones_turn(settings):
            if not _takes(lock, mode):
                raise Refusal(
                    f"Another Pulse is serving {settings.pulse_home}; stop it, or change PULSE_HOME."
                )
        yield


def is_locked(settings: Settings) -> bool:
    """Whether a server has the SQLite file to itself."""
    with _ones_turn(settings), _in_home(settings, SERVE_LOCK).open() as lock:
        return not _takes(lock, fcntl.LOCK_SH)


@contextmanager
def _ones_turn(settings: Settings) -> Iterator[None]:
    """To look at a lock is to hold it for a moment, which must not turn away a server that is starting."""
    folder = os.open(settings.pulse_home, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _takes(lock: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def database_url(settings: Settings) -> URL | None:
    if not settings.pulse_database_url:
        return None
    with suppress(ArgumentError, ValueError):
        url = make_url(settings.pulse_database_url.get_secret_value())
        if url.drivername in SCHEMES and "@" not in (url.host or ""):
            return url
    mend = "write it like postgresql://USER:PASSWORD@HOST:5432/pulse, with any @ in the password as %40"
    raise Refusal(f"PULSE_DATABASE_URL is not a PostgreSQL address; {mend}.")


def files(settings: Settings) -> list[Path]:
    """A SQLite store's files, the main one first. The others come and go."""
    return [settings.pulse_home / f"{FILE}{ending}" for ending in ("", "-wal", "-shm")]


def whereabouts(settings: Settings) -> str:
    """Where the store is, in words for the operator."""
    return "PostgreSQL" if settings.pulse_database_url else str(settings.pulse_home)


@contextmanager
def _place(settings: Settings) -> Iterator[Place]:
    """Puts whatever goes wrong with the store into words."""
    place = database_url(settings) or _in_home(settings, FILE)
    name = THE_DATABASE if isinstance(place, URL) else place
    try:
        yield place
    except NewerSchema:
        raise Refusal(f"{name} was written by a newer Pulse; upgrade Pulse to open it.") from None
    except NotUnicode:
        raise Refusal(f"{name} is not in UTF-8; make it with `createdb -E UTF8 -T template0`.") from None
    except DatabaseError as error:
        if isinstance(place, URL):
            faults = (fault for words, fault in POSTGRES_FAULTS.items() if words in str(error.orig))
            raise Refusal(f"{name} {next(faults, NO_ANSWER)}.") from None
        mend = MENDS.get(getattr(error.orig, "sqlite_errorname", ""))
        raise (Refusal if mend else Damaged)(
            f"{name} cannot be used ({error.orig}); {mend or RESTORE}."
        ) from None


def _in_home(settings: Settings, name: str) -> Path:
    file = settings.pulse_home / name
    try:
        settings.pulse_home.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    except OSError as error:
        mend = "set PULSE_HOME to a folder that you can write to"
        raise Refusal(f"{file} cannot be opened ({error.strerror}); {mend}.") from None
    return file
