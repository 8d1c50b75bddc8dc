"""Erase a goal for good: its readings, runs, decisions, memory, conversations, tokens and files.

To stop watching a goal and keep its history, say `/pulse archive` instead.
"""

import argparse
import shutil
import sqlite3
import sys
from pathlib import Path

from bot.admin import kept_copies, temp_files
from bot.admin.purge import files_of, purge
from bot.admin.store import FILE, opened
from bot.config.settings import read_settings
from bot.workflows.queries import SUFFIX, by_slug, named
from pulse.errors import Refusal
from storage.tables import Workflow


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    parser.add_argument("--yes", action="store_true", help="do not ask first")


def run(args: argparse.Namespace) -> int:
    settings = read_settings()
    home, slug = settings.pulse_home, args.slug.lower().removesuffix(SUFFIX)
    with opened(settings) as database:
        copies = kept_copies.holding(home, slug)
        with database.snapshot() as tx:
            # A goal that a restore left behind is only in a kept copy.
            workflow = by_slug(tx, slug) if copies else named(tx, args.slug)
        if not args.yes:
            _confirm(slug, workflow.name if workflow else slug, _files(slug, workflow, home))
        if workflow:
            with database.transaction() as tx:
                purge(tx, named(tx, slug))
        left = [file for file in _files(slug, workflow, home) if not _remove(file)] + temp_files.sweep(home)
        left += [copy for copy in copies if not kept_copies.purge_from(copy, slug)]
        undone = [f"could not clear {', '.join(map(str, left))}; delete that by hand"] if left else []
        try:
            database.scrub()
        except sqlite3.Error as error:
            mend = "run VACUUM on it when its disk has room and Pulse is stopped"
            undone.append(f"its rows linger in the free pages of {FILE} ({error}); {mend}")
    if undone:
        raise Refusal(f"Erased {slug}, but {', and '.join(undone)}.")
    print(f"Erased {slug}. Its messages in Slack, its own folder and your own backups remain.")
    return 0


def _files(slug: str, workflow: Workflow | None, home: Path) -> list[Path]:
    """The goal's files, and every damaged store, since one goal cannot be cut out of those."""
    return files_of(slug, workflow.id if workflow else None, home) + kept_copies.damaged(home)


def _confirm(slug: str, name: str, files: list[Path]) -> None:
    if not sys.stdin.isatty():
        raise Refusal(f"This would erase {name} for good; to confirm it from a script, add --yes.")
    print(f"This erases {name} and all of its history for good{', with:' if files else '.'}")
    for file in files:
        print(f"  {file}")
    print(f"To go on, type {slug}: ", end="", flush=True)
    if sys.stdin.readline().strip() != slug:
        raise Refusal(f"That is not {slug}, so nothing was erased.")


def _remove(path: Path) -> bool:
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except OSError:
        return False
    return True
