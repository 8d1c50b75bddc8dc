"""The stores that `restore --force` replaced, kept in the data folder."""

import sqlite3
from itertools import count
from pathlib import Path

from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, select

from bot.admin import backups, purge, store
from bot.config.settings import Settings
from bot.lib import clock
from pulse.errors import Refusal
from storage.engine import NewerSchema
from storage.tables import Workflow

FOLDER = "replaced-stores"
DAMAGED = "damaged-"


def keep(tx: Session, settings: Settings) -> Path:
    """Saves the present store as a backup, so that a restore can be undone by another."""
    home = settings.pulse_home
    names = (home / FOLDER / f"{clock.now():%Y%m%dT%H%M%SZ}-{number}.backup" for number in count(1))
    try:
        (home / FOLDER).mkdir(mode=0o700, exist_ok=True)
        file = next(name for name in names if not name.exists())
        backups.write(tx, file, settings)
    except OSError as error:
        mend = "make room in PULSE_HOME, and check that you can write to it"
        raise Refusal(f"No copy of the present store can be kept ({error.strerror}); {mend}.") from None
    return file


def set_aside_damaged(settings: Settings) -> Path:
    """Moves a damaged store's files aside as they are, since its rows cannot all be copied."""
    for part in store.files(settings):
        kept = part.with_name(DAMAGED + part.name)
        # An earlier store's write-ahead log must not be taken for this one's.
        kept.unlink(missing_ok=True)
        if part.exists():
            part.replace(kept)
    return settings.pulse_home / (DAMAGED + store.FILE)


def damaged(home: Path) -> list[Path]:
    return sorted(home.glob(f"{DAMAGED}{store.FILE}*"))


def holding(home: Path, slug: str) -> list[Path]:
    """The copies that have the goal, or that cannot be read to tell."""
    held = ((file, backups.slugs_in(file)) for file in sorted((home / FOLDER).glob("*.backup")))
    return [file for file, slugs in held if slugs is None or slug in slugs]


def purge_from(file: Path, slug: str) -> bool:
    """Erases one goal from a kept copy. Gives False if it could not be done."""
    try:
        with backups.edited(file) as copy:
            with copy.transaction() as tx:
                for workflow in tx.exec(select(Workflow).where(Workflow.slug == slug)).all():
                    purge.erase(tx, workflow)
            copy.scrub()
    except (DatabaseError, sqlite3.Error, NewerSchema):
        return False
    return True
