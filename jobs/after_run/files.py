"""Writes a file so that a reader, or a crash, finds either the whole of the old one or of the new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from bot.admin.backups import flush_folder

PRIVATE_FOLDER, PRIVATE_FILE = 0o700, 0o600
PUBLIC_FOLDER, PUBLIC_FILE = 0o755, 0o644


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
    flush_folder(path.parent)
