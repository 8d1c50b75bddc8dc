"""Fills the store from a backup."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, select
from sqlmodel.sql.expression import SelectOfScalar

from bot import consequences
from bot.admin import kept_copies, revoked_access, store
from bot.admin.backups import Holdings
from bot.admin.post_restore import RestorePolicy, settle
from bot.admin.temp_files import draft_in
from bot.config.settings import Settings
from pulse.errors import Refusal
from storage import copy_file, copy_rows, leases
from storage.database import Database
from storage.engine import NewerSchema
from storage.tables import Workflow

T = TypeVar("T")

NOT_A_BACKUP = "is not a whole backup of Pulse; give a file that `pulse backup` wrote."


@dataclass(frozen=True)
class Restored:
    holdings: Holdings
    # How many runs and answers were unfinished.
    unfinished: int
    # Where the store that was replaced is now.
    kept: Path | None
    # What was carried over from it, a line each.
    carried: list[str]
    # Whether all that was taken away since the backup could be known.
    complete: bool


def restore(settings: Settings, file: Path, policies: Iterable[RestorePolicy], *, force: bool) -> Restored:
    """Replaces the store with the backup and settles its queues, in one transaction."""
    home = settings.pulse_home
    with store.only_server(settings), draft_in(home, home) as draft, closing(_unpack(file, draft)) as backup:
        kept, access = _set_aside_if_damaged(settings) if force else (None, None)
        with store.one_transaction(settings) as tx:
            if settings.pulse_database_url and leases.servers(tx):
                raise Refusal(
                    "Pulse is serving that database; stop every replica, and try again in a minute."
                )
            if (present := Holdings.of(tx)).goals:
                if not force:
                    raise Refusal(f"The store already holds {present}; to replace it whole, add --force.")
                kept = kept_copies.keep(tx, settings)
            access = access or revoked_access.Access.of(lambda query: list(tx.exec(query)))
            tx.expunge_all()
            ids_given = copy_rows.last_ids(tx.connection())
            purged = _purge_again(backup, access)
            filling = (
                _by_rows(backup, tx)
                if settings.pulse_database_url
                else _by_pages(backup, draft, tx, settings)
            )
            with filling as filled:
                copy_rows.skip_ids(filled.connection(), ids_given)
                # Each step below goes through every goal. While they are held, they are built only once.
                goals = filled.exec(select(Workflow)).all()
                carried = purged + revoked_access.carry_over(filled, access)
                unfinished = settle(filled, policies)
                return Restored(Holdings.of(filled), unfinished, kept, carried, access.covers(goals))


def _purge_again(backup: Database, access: revoked_access.Access) -> list[str]:
    """It is done in the draft, so that what was purged is never written to the store again."""
    with backup.transaction() as tx:
        purged = revoked_access.purge_again(tx, access)
    if purged:
        backup.scrub()
    return purged


@contextmanager
def _by_rows(backup: Database, tx: Session) -> Iterator[Session]:
    """Fills PostgreSQL, where the rest is then done."""
    with backup.snapshot() as source:
        copy_rows.replace_rows(source.connection(), tx.connection())
    yield tx


@contextmanager
def _by_pages(backup: Database, draft: Path, tx: Session, settings: Settings) -> Iterator[Session]:
    """Has the rest done in the draft, which then becomes the SQLite store."""
    with copy_file.replacing(store.files(settings)[0]) as replace_with:
        with backup.transaction() as settling:
            yield settling
        tx.rollback()
        try:
            replace_with(draft)
        except copy_file.WrittenMeanwhile:
            raise Refusal(
                "Another command is writing to the store, so it was not replaced; try again."
            ) from None


def _unpack(file: Path, draft: Path) -> Database:
    """Copies the backup into the draft, at the newest schema. The backup itself is never changed."""
    try:
        file.open("rb").close()
        original = sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)
        with closing(original), closing(sqlite3.connect(draft)) as copy:
            # Another program's database fails here.
            original.execute("SELECT version_num, slug FROM alembic_version, workflow LIMIT 0")
            if original.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise Refusal(f"{file} {NOT_A_BACKUP}")
            # A draft that is cut off is thrown away, so it need not wait for the disk.
            copy.execute("PRAGMA synchronous = OFF")
            original.backup(copy)
        return Database(draft, consequences.follow)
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


def _set_aside_if_damaged(settings: Settings) -> tuple[Path | None, revoked_access.Access | None]:
    """Moves a damaged store aside. Gives where it went, and what can still be read of it."""

    def salvage(query: SelectOfScalar[T]) -> list[T] | None:
        with suppress(store.Damaged, ValueError, LookupError, TypeError), store.one_look(settings) as tx:
            return list(tx.exec(query))
        return None

    try:
        store.open_store(settings).close()
    except store.Damaged:
        access = revoked_access.Access.of(salvage)
        return kept_copies.set_aside_damaged(settings), access
    return None, None
