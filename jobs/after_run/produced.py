"""Copies the files that steps declare under `produces` into a backup: from their folder alone, no secrets."""

import os
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from jobs.workflow_folder import Folder
from pulse.masking import mask

MOST_MEGABYTES = 50
MOST_FILES = 1_000
# A search holds the interpreter, and with it the event loop, so a file is searched a piece at a time.
PIECE, OVERLAP = 32_768, 1_024


class LeftOut(Exception):
    """A file is not backed up. The message says why, in words that follow the file's name."""


class Copier:
    def __init__(self, folder: Path, home: Path, secrets: Collection[str]) -> None:
        self._folder = Folder(folder, home)
        self._secrets = [each.encode() for each in secrets]
        self._room = MOST_MEGABYTES * 1_000_000

    def copy(self, declared: Iterable[str], archive: ZipFile) -> list[str]:
        """Adds the declared files to the archive. Gives what was left out, and why."""
        paths = list(islice(self._folder.paths(declared), MOST_FILES + 1))
        left_out = []
        for path in paths[:MOST_FILES]:
            name = os.path.relpath(path, self._folder.path).encode(errors="replace").decode()
            try:
                content = self._content(path)
                entry = ZipInfo.from_file(path, f"files/{name}", strict_timestamps=False)
            except LeftOut as why:
                left_out.append(f"{name} {why}")
            except OSError as error:
                left_out.append(f"{name} cannot be read ({error.strerror})")
            else:
                self._room -= len(content)
                archive.writestr(entry, content, archive.compression)
        if len(paths) > MOST_FILES:
            left_out.append(f"all past the first {MOST_FILES:,} files are left out")
        return left_out

    def _content(self, path: Path) -> bytes:
        if why := self._folder.forbidden(path):
            raise LeftOut(why)
        # Opening a pipe would wait for ever.
        if not path.is_file():
            raise LeftOut("is not a plain file, nor a folder that I can list")
        with path.open("rb") as file:
            content = file.read(self._room + 1)
        if len(content) > self._room:
            raise LeftOut(f"would take it past {MOST_MEGABYTES} MB")
        if any(secret in content for secret in self._secrets) or _has_a_credential(content):
            raise LeftOut("holds a secret")
        return content


def _has_a_credential(content: bytes) -> bool:
    # Enough random bytes take any shape, so only text is searched.
    if b"\0" in content:
        return False
    pieces = (content[at : at + PIECE + OVERLAP].decode("latin-1") for at in range(0, len(content), PIECE))
    return any(mask(piece) != piece for piece in pieces)
