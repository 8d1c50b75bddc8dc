"""Runs one command step: with no shell, within a time limit, and with secrets masked in what it prints."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import cast

from bot.config.settings import Settings
from bot.lib.phrases import exact_span, trimmed
from bot.runs.step_orders import StepOrder, StepResult
from jobs.commands import confinement
from jobs.commands.environment import prepare
from pulse.command_output import Output
from pulse.errors import Refusal
from pulse.masking import mask
from storage.tables import RunStatus

SECONDS_TO_TIDY_UP = 3
# A command that prints faster waits for its pipe, so that it cannot take the server's time.
BYTES_A_SECOND = 16 * 1024**2
LONGEST_ERROR = 1_000


class _Watcher(asyncio.SubprocessProtocol):
    """Tells a command's exit from the end of its output, which a child that it left behind can hold open."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self.exited, self.drained = asyncio.Event(), asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._output.add(fd, data)
        pipe = cast(asyncio.ReadTransport, self._process.get_pipe_transport(fd))
        pipe.pause_reading()
        asyncio.get_running_loop().call_later(len(data) / BYTES_A_SECOND, pipe.resume_reading)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def run_step(
    order: StepOrder,
    settings: Settings,
    lock: int,
    started: Callable[[int], Awaitable[None]],
    stopped: Callable[[], Awaitable[None]],
    time_left: Callable[[timedelta], Awaitable[timedelta]],
) -> StepResult:
    """Runs a command. It inherits `lock`, which holds its input, so a later Pulse can tell if it lives."""
    try:
        prepared = prepare(order, settings)
    except Refusal as refusal:
        return StepResult(RunStatus.FAILED, str(refusal))
    secrets, complaints = prepared.secrets, list[str]()
    output = Output(lambda: secrets, complaints.append)
    _fill(lock, order.stdin)
    try:
        process, watcher = await confinement.start(
            settings, order.folder, prepared.command, prepared.environment, lock, lambda: _Watcher(output)
        )
    except (OSError, ValueError, Refusal) as failure:
        cause = f"{failure.strerror}: {failure.filename}" if isinstance(failure, OSError) else failure
        return StepResult(RunStatus.FAILED, mask(f"it could not be started ({cause})", secrets))
    exiting, stopping = asyncio.ensure_future(watcher.exited.wait()), asyncio.ensure_future(stopped())
    try:
        await started(process.get_pid())
        left, ended = order.time_limit, set[asyncio.Task[object]]()
        while left and not ended:
            ended, _ = await asyncio.wait(
                [exiting, stopping], timeout=left.total_seconds(), return_when=asyncio.FIRST_COMPLETED
            )
            left = left if ended else await time_left(order.time_limit)
    finally:
        stopping.cancel()
        exiting.cancel()
        await _end_all(process, watcher)
        _fill(lock, "")
    code = process.get_returncode() or 0
    # Masking what it printed is too long a job for the event loop.
    await asyncio.to_thread(output.finish, cut_off=exiting not in ended or code < 0)
    log, fault = await asyncio.to_thread(lambda: (output.log().rstrip(), _error(code, output)))
    if code > 0 and (advice := confinement.advice(confinement.means_for(settings), log)):
        fault = f"{fault}. {advice}"
    if exiting in ended:
        status, error = RunStatus.FAILED if code else RunStatus.SUCCEEDED, fault
    elif ended:
        status, error = RunStatus.INTERRUPTED, "it was stopped"
    else:
        status, error = RunStatus.FAILED, f"it ran past its limit of {exact_span(order.time_limit)}"
    return StepResult(
        status,
        error,
        log,
        output.cost_usd,
        output.readings,
        output.concerns,
        output.unmasked_stdout(),
        secrets,
        warnings=complaints,
    )


def _fill(file: int, text: str) -> None:
    os.ftruncate(file, 0)
    os.pwrite(file, text.encode(), 0)
    os.lseek(file, 0, os.SEEK_SET)


def end_group(process_group: int, how: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process_group, how)


async def _end_all(process: asyncio.SubprocessTransport, watcher: _Watcher) -> None:
    """Kills the command's process group, after a moment to tidy up if the command is still running."""
    try:
        if not watcher.exited.is_set():
            end_group(process.get_pid(), signal.SIGTERM)
            await _drain(watcher)
    finally:
        end_group(process.get_pid(), signal.SIGKILL)
        await _drain(watcher)
        process.close()


async def _drain(watcher: _Watcher) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(watcher.drained.wait(), SECONDS_TO_TIDY_UP)


def _error(code: int, output: Output) -> str | None:
    if code < 0:
        return f"it was ended by signal {-code} ({signal.strsignal(-code)})"
    if code == 0:
        return None
    last_words = trimmed(output.last_words(), LONGEST_ERROR)
    return f"{last_words} (exit code {code})" if last_words else f"exit code {code}"
