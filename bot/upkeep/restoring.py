"""Fills the store from a backup."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from bot import store
from bot.errors import Refusal
from bot.settings import Settings
from bot.upkeep.aftermath import settle
from bot.upkeep.backups import Holdings, draft_in
from storage import copying, leases
from storage.database import Database
from storage.engine import NewerSchema

NOT_A_BACKUP = "is not a whole backup of Pulse; give a file that `pulse backup` wrote."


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


@contextmanager
def _read(file: Path, workspace: Path) -> Iterator[Database]:
    """A copy, at the newest schema. The backup itself is never changed."""
    with draft_in(workspace) as draft, closing(_migrated_copy(file, draft)) as backup:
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
        for part in store.files(settings):
            kept = part.with_name(f"damaged-{part.name}")
            # An earlier store's write-ahead log must not be taken for this one's.
            kept.unlink(missing_ok=True)
            if part.exists():
                part.replace(kept)
