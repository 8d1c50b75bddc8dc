"""Fill the store from a backup, whichever kind of database it was made from. Stop Pulse first.

Runs and answers that were unfinished in the backup become unknown, and are not run again.
"""

import argparse
from pathlib import Path

from bot import phrases
from bot.settings import read_settings
from bot.store import whereabouts
from bot.upkeep.restoring import restore


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--force", action="store_true", help="replace a store that has goals, or is damaged")


def run(args: argparse.Namespace) -> int:
    settings = read_settings()
    holdings, unfinished = restore(settings, args.file, force=args.force)
    print(f"Restored {holdings} to {whereabouts(settings)}.")
    if unfinished:
        print(
            f"{phrases.counted(unfinished, 'unfinished action')} will not be run again; the owners are told."
        )
    print("Whatever was revoked, purged, paused, held or made private since the backup needs doing again.")
    return 0
