"""Hidden working copies of the store, for a backup or a restore. None may outlive its command."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.admin import store

PREFIX = ".pulse-"
# It waits for the end of its input, which comes however this process ends.
CLEANER = ("/bin/sh", "-c", 'read -r _; rm -rf -- "$@"', "pulse-cleaner")


@contextmanager
def draft_in(folder: Path, home: Path) -> Iterator[Path]:
    """Gives an empty draft in `folder`. A link in the data folder leads `sweep` to one made elsewhere."""
    for place in (folder, home):
        sweep(place)
    with ExitStack() as stack:
        drafts = Path(stack.enter_context(TemporaryDirectory(prefix=PREFIX, dir=folder.absolute())))
        link = home.absolute() / drafts.name
        stack.enter_context(_locked(drafts))
        stack.enter_context(
            subprocess.Popen([*CLEANER, drafts, link], stdin=subprocess.PIPE, start_new_session=True)
        )
        # A server on PostgreSQL may have no data folder on this machine.
        if home.is_dir() and not link.exists():
            link.symlink_to(drafts)
        (draft := drafts / store.FILE).touch(mode=0o600)
        yield draft


def sweep(folder: Path) -> list[Path]:
    """Deletes the drafts that a power cut left. Gives those that it could not, or that are in use."""
    left = []
    for drafts in folder.glob(f"{PREFIX}????????"):
        try:
            if (drafts / store.FILE).exists():
                with _locked(drafts):
                    shutil.rmtree(drafts.resolve())
        except OSError:
            left.append(drafts.resolve())
        if not drafts.exists():
            with suppress(OSError):
                drafts.unlink()
    return left


@contextmanager
def _locked(drafts: Path) -> Iterator[None]:
    opened = os.open(drafts, os.O_RDONLY)
    try:
        fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(opened)
