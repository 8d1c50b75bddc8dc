"""Has the kernel keep a step's command from Pulse's store, its .env and the server's process.

Mounts hide a path and leave all else as it was, so they come first. Landlock can only allow: to hide a path
it must allow each of its neighbours, and the folders above it then take no new files.
"""

import asyncio
import logging
import marshal
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Flag, auto
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from bot.admin import backups, kept_copies, store, temp_files
from bot.config.settings import ENV_FILE, Settings
from jobs.data_folder import BACKUPS, LOCKS, PRIVATE_PAGES, PUBLIC_PAGES, real_path
from pulse.errors import Refusal

logger = logging.getLogger(__name__)

Watcher = TypeVar("Watcher", bound=asyncio.SubprocessProtocol)

LAUNCHER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
# The step's own variables could steer the launcher before it is confined, so they come with its plan.
LAUNCHERS_ENVIRONMENT = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
# Pulse's own entries, in a data folder that it shares with workflows.
PRIVATE = (
    f"{store.FILE}*",
    f"{kept_copies.DAMAGED}{store.FILE}*",
    f"{temp_files.PREFIX}*",
    "serve.lock",
    LOCKS,
    BACKUPS,
    PRIVATE_PAGES,
    kept_copies.FOLDER,
)
_DENIED = re.compile(r"permission denied|EACCES", re.IGNORECASE)


class Means(Flag):
    NONE = 0
    MOUNTS = auto()
    USER_NAMESPACE = auto()
    LANDLOCK = auto()


# The best first. Root needs no user namespace, in which it would lose its say over other users' files.
CHOICES = (Means.MOUNTS | Means.LANDLOCK, Means.MOUNTS | Means.USER_NAMESPACE, Means.LANDLOCK)


@dataclass(frozen=True)
class Confinement:
    """What is hidden, and by which means, from the commands that run in one folder."""

    means: Means
    folder: Path
    home: Path
    hidden: list[Path]
    # Entries of a hidden folder that stay.
    shown: list[Path]
    # What Landlock could hide only by closing the temporary folder, which most programs need, to new files.
    exposed: list[Path]
    # The names that lead to what is hidden. Changing one would move the store from under its cover.
    pinned: list[Path]

    @property
    def closed(self) -> list[Path]:
        """The folders in which no file can be made, replaced or deleted."""
        if self.means is not Means.LANDLOCK:
            return []
        return sorted({parent for path in self.hidden for parent in path.parents} - set(self.hidden))

    def plan(self, command: list[str], environment: dict[str, str], lock: int | None = None) -> bytes:
        mounts = [list(map(str, paths)) for paths in (self.hidden, self.shown, self.pinned)]
        return marshal.dumps(
            {
                "user_namespace": Means.USER_NAMESPACE in self.means,
                "mounts": Means.MOUNTS in self.means and [*mounts, str(real_path(self.home / LOCKS))],
                "allowed": Means.LANDLOCK in self.means and list(map(str, self._allowed(lock))),
                "folder": str(self.folder.absolute()),
                "command": command,
                # Marshal takes no subclass of str, such as an enum.
                "environment": {name: str(value) for name, value in environment.items()},
            }
        )

    def _allowed(self, lock: int | None) -> list[Path]:
        if not (closed := self.closed):
            return [Path("/")]
        entries = [*(entry for folder in closed for entry in _entries(folder)), *self.shown]
        ways_in = {*self.hidden, *(parent for path in self.hidden for parent in path.parents)}
        # The lock is the command's input, which it may open again as /dev/stdin.
        its_input = [] if lock is None else [real_path(f"/proc/self/fd/{lock}")]
        return [entry for entry in entries if entry not in ways_in] + its_input


def means_for(settings: Settings) -> Means:
    return _best_means() if settings.pulse_confine_steps and sys.platform == "linux" else Means.NONE


def advice(means: Means, log: str) -> str | None:
    """A hint to add to a failed command's error, if its log suggests that confinement was the cause."""
    if means is not Means.LANDLOCK or not _DENIED.search(log):
        return None
    return (
        "The step is confined by Landlock, so it can make no file in the folders above Pulse’s store "
        "and .env; `pulse doctor` says which they are, and what to do"
    )


