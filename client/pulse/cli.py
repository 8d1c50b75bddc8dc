"""The `pulse` command. It imports only the chosen command, so that a workflow's call starts fast.

A command is a module with a docstring (its help), `arguments(parser)` and `run(args) -> int`.
"""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from types import ModuleType

from pulse import __version__
from pulse.errors import Refusal

TYPE_CHECKING = False  # As in api.py.
if TYPE_CHECKING:
    from typing import NoReturn

OPERATOR_COMMANDS = {
    "demo": "try Pulse on this machine, with no accounts",
    "serve": "run Pulse, connected to Slack",
    "init": "write a commented workflow.yml and soul.md",
    "try": "show what each metric's source would store",
    "apply": "create or update a goal from its folder",
    "export": "write a goal back to a folder",
    "import": "give a goal its history from a CSV or xlsx file",
    "replay": "show the status that each day of a history would have had",
    "log": "write a goal's decision log as CSV",
    "token": "make or revoke a workflow's token and ping URL",
    "doctor": "check the set-up, and say how to mend it",
    "backup": "write the whole store to one file",
    "restore": "fill the store from a backup",
    "purge": "erase a goal for good",
    "mcp": "offer a workflow's commands, and the Builder's inbox, as an MCP server",
}
WORKFLOW_COMMANDS = {
    "run": "run a command and report how it went",
    "report": "send readings, such as subscribers=6490",
    "decide": "ask the owner a question, and wait for the answer",
    "ask": "ask Pulse for status, reasons or direction",
    "concern": "report a defect that the workflow has noticed",
    "context": "print the goal's soul, memory and answers",
}
BAD_USAGE, INTERRUPTED = 2, 130  # As in a shell.
# To ask the terminal instead, argparse imports shutil and three compressors on every call.
HELP_WIDTH = 100


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_USAGE, f"{self.prog}: {message.rstrip('.')}; see `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Not every terminal has ticks and curly quotes, and Windows would give a pipe its old code page.
        sys.stdout.reconfigure(errors="replace", encoding="utf-8" if os.name == "nt" else None)
    try:
        code = _dispatch(*(sys.argv[1:] if argv is None else argv))
        print(end="", flush=True)  # Meets a closed pipe here, where it can be handled.
        if argv is None and not WORKFLOW_COMMANDS.keys().isdisjoint(sys.argv[1:2]):
            os._exit(code)  # All is written, and a workflow need not wait while Python takes itself apart.
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return code


def _dispatch(name: str = "help", *words: str) -> int:
    if name in OPERATOR_COMMANDS:
        sys.path.insert(0, _server_folder(name))
        # Or the server's worker processes would import from the current folder. Steps do not inherit it.
        os.environ["PYTHONSAFEPATH"] = "1"
        return _run(name, _import_quickly(f"handlers.cli.{name}"), words)
    if name in WORKFLOW_COMMANDS:
        return _run(name, _import_quickly(f"pulse.commands.{name}"), words)
    if name == "help" and words:
        return _dispatch(words[0], "--help")
    if name in ("help", "--help", "-h"):
        print(_overview())
        return 0
    if name in ("version", "--version"):
        print(f"pulse {__version__}")
        return 0
    print(_no_such_command(name), file=sys.stderr)
    return BAD_USAGE


def _server_folder(command: str) -> str:
    """Where `app`, `bot` and the rest are: off the path until now, since a user's project has such names."""
    from importlib.metadata import distributions
    from pathlib import Path

    package = Path(__file__).parent
    # The client's own distribution writes over this package, perhaps with another version of it.
    if __version__ in (server.version for server in distributions(name="pulse")):
        for folder in (package / "_server", package.parents[1]):  # In a wheel, or in a checkout.
            if (folder / "handlers").is_dir():
                return str(folder)
    raise Refusal(
        f"`pulse {command}` needs the whole of Pulse {__version__}, and only its client is installed here; "
        "in a clone of Pulse, run `pip install '.[mcp]'`."
    )


def _import_quickly(module: str) -> ModuleType:
    """Imports with the collector held off, now and at exit: what is imported lives to the end."""
    gc.disable()
    command = import_module(module)
    gc.freeze()
    gc.enable()
    return command


def _run(name: str, command: ModuleType, words: Sequence[str]) -> int:
    parser = _Parser(
        prog=f"pulse {name}",
        description=command.__doc__,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=HELP_WIDTH),
        allow_abbrev=False,
    )
    command.arguments(parser)
    # An optional FILE may stand after an option. A workflow's command may end in another program's words.
    parse = parser.parse_intermixed_args if name in OPERATOR_COMMANDS else parser.parse_args
    code: int = command.run(parse(words))
    return code


def _overview() -> str:
    lines = ["usage: pulse COMMAND ...", "", "Pulse holds the goal of an automated workflow, in Slack."]
    for heading, commands in (
        ("Where Pulse runs:", OPERATOR_COMMANDS),
        ("In a workflow (with PULSE_URL and PULSE_TOKEN):", WORKFLOW_COMMANDS),
    ):
        lines += ["", heading, *(f"  {name:<9}{summary}" for name, summary in commands.items())]
    return "\n".join([*lines, "", "`pulse COMMAND --help` says more; `pulse --version` gives the version."])


def _no_such_command(name: str) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), [*OPERATOR_COMMANDS, *WORKFLOW_COMMANDS], n=1)
    mend = f"did you mean `pulse {nearest[0]}`?" if nearest else "`pulse --help` lists the commands."
    return f"Pulse has no command {name!r}; {mend}"
