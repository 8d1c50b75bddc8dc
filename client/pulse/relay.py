"""Copies a command's output to our own streams as it comes, byte for byte."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from pulse.command_output import STDERR, STDOUT

# As much as a pipe can hold, so that one read after the command's end misses nothing it wrote.
READ_BYTES = 1 << 20
EXIT_CHECK_SECONDS = 0.1
# Time for a `tee` that the command started to pass on the last lines.
LINGER_SECONDS = 0.5
PEEK_SECONDS = 0.005
_CAT = "import os, sys\nwhile chunk := os.read(0, 65536): sys.stdout.buffer.write(chunk); sys.stdout.flush()"


def relay(process: subprocess.Popen[bytes], listen: Callable[[int, bytes], None]) -> None:
    """Copies the output, and shows it to `listen`, until it ends or soon after the command does."""
    pipes = {stream: pipe for stream, pipe in ((STDOUT, process.stdout), (STDERR, process.stderr)) if pipe}
    ended_at = None
    while pipes and (ended_at is None or time.monotonic() < ended_at + LINGER_SECONDS):
        if ended_at is None and process.poll() is not None:
            ended_at = time.monotonic()
        streams = {pipe.fileno(): stream for stream, pipe in pipes.items()}
        for descriptor in _readable(list(streams)):
            stream, chunk = streams[descriptor], os.read(descriptor, READ_BYTES)
            delivered = _write(stream, chunk)
            listen(stream, chunk)
            if not chunk or not delivered:  # Closing tells the command that its reader left, as `head` does.
                pipes.pop(stream).close()
    # Something that the command left running still has these, and would die writing to no reader.
    for stream, pipe in pipes.items():
        with suppress(OSError):
            copier = [sys.executable, "-I", "-S", "-c", _CAT]
            subprocess.Popen(copier, stdin=pipe, stdout=stream, stderr=subprocess.DEVNULL)


def _readable(pipes: list[int]) -> list[int]:
    """The pipes that hold output or have ended, after a short wait for one."""
    if sys.platform == "win32":
        # There, select takes only sockets.
        from _winapi import PeekNamedPipe
        from msvcrt import get_osfhandle

        ready = []
        for pipe in pipes:
            with suppress(BrokenPipeError):
                if not PeekNamedPipe(get_osfhandle(pipe))[0]:
                    continue
            ready.append(pipe)
        time.sleep(0 if ready else PEEK_SECONDS)
        return ready
    return select.select(pipes, [], [], EXIT_CHECK_SECONDS)[0]


def _write(stream: int, chunk: bytes) -> bool:
    while chunk:
        try:
            chunk = chunk[os.write(stream, chunk) :]
        except BlockingIOError:
            select.select([], [stream], [])
        except OSError:
            return False
    return True
