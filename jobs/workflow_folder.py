"""Finds the files of a workflow's folder that are named or matched, and says which must not leave it."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from jobs.data_folder import real_path
from pulse.errors import NotFound

SECRET_NAMES = (
    *(".env*", "*.env", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git", ".git-credentials"),
    *(".ssh", ".aws", ".gnupg"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "id_rsa*", "id_ecdsa*", "id_ed25519*"),
    *("secret", "secrets", "secret.*", "secrets.*", "credentials", "credentials.*", "token.*", "cookies.*"),
)


class Folder:
    def __init__(self, path: Path | str | None, home: Path) -> None:
        if not path:
            raise NotFound("This goal has no folder, so it has no files.")
        self.path, self._home = real_path(path), real_path(home)

    def closed_to_readers(self, name: Path | str) -> str | None:
        """As `forbidden`, for the agent, which is not shown hidden files either."""
        path = self.path / name
        if why := self.forbidden(path):
            return why
        parts = (part for each in (path, real_path(path)) for part in each.relative_to(self.path).parts)
        return "is hidden" if any(part.startswith(".") for part in parts) else None

    def paths(self, declared: Iterable[str], *, for_readers: bool = False) -> Iterator[Path]:
        """Lists the declared files that exist. An output need not be a file, nor be made by every run."""
        seen, closed = set(), self.closed_to_readers if for_readers else self.forbidden
        for entry in declared:
            path = Path(os.path.normpath(self.path / entry))
            if os.path.lexists(path) or not path.is_relative_to(self.path):
                matches = [path]
            else:
                pattern = str(path.relative_to(self.path))
                matches = [self.path / name for name in sorted(glob.glob(pattern, root_dir=self.path))]  # noqa: PTH207
            for file in (file for match in matches for file in self._within(match, closed)):
                if file not in seen:
                    seen.add(file)
                    yield file

    def _within(self, path: Path, closed: Callable[[Path], str | None]) -> Iterator[Path]:
        """Walks a folder. What may not be walked is given as it is, for its reader to refuse."""
        try:
            is_open = not (closed(path) or path.is_symlink()) and path.is_dir()
            children = sorted(path.iterdir()) if is_open else None
        except OSError:
            children = None
        if children is None:
            yield path
        for child in children or ():
            yield from self._within(child, closed)

    def forbidden(self, path: Path) -> str | None:
        """Why a path may not be read, judged by its own name and by that of what it links to."""
        for each in (path, real_path(path)):
            if not each.is_relative_to(self.path):
                return "is outside the workflow’s folder"
            if each.is_relative_to(self._home) and not self.path.parent.is_relative_to(self._home):
                return "is part of Pulse’s own data"
            parts = each.relative_to(self.path).parts
            if any(fnmatch(part.lower(), pattern) for part in parts for pattern in SECRET_NAMES):
                return "has the name of a secret"
        return None
