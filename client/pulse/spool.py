"""Reports that wait on disk for Pulse to come back: one file each, one folder for each token."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial

from pulse.settings import setting

LOCK_RETRY_SECONDS = 0.02


class Spool:
    def __init__(self, token: str) -> None:
        state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
        self.root = os.path.expanduser(setting("PULSE_SPOOL") or f"{state}/pulse/spool")
        self._token = token

    @cached_property
    def folder(self) -> str:
        import hashlib  # A machine that never had to keep a report is spared its loading.

        # The prefix keeps the folder's name apart from the hash that the server stores.
        return os.path.join(self.root, hashlib.sha256(f"spool:{self._token}".encode()).hexdigest()[:32])

    def waiting(self) -> list[str]:
        """The files of the reports, oldest first."""
        try:
            names = os.listdir(self.folder) if os.path.exists(self.root) else ()
            return sorted(os.path.join(self.folder, name) for name in names if name.endswith(".json"))
        except OSError:
            return []

    def keep(self, path: str, body: object) -> None:
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        # Never before a waiting report, even if the clock was set back.
        place = max([time.time_ns(), *(int(os.path.basename(file)[:20]) + 1 for file in self.waiting()[-1:])])
        stem = os.path.join(self.folder, f"{place:020}-{os.getpid()}")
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
