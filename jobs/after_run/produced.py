"""Copies the files that steps declare under `produces` into a backup: from their folder alone, no secrets."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from jobs.data_folder import real_path
from pulse.masking import mask

MOST_MEGABYTES = 50
MOST_FILES = 1_000
SECRET_NAMES = (
    *(".env*", "*.env", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git", ".git-credentials"),
    *(".ssh", ".aws", ".gnupg"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "id_rsa*", "id_ecdsa*", "id_ed25519*"),
    *("secret", "secrets", "secret.*", "secrets.*", "credentials", "credentials.*", "token.*", "cookies.*"),
)
# A search holds the interpreter, and with it the event loop, so a file is searched a piece at a time.
PIECE, OVERLAP = 32_768, 1_024


class LeftOut(Exception):
    """A file is not backed up. The message says why, in words that follow the file's name."""


class Copier:
    def __init__(self, folder: Path, home: Path, secrets: Collection[str]) -> None:
        self._folder, self._home = real_path(folder), real_path(home)
        self._secrets = [each.encode() for each in secrets]
        self._room = MOST_MEGABYTES * 1_000_000

    def copy(self, declared: Iterable[str], archive: ZipFile) -> list[str]:
        """Adds the declared files to the archive. Gives what was left out, and why."""
        paths = list(islice(self._paths(declared), MOST_FILES + 1))
        left_out = []
        for path in paths[:MOST_FILES]:
            name = os.path.relpath(path, self._folder).encode(errors="replace").decode()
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

    def _paths(self, declared: Iterable[str]) -> Iterator[Path]:
        """Lists the declared files that exist. An output need not be a file, nor be made by every run."""
        seen = set()
        for entry in declared:
            path = Path(os.path.normpath(self._folder / entry))
            if os.path.lexists(path) or not path.is_relative_to(self._folder):
                matches = [path]
            else:
                pattern = str(path.relative_to(self._folder))
                matches = [self._folder / name for name in sorted(glob.glob(pattern, root_dir=self._folder))]  # noqa: PTH207
            for file in (file for match in matches for file in self._within(match)):
                if file not in seen:
                    seen.add(file)
                    yield file

    def _within(self, path: Path) -> Iterator[Path]:
        """Walks a folder. What may not be walked is given as it is, for `_content` to read or refuse."""
        try:
            is_open = not (self._forbidden(path) or path.is_symlink()) and path.is_dir()
            children = sorted(path.iterdir()) if is_open else None
        except OSError:
            children = None
        if children is None:
            yield path
        for child in children or ():
            yield from self._within(child)

    def _forbidden(self, path: Path) -> str | None:
        """Why a path may not be copied, judged by its own name and by that of what it links to."""
        for each in (path, real_path(path)):
            if not each.is_relative_to(self._folder):
                return "is outside the workflow’s folder"
            if each.is_relative_to(self._home) and not self._folder.parent.is_relative_to(self._home):
                return "is part of Pulse’s own data"
            parts = each.relative_to(self._folder).parts
            if any(fnmatch(part.lower(), pattern) for part in parts for pattern in SECRET_NAMES):
                return "has the name of a secret"
        return None

    def _content(self, path: Path) -> bytes:
        if why := self._forbidden(path):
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
