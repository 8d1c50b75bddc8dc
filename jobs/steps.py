"""Runs one command step: no shell, a clean environment, a time limit, and secrets masked in what it prints."""

import asyncio
import os
import re
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from subprocess import DEVNULL

from dotenv import dotenv_values

from bot.errors import Refusal
from bot.output import Output
from bot.phrases import span
from bot.secrets import mask
from bot.settings import ENCODING, ENV_FILE
from bot.workflows.progress import StepOrder, StepResult
from storage.tables import RunStatus

INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "USER", "SSL_CERT_FILE", "SSL_CERT_DIR")
PULSES_OWN = ("PULSE_", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "ANTHROPIC_API_KEY")
SECONDS_TO_TIDY_UP = 3
# Masking a shorter value, such as 1, would riddle the log.
SHORTEST_SECRET = 4
MOST_COMPLAINTS = 10


class _Watcher(asyncio.SubprocessProtocol):
    """Tells a command's exit from the end of its output, which a child that it left behind can hold open."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self.exited, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._output.add(fd, data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def run_step(
    order: StepOrder,
    url: str,
    lock: int,
    started: Callable[[int], Awaitable[None]],
    stopped: Callable[[], Awaitable[None]],
) -> StepResult:
    """The command inherits `lock`, so that a later Pulse can tell if it outlives this one."""
    secrets, complaints = {order.token}, list[str]()
    output = Output(lambda: secrets, complaints.append)
    try:
        command = [_filled(word, secrets) for word in order.step.command or ()]
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        environment |= {name: _filled(value, secrets) for name, value in order.step.env.items()}
        environment |= {
            "PULSE_URL": url,
            "PULSE_TOKEN": order.token,
            "PULSE_RUN": order.run,
            "PULSE_ROUTE": order.route,
            "PULSE_STEP": order.name,
        }
        process, watcher = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Watcher(output),
            *command,
            stdin=DEVNULL,
            cwd=order.folder,
            env=environment,
            start_new_session=True,
            pass_fds=[lock],
        )
    except Refusal as refusal:
        return StepResult(RunStatus.FAILED, str(refusal))
    except OSError as failure:
        return StepResult(
            RunStatus.FAILED,
            mask(f"It could not be started: {failure.strerror}: {failure.filename}", secrets),
        )
    exiting, stopping = asyncio.ensure_future(watcher.exited.wait()), asyncio.ensure_future(stopped())
    try:
        await started(process.get_pid())
        ended, _ = await asyncio.wait(
            [exiting, stopping], timeout=order.time_limit.total_seconds(), return_when=asyncio.FIRST_COMPLETED
        )
        if exiting not in ended:
            end_group(process.get_pid(), signal.SIGTERM)
            await asyncio.wait([exiting], timeout=SECONDS_TO_TIDY_UP)
    finally:
        stopping.cancel()
        exiting.cancel()
        end_group(process.get_pid(), signal.SIGKILL)
        with suppress(TimeoutError):
            await asyncio.wait_for(watcher.drained.wait(), SECONDS_TO_TIDY_UP)
        process.close()
    code = process.get_returncode()
    output.finish(cut_off=exiting not in ended or code is None or code < 0)
    if exiting in ended:
        status = RunStatus.FAILED if code else RunStatus.SUCCEEDED
        error = f"exit code {code}: {output.last_words()[:1_000]}".removesuffix(": ") if code else None
    else:
        status = RunStatus.INTERRUPTED if ended else RunStatus.FAILED
        error = "it was stopped" if ended else f"it ran past its limit of {span(order.time_limit)}"
    log = "\n".join([output.log().rstrip(), *(mask(each, secrets) for each in complaints[:MOST_COMPLAINTS])])
    readings = [(mask(metric, secrets), value, at) for metric, value, at in output.readings]
    return StepResult(status, error, log, output.cost_usd, readings, output.concerns)


def end_group(process_group: int, how: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process_group, how)


def _filled(text: str, secrets: set[str]) -> str:
    """A secret is read only now, and a step that lacks one does not run without it."""

    def value_of(found: re.Match[str]) -> str:
        name = found[1]
        if name.upper().startswith(PULSES_OWN):
            raise Refusal(
                f"${{{name}}} is one of Pulse’s own settings, which no step gets; give the step a secret under another name."
            )
        if not (value := os.environ.get(name) or dotenv_values(ENV_FILE, encoding=ENCODING).get(name)):
            raise Refusal(f"${{{name}}} is not set; add it to the server’s environment or its .env.")
        secrets.update(part for part in (value, *value.splitlines()) if len(part) >= SHORTEST_SECRET)
        return value

    return re.sub(r"\$\{(\w+)\}", value_of, text)
