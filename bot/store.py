"""Opens the data folder."""

import fcntl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy.exc import DatabaseError
from sqlmodel import Session

from bot.errors import Refusal
from bot.settings import Settings
from storage.database import Database
from storage.engine import NewerSchema


def open_store(settings: Settings) -> Database:
    file = _in_home(settings, "pulse.db")
    try:
        return Database(file)
    except NewerSchema:
        raise Refusal(f"{file} was written by a newer Pulse; upgrade Pulse to open it.") from None
    except DatabaseError as error:
        mend = "check the disk, or restore the file from a backup"
        raise Refusal(f"{file} cannot be opened ({error.orig}); {mend}.") from None


@contextmanager
def one_transaction(settings: Settings) -> Iterator[Session]:
    with closing(open_store(settings)) as database, database.transaction() as tx:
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


def _in_home(settings: Settings, name: str) -> Path:
    file = settings.pulse_home / name
    try:
        settings.pulse_home.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    except OSError as error:
        mend = "set PULSE_HOME to a folder that you can write to"
        raise Refusal(f"{file} cannot be opened ({error.strerror}); {mend}.") from None
    return file
