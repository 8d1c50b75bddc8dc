"""Run a command and report the run. Its output, signals and exit code pass through.

  pulse run --route nightly -- python measure.py

The command can print lines such as `METRIC: subscribers=6490`, `METRIC: sales=12 at=2027-03-31`,
`METRIC: signups{channel=reddit}=41`, `COST: 0.42` and `CONCERNS: text`.
It runs even if Pulse is down; the report is then kept, and a later command sends it.
"""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
import threading

from pulse.api import now
from pulse.command_output import STDERR, STDOUT, Output, as_error
from pulse.errors import Refusal
from pulse.notices import tell
from pulse.relay import relay
from pulse.run_report import RunReport
from pulse.settings import known_secrets, setting
from pulse.signals import STOPPING, Forwarder, die_of_interrupt

MOST_READINGS = 100_000
# Of a command that is over by then and measured nothing, only the end is reported, with the start's time.
ANNOUNCE_AFTER_SECONDS = 0.02
NOT_FOUND, NOT_EXECUTABLE = 127, 126  # As in a shell.


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--route ROUTE] [--attach FILE] -- COMMAND..."
    parser.add_argument("--route", help="which of the workflow's jobs this is; each is watched apart")
    parser.add_argument(
        "--attach", action="append", metavar="FILE", help="an output for the agent to read; may be a pattern"
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="run with no shell")


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise Refusal("There is no command to run; put it after --, as in `pulse run -- python job.py`.")
    report = RunReport(args.route)
    forwarder = Forwarder()
    try:
        process = _start(command, report.id)
    except OSError as error:
        sentence = f"{command[0]!r} could not be started ({error.strerror})."
        tell(sentence)
        report.end(status="failed", error=sentence)
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
    forwarder.attach(process)

    # Beside the command, so that a slow Pulse does not hold it up.
    announcing = threading.Timer(ANNOUNCE_AFTER_SECONDS, report.start)
    announcing.start()
    output = Output(known_secrets, report.warn, MOST_READINGS)
    relay(process, output.add)
    code = process.wait()
    announcing.cancel()
    ended_at = now()
    output.finish(cut_off=code < 0)
    announcing.join()

    report.readings(output.readings)
    for pattern in args.attach or ():
        report.attach(pattern)
    report.end(
        ended_at=ended_at,
        status=_status(code, forwarder.received),
        error=_error(code, output),
        log="\n".join([output.log(), *report.remarks]) or None,
        cost_usd=output.cost_usd,
        concerns=output.concerns or None,
    )
    if code == -signal.SIGINT:
        die_of_interrupt()
    if code >= 2**31:  # A status of Windows, such as a crash's. Python exits with it only if it is signed.
        return code - 2**32
    return code if code >= 0 else 128 - code


def _start(command: list[str], run_id: str) -> subprocess.Popen[bytes]:
    # What came from .env is passed on, so that `pulse report` still finds Pulse after a cd.
    ours = {name: value for name in ("PULSE_URL", "PULSE_TOKEN", "PULSE_SPOOL") if (value := setting(name))}
    # Where both streams go to one place, one pipe keeps their order. To Windows, all pipes are file 0.
    together = sys.stdout and sys.stderr and os.path.sameopenfile(STDOUT, STDERR) and os.fstat(STDOUT).st_ino
    if sys.platform == "win32":
        from shutil import which

        # Left to itself, Windows would miss npm.cmd, and prefer our Python to the one on PATH.
        command = [which(command[0]) or command[0], *command[1:]]
    return subprocess.Popen(
        command,
        env={**os.environ, **ours, "PULSE_RUN": run_id},
        stdout=subprocess.PIPE if sys.stdout else None,
        stderr=subprocess.STDOUT if together else subprocess.PIPE if sys.stderr else None,
        close_fds=False,  # The command may have been handed more than three, as by flock or make.
    )


def _status(code: int, signals_received: list[int]) -> str:
    if code == 0:
        return "succeeded"
    return "interrupted" if STOPPING.intersection([-code, *signals_received]) else "failed"


def _error(code: int, output: Output) -> str | None:
    if code < 0:
        return f"Ended by signal {-code} ({signal.strsignal(-code)})"
    if code == 0:
        return None
    return as_error(f"Exit code {code}: {output.last_words()}".removesuffix(": "))
