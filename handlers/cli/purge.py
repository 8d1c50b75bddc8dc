"""Erase a goal for good: its readings, runs, decisions, memory, conversations, tokens and files.

To stop watching a goal and keep its history, say `/pulse archive` instead.
"""

import argparse
import shutil
import sqlite3
import sys
from pathlib import Path

from bot.errors import Refusal
from bot.goals.lookup import named
from bot.settings import read_settings
from bot.store import FILE, opened
from bot.upkeep.purging import files_of, purge
from storage.tables import Workflow


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    parser.add_argument("--yes", action="store_true", help="do not ask first")


def run(args: argparse.Namespace) -> int:
    settings = read_settings()
    with opened(settings) as database:
        with database.snapshot() as tx:
            workflow = named(tx, args.slug)
        if not args.yes:
            _confirm(workflow, files_of(workflow, settings.pulse_home))
        with database.transaction() as tx:
            purge(tx, named(tx, workflow.slug))
        left = [str(file) for file in files_of(workflow, settings.pulse_home) if not _remove(file)]
        undone = [f"could not delete {', '.join(left)}; do that by hand"] if left else []
        try:
            database.scrub()
        except sqlite3.Error as error:
            mend = "run VACUUM on it when its disk has room and Pulse is stopped"
            undone.append(f"its rows linger in the free pages of {FILE} ({error}); {mend}")
    if undone:
        raise Refusal(f"Erased {workflow.slug}, but {', and '.join(undone)}.")
    print(f"Erased {workflow.slug}. Its messages in Slack, its own folder and earlier backups remain.")
    return 0


def _confirm(workflow: Workflow, files: list[Path]) -> None:
    if not sys.stdin.isatty():
        raise Refusal(f"This would erase {workflow.name} for good; to confirm it from a script, add --yes.")
    print(f"This erases {workflow.name} and all of its history for good{', with:' if files else '.'}")
    for file in files:
        print(f"  {file}")
    print(f"To go on, type {workflow.slug}: ", end="", flush=True)
    if sys.stdin.readline().strip() != workflow.slug:
        raise Refusal(f"That is not {workflow.slug}, so nothing was erased.")


def _remove(path: Path) -> bool:
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except OSError:
        return False
    return True
