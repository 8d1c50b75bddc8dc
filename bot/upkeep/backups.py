"""A backup is a SQLite file with the store's own tables, so an old one is migrated as an old store is."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, select

from bot import phrases, store
from bot.errors import Refusal
from bot.settings import Settings
from storage import copying
from storage.database import Database
from storage.queries import count
from storage.tables import Reading, Workflow

WRONG_PLACE = "check PULSE_HOME and PULSE_DATABASE_URL"


@dataclass(frozen=True)
class Holdings:
    goals: int
    readings: int

    @classmethod
    def of(cls, tx: Session) -> "Holdings":
        return cls(count(tx, select(Workflow.id)), count(tx, select(Reading.id)))

    def __str__(self) -> str:
        return f"{phrases.counted(self.goals, 'goal')} and {phrases.counted(self.readings, 'reading')}"


def back_up(settings: Settings, file: Path, *, force: bool) -> Holdings:
    """The file appears whole or not at all."""
    own_files = store.files(settings)
    try:
        if not (settings.pulse_database_url or own_files[0].exists()):
            raise Refusal(f"{settings.pulse_home} holds no store to back up; {WRONG_PLACE}.")
        if file.resolve() in map(Path.resolve, own_files):
            raise Refusal(f"{file} is the store itself; choose another name.")
        if file.exists() and not file.is_file():
            raise Refusal(f"{file} is not a plain file; give the name of a file to write.")
        if file.exists() and not force:
            raise Refusal(f"{file} exists; choose another name, or overwrite it with --force.")
        with store.opened(settings) as database, database.snapshot() as tx, draft_in(file.parent) as draft:
            # Any command makes an empty store where it finds none, and that must not replace a real backup.
            if not (holdings := Holdings.of(tx)).goals:
                raise Refusal(f"{store.whereabouts(settings)} holds no goals to back up; {WRONG_PLACE}.")
            _write(tx, draft, file)
            draft.replace(file)
        _flush(file.parent)
    except OSError as error:
        raise Refusal(f"{file} cannot be written ({error.strerror}); choose another place.") from None
    return holdings


def _write(tx: Session, draft: Path, file: Path) -> None:
    try:
        with closing(Database(draft)) as backup, backup.transaction() as into:
            copying.replace_rows(tx.connection(), into.connection())
    except DatabaseError as error:
        if getattr(error.orig, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR_WRITE")):
            raise Refusal(f"{file} cannot be written ({error.orig}); make room on its disk.") from None
        raise
    # With a write-ahead log it could not be read from a read-only disk.
    with closing(sqlite3.connect(draft)) as finished:
        finished.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory(prefix=".pulse-", dir=folder) as drafts:
        draft = Path(drafts) / store.FILE
        draft.touch(mode=0o600)
        yield draft


def _flush(folder: Path) -> None:
    opened = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(opened)
    finally:
        os.close(opened)
