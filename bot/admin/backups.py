"""Writes backups. Each is a SQLite file with the store's own tables, and so is migrated as a store is."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, select

from bot import consequences
from bot.admin import store
from bot.admin.temp_files import draft_in
from bot.config.settings import Settings
from bot.lib import phrases
from pulse.errors import Refusal
from storage import copy_file, copy_rows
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
        with store.one_look(settings) as tx:
            # Any command makes an empty store where it finds none, and that must not replace a real backup.
            if not Holdings.of(tx).goals:
                raise Refusal(f"{store.whereabouts(settings)} holds no goals to back up; {WRONG_PLACE}.")
            return write(tx, file, settings)
    except OSError as error:
        raise Refusal(f"{file} cannot be written ({error.strerror}); choose another place.") from None


def write(tx: Session, file: Path, settings: Settings) -> Holdings:
    """Copies the store to the file, which appears whole or not at all."""
    with draft_in(file.parent, settings.pulse_home) as draft:
        try:
            if not settings.pulse_database_url:
                copy_file.snapshot(store.files(settings)[0], draft)
            with edited(draft) as backup, backup.transaction() as into:
                if settings.pulse_database_url:
                    copy_rows.replace_rows(tx.connection(), into.connection())
                holdings = Holdings.of(into)
        except DatabaseError as error:
            if getattr(error.orig, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR_WRITE")):
                raise Refusal(f"{file} cannot be written ({error.orig}); make room on its disk.") from None
            raise
        flush(draft)
        draft.replace(file)
    flush(file.parent)
    return holdings


@contextmanager
def edited(file: Path) -> Iterator[Database]:
    with closing(Database(file, consequences.follow)) as backup:
        yield backup
    # With a write-ahead log it could not be read from a read-only disk.
    with closing(sqlite3.connect(file)) as finished:
        finished.execute("PRAGMA journal_mode = DELETE")


def slugs_in(file: Path) -> set[str] | None:
    """The goals that a backup holds. None for any other file, which is neither locked nor changed."""
    address = f"{file.absolute().as_uri()}?immutable=1&mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as backup:
        return {slug for (slug,) in backup.execute("SELECT slug FROM alembic_version, workflow")}
    return None


def flush(path: Path) -> None:
    """Makes a file's contents, or a move into a folder, outlast a power cut."""
    opened = os.open(path, os.O_RDONLY)
    try:
        os.fsync(opened)
    finally:
        os.close(opened)