def confinement(home: Path, folder: Path, means: Means) -> Confinement:
    """Works out what to hide. It looks at the disk afresh, since files come and go between steps."""
    data, temporary = real_path(home), real_path(os.environ.get("TMPDIR", "/tmp"))
    lived_in = {real_path(folder), temporary, real_path(os.environ.get("HOME", "/"))}
    entries = _entries(data)
    private = [entry for entry in entries if any(map(entry.match, PRIVATE))]
    if any(place.is_relative_to(data) for place in (*lived_in, real_path(sys.prefix))):
        private += [entry for entry in entries if entry not in private and _is_a_backup(entry)]
        shown = [entry for entry in entries if entry not in private]
    else:
        shown = [entry for entry in entries if entry.name == PUBLIC_PAGES]
    # SQLite keeps its log beside the real file, wherever a link leads.
    log = [Path(f"{real_path(data / store.FILE)}{ending}") for ending in ("-wal", "-shm")]
    named = [each for each in (ENV_FILE.absolute(), *private, *log) if each.exists()]
    hidden = {*map(real_path, named), *([] if data in lived_in else [data])}
    exposed = set()
    if means is Means.LANDLOCK:
        exposed = {path for path in hidden if temporary in path.parents}
    pinned = {name for path in (home.absolute(), *named) for name in _names_leading_to(path)}
    shown = [entry for entry in shown if entry not in hidden and data in hidden]
    return Confinement(means, folder, data, sorted(hidden - exposed), shown, sorted(exposed), sorted(pinned))


async def start(
    settings: Settings,
    folder: Path,
    command: list[str],
    environment: dict[str, str],
    lock: int,
    watcher: Callable[[], Watcher],
) -> tuple[asyncio.SubprocessTransport, Watcher]:
    """Starts a confined command as the leader of a new process group, and returns once it runs."""
    loop = asyncio.get_running_loop()
    # The lock is given twice, since some programs close every other file, and a shell's background job drops
    # its input.
    how: dict[str, Any] = {"stdin": lock, "start_new_session": True}
    if not (means := await asyncio.to_thread(means_for, settings)):
        return await loop.subprocess_exec(
            watcher, *command, pass_fds=[lock], cwd=folder, env=environment, **how
        )
    plan = await asyncio.to_thread(
        lambda: confinement(settings.pulse_home, folder, means).plan(command, environment, lock)
    )
    ours, its = socket.socketpair()
    with ours:
        with its:
            line = its.fileno()
            process, watching = await loop.subprocess_exec(
                watcher, *LAUNCHER, str(line), pass_fds=[lock, line], env=LAUNCHERS_ENVIRONMENT, **how
            )
        try:
            ours.setblocking(False)
            await loop.sock_sendall(ours, plan)
            if cause := await loop.sock_recv(ours, 4096):
                raise Refusal(cause.decode(errors="replace"))
        except BaseException:
            process.close()
            raise
    return process, watching


@cache
def _best_means() -> Means:
    """Tries each means in turn, since a container or a security module may refuse what the kernel has."""
    with tempfile.TemporaryDirectory() as home:
        (Path(home) / LOCKS).mkdir()
        for means in CHOICES:
            ours, its = socket.socketpair()
            with ours, its:
                ours.sendall(Confinement(means, Path("/"), Path(home), [Path(home)], [], [], []).plan([], {}))
                line = its.fileno()
                tried = subprocess.run([*LAUNCHER, str(line)], pass_fds=[line], env=LAUNCHERS_ENVIRONMENT)
            if tried.returncode == 0:
                return means
    logger.warning("This system cannot keep steps from Pulse’s store; `pulse doctor` says more.")
    return Means.NONE


def _is_a_backup(entry: Path) -> bool:
    return entry.is_file() and backups.slugs_in(entry) is not None


def _names_leading_to(path: Path) -> Iterator[Path]:
    """Each folder and link on the way, and the path itself."""
    for each in (path, *path.parents, real_path(path), *real_path(path).parents):
        if each.name not in ("", ".."):
            yield real_path(each.parent) / each.name


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []
