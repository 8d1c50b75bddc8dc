"""Opens the data folder."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy.exc import DatabaseError
from sqlmodel import Session

from bot.errors import Refusal
from bot.settings import Settings
from storage.database import Database
from storage.engine import NewerSchema

RESTORE = "check the disk, and restore the file from a backup"
MENDS = {
    "SQLITE_BUSY": "close the other program that is writing to it",
    "SQLITE_FULL": "make room on its disk",
    "SQLITE_READONLY": "run Pulse as the user who owns it",
    "SQLITE_CANTOPEN": "run Pulse as the user who owns it",
}


def open_store(settings: Settings) -> Database:
    """Damage is found now, and not by whichever alarm first reads that part of the file."""
    with _database_file(settings) as file, ExitStack() as unless_intact:
        database = unless_intact.enter_context(closing(Database(file)))
        if not database.is_intact():
            raise Refusal(f"{file} is damaged; {RESTORE}.")
        unless_intact.pop_all()
        return database


@contextmanager
def one_transaction(settings: Settings) -> Iterator[Session]:
    with _database_file(settings) as file, closing(Database(file)) as database, database.transaction() as tx:
        yield tx


@contextmanager
def only_server(settings: Settings) -> Iterator[None]:
    """Two servers on one store would each send every message."""
    with _in_home(settings, "serve.lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(
                f"Another Pulse is serving {settings.pulse_home}; stop it, or change PULSE_HOME."
            ) from None
        yield


@contextmanager
def _database_file(settings: Settings) -> Iterator[Path]:
    """Puts whatever goes wrong with the file into words."""
    file = _in_home(settings, "pulse.db")
    try:
        yield file
    except NewerSchema:
        raise Refusal(f"{file} was written by a newer Pulse; upgrade Pulse to open it.") from None
    except DatabaseError as error:
        mend = MENDS.get(getattr(error.orig, "sqlite_errorname", ""), RESTORE)
        raise Refusal(f"{file} cannot be used ({error.orig}); {mend}.") from None


def _in_home(settings: Settings, name: str) -> Path:
    file = settings.pulse_home / name
    try:
        settings.pulse_home.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    except OSError as error:
        mend = "set PULSE_HOME to a folder that you can write to"
        raise Refusal(f"{file} cannot be opened ({error.strerror}); {mend}.") from None
    return file
