"""Fill the store from a backup, whichever kind of database it was made from. Stop Pulse first.

Runs and answers that were unfinished in the backup become unknown, and are not run again.
With --force, the present store is kept as a backup, and whatever access it had taken away stays away.
"""

import argparse
from pathlib import Path

from bot.admin.restore import restore
from bot.admin.store import whereabouts
from bot.config.settings import read_settings
from bot.lib import phrases
from jobs.table import JOBS


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--force", action="store_true", help="replace a store that has goals, or is damaged")


def run(args: argparse.Namespace) -> int:
    settings = read_settings()
    done = restore(settings, args.file, [job.after_restore for job in JOBS], force=args.force)
    print(f"Restored {done.holdings} to {whereabouts(settings)}.")
    if done.kept:
        print(f"The store that it replaced is kept as {done.kept}.")
    if done.carried:
        print("Carried over from that store:", *done.carried, sep="\n  ")
    if done.unfinished:
        actions = phrases.counted(done.unfinished, "unfinished action")
        print(f"{actions} will not be run again; the owners are told.")
    if not done.complete:
        redo = "What was revoked, transferred, purged, paused or made private since may need doing again."
        print(f"No earlier store tells of every goal here. {redo}")
    return 0
