"""What jobs keep in the data folder, and how a file is written there: whole, or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from bot.admin.backups import flush

BACKUPS, LOCKS = "backups", "locks"
# Two folders, so that serving or copying the whole of one can never take a private page along.
PUBLIC_PAGES, PRIVATE_PAGES = "dashboards", "private-dashboards"
PRIVATE_FOLDER, PRIVATE_FILE = 0o700, 0o600
# Of a folder, and of a file in it.
PRIVATE_MODES, PUBLIC_MODES = (PRIVATE_FOLDER, PRIVATE_FILE), (0o755, 0o644)


@contextmanager
def replacing(path: Path, draft_name: str, mode: int) -> Iterator[BinaryIO]:
    """Gives a draft that then replaces `path`. One that a crash left is overwritten, so none pile up."""
    draft = path.with_name(f".{draft_name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, PRIVATE_FILE)) as file:
            yield file
            file.flush()
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    flush(path.parent)


def real_path(path: Path | str) -> Path:
    """Resolves links. Unlike `Path.resolve`, it does not fail on a loop of them."""
    return Path(os.path.realpath(path))
