"""Write the whole store to one private file, as it is at this moment. Pulse can go on serving meanwhile."""

import argparse
from pathlib import Path

from bot.admin.backups import back_up
from bot.config.settings import read_settings


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--force", action="store_true", help="overwrite FILE")


def run(args: argparse.Namespace) -> int:
    holdings = back_up(read_settings(), args.file, force=args.force)
    print(f"Backed up {holdings} to {args.file}. It holds ping URLs and people’s words, so keep it private.")
    return 0
