"""Reports that wait on disk for Pulse to come back: one file each, one folder for each workflow.

A workflow is known by its mark, which all its lasting tokens begin with, so a new token finds what the old
one left. A token with no mark has a folder of its own, until a reply from Pulse says whose token it is.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial

from pulse.settings import setting

LOCK_RETRY_SECONDS = 0.02
_MARK = "[0-9a-f]{16}"


class Spool:
    def __init__(self, token: str) -> None:
        state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
        self.root = os.path.expanduser(setting("PULSE_SPOOL") or f"{state}/pulse/spool")
        self._token = token
        marked = re.fullmatch(rf"pulse_({_MARK})_.{{43}}", token)
        self._mark = marked[1] if marked else None

    @property
    def folder(self) -> str:
        mark = self._known_mark()
        return os.path.join(self.root, f"workflow-{mark}") if mark else self._tokens_folder

    @cached_property
    def _tokens_folder(self) -> str:
        import hashlib  # A machine that never had to keep a report is spared its loading.

        # The prefix keeps the folder's name apart from the hash that the server stores.
        return os.path.join(self.root, hashlib.sha256(f"spool:{self._token}".encode()).hexdigest()[:32])

    def _known_mark(self) -> str | None:
        if not self._mark:
            with suppress(OSError, ValueError), open(os.path.join(self._tokens_folder, "workflow")) as file:
                self._mark = mark if re.fullmatch(_MARK, mark := file.read()) else None
        return self._mark

    def remember(self, mark: str | None) -> None:
        """Notes whose token this is, while Pulse can still say."""
        if mark and re.fullmatch(_MARK, mark) and not self._known_mark():
            self._mark = mark
            with suppress(OSError):
                os.makedirs(self._tokens_folder, mode=0o700, exist_ok=True)
                with open(os.path.join(self._tokens_folder, "workflow"), "w") as file:
                    file.write(mark)

    def waiting(self) -> list[str]:
        """The files of the reports, oldest first."""
        files: list[str] = []
        for folder in {self.folder, self._tokens_folder} if os.path.exists(self.root) else ():
            with suppress(OSError):
                files += [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".json")]
        return sorted(files, key=os.path.basename)

    def keep(self, path: str, body: object) -> None:
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        # Never before a waiting report, even if the clock was set back.
        place = max([time.time_ns(), *(int(os.path.basename(file)[:20]) + 1 for file in self.waiting()[-1:])])
        stem = os.path.join(self.folder, f"{place:020}-{os.urandom(4).hex()}")
        with open(f"{stem}.draft", "w", opener=partial(os.open, mode=0o600)) as file:
            json.dump([path, body], file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(f"{stem}.draft", f"{stem}.json")

    @staticmethod
    def read(file: str) -> tuple[str, object]:
        with open(file, "rb") as opened:
            path, body = json.load(opened)
        return path, body

    @contextmanager
    def locked(self, deadline: float) -> Iterator[bool]:
        """Whether this command became the only sender in time. The lock ends with its holder."""
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        with open(os.path.join(self.folder, "lock"), "a") as lock:
            while not (held := _try_lock(lock.fileno())) and time.monotonic() < deadline:
                time.sleep(LOCK_RETRY_SECONDS)
            yield held


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
