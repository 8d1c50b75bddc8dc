"""Copies a command's output to our own streams as it comes, byte for byte."""

import os
import select
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from pulse.command_output import STDERR, STDOUT

# As much as a pipe can hold, so that one read after the command's end misses nothing it wrote.
READ_BYTES = 1 << 20
EXIT_CHECK_SECONDS = 0.1
# Time for a `tee` that the command started to pass on the last lines.
LINGER_SECONDS = 0.5


def relay(process: subprocess.Popen[bytes], listen: Callable[[int, bytes], None]) -> None:
    """Returns when the output ends, or soon after the command does."""
    pipes = {pipe: stream for pipe, stream in ((process.stdout, STDOUT), (process.stderr, STDERR)) if pipe}
    ended_at = None
    while pipes and (ended_at is None or time.monotonic() < ended_at + LINGER_SECONDS):
        if ended_at is None and process.poll() is not None:
            ended_at = time.monotonic()
        for pipe in select.select(list(pipes), [], [], EXIT_CHECK_SECONDS)[0]:
            chunk = os.read(pipe.fileno(), READ_BYTES)
            delivered = _write(pipes[pipe], chunk)
            listen(pipes[pipe], chunk)
            if not chunk or not delivered:  # Closing tells the command that its reader left, as `head` does.
                del pipes[pipe]
                pipe.close()
    for pipe, stream in pipes.items():
        _hand_over(pipe, stream)


def _write(stream: int, chunk: bytes) -> bool:
    while chunk:
        try:
            chunk = chunk[os.write(stream, chunk) :]
        except BlockingIOError:
            select.select([], [stream], [])
        except OSError:
            return False
    return True


def _hand_over(pipe: IO[bytes], stream: int) -> None:
    """Something that the command left running still has the pipe, and would die writing to no reader."""
    with suppress(OSError):
        subprocess.Popen(["cat"], stdin=pipe, stdout=stream, stderr=subprocess.DEVNULL)
