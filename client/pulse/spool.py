"""Reports that wait on disk for Pulse to come back: one file each, one folder for each token."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from pulse.settings import setting

LOCK_RETRY_SECONDS = 0.02


class Spool:
    def __init__(self, token: str) -> None:
        state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
        # Unlike Path.expanduser, this does not raise for a container's user who has no home.
        self._root = Path(os.path.expanduser(setting("PULSE_SPOOL") or f"{state}/pulse/spool"))  # noqa: PTH111
        self._token = token

    @cached_property
    def folder(self) -> Path:
        import hashlib  # It loads OpenSSL, which a machine that never had to keep a report is spared.

        # The prefix keeps the folder's name apart from the hash that the server stores.
        return self._root / hashlib.sha256(f"spool:{self._token}".encode()).hexdigest()[:32]

    def waiting(self) -> list[Path]:
        """Oldest first."""
        try:
            files = self.folder.iterdir() if self._root.exists() else ()
            return sorted(file for file in files if file.suffix == ".json")
        except OSError:
            return []

    def keep(self, path: str, body: object) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Never before a waiting report, even if the clock was set back.
        place = max([time.time_ns(), *(int(file.name[:20]) + 1 for file in self.waiting()[-1:])])
        draft = self.folder / f"{place:020}-{os.getpid()}.draft"
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            json.dump([path, body], file)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(draft.with_suffix(".json"))

    @staticmethod
    def read(file: Path) -> tuple[str, object]:
        path, body = json.loads(file.read_bytes())
        return path, body

    @contextmanager
    def locked(self, deadline: float) -> Iterator[bool]:
        """Whether this command became the only sender in time. The lock ends with its holder."""
        with (self.folder / "lock").open("a") as lock:
            while not (held := _try_lock(lock.fileno())) and time.monotonic() < deadline:
                time.sleep(LOCK_RETRY_SECONDS)
            yield held


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
