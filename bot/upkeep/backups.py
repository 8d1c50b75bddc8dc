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
from bot.upkeep.aftermath import settle
from storage import copying, leases
from storage.database import Database
from storage.engine import NewerSchema
from storage.queries import count
from storage.tables import Reading, Workflow

NOT_A_BACKUP = "is not a whole backup of Pulse; give a file that `pulse backup` wrote."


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
    own_file = settings.pulse_home / store.FILE
    try:
        if not (settings.pulse_database_url or own_file.exists()):
            raise Refusal(f"{settings.pulse_home} holds no store to back up; check PULSE_HOME.")
        if file.resolve() == own_file.resolve():
            raise Refusal(f"{file} is the store itself; choose another name.")
        if file.exists() and not file.is_file():
            raise Refusal(f"{file} is not a plain file; give the name of a file to write.")
        if file.exists() and not force:
            raise Refusal(f"{file} exists; choose another name, or overwrite it with --force.")
        with store.opened(settings) as database, database.snapshot() as tx, _draft_in(file.parent) as draft:
            _write(tx, draft, file)
            holdings = Holdings.of(tx)
            draft.replace(file)
        _flush(file.parent)
    except OSError as error:
        raise Refusal(f"{file} cannot be written ({error.strerror}); choose another place.") from None
    return holdings


def restore(settings: Settings, file: Path, *, force: bool) -> tuple[Holdings, int]:
    """One transaction. Also gives how many runs and answers were unfinished."""
    with store.only_server(settings), _read(file, settings.pulse_home) as backup:
        if force:
            _set_aside_if_damaged(settings)
        with store.one_transaction(settings) as tx, backup.snapshot() as source:
            if settings.pulse_database_url and leases.servers(tx):
                raise Refusal(
                    "Pulse is serving that database; stop every replica, and try again in a minute."
                )
            if (present := Holdings.of(tx)).goals and not force:
                raise Refusal(f"The store already holds {present}; to replace it whole, add --force.")
            copying.replace_rows(source.connection(), tx.connection())
            copying.skip_ids(tx.connection())
            return Holdings.of(tx), settle(tx)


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
def _read(file: Path, workspace: Path) -> Iterator[Database]:
    """A copy, at the newest schema. The backup itself is never changed."""
    with _draft_in(workspace) as draft, closing(_migrated_copy(file, draft)) as backup:
        yield backup


def _migrated_copy(file: Path, draft: Path) -> Database:
    try:
        file.open("rb").close()
        original = sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)
        with closing(original), closing(sqlite3.connect(draft)) as copy:
            # Another program's database fails here.
            original.execute("SELECT version_num, slug FROM alembic_version, workflow LIMIT 0")
            if original.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise Refusal(f"{file} {NOT_A_BACKUP}")
            original.backup(copy)
        return Database(draft)
    except OSError as error:
        raise Refusal(f"{file} cannot be read ({error.strerror}); check its name.") from None
    except NewerSchema:
        raise Refusal(f"{file} was written by a newer Pulse; upgrade Pulse to restore it.") from None
    except (sqlite3.Error, DatabaseError) as error:
        if getattr(getattr(error, "orig", error), "sqlite_errorname", "") == "SQLITE_FULL":
            raise Refusal(
                f"There is no room to unpack {file}; make some on the disk of PULSE_HOME."
            ) from None
        raise Refusal(f"{file} {NOT_A_BACKUP}") from None


def _set_aside_if_damaged(settings: Settings) -> None:
    try:
        store.open_store(settings).close()
    except store.Damaged:
        for part in list(settings.pulse_home.glob(f"{store.FILE}*")):
            part.replace(part.with_name(f"damaged-{part.name}"))


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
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
