"""Write a goal's decision log as CSV, oldest first, with times in the goal's time zone."""

import argparse
import json
import sys
from pathlib import Path

from bot.admin.store import one_look
from bot.config.settings import read_settings
from bot.lib import phrases
from bot.reports import log_export
from bot.workflows.queries import named
from pulse.errors import Refusal


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="by default, standard output")
    parser.add_argument("--force", action="store_true", help="overwrite FILE")
    parser.add_argument("--json", action="store_true", help="write JSON, with every text just as it is")


def run(args: argparse.Namespace) -> int:
    with one_look(read_settings()) as tx:
        entries = log_export.rows(tx, named(tx, args.slug))
    content = f"{json.dumps({'entries': entries})}\n".encode() if args.json else log_export.as_csv(entries)
    if args.file is None:
        sys.stdout.buffer.write(content)
        return 0
    try:
        with args.file.open("wb" if args.force else "xb") as file:
            file.write(content)
    except FileExistsError:
        raise Refusal(f"{args.file} exists; choose another name, or overwrite it with --force.") from None
    except OSError as error:
        raise Refusal(f"{args.file} cannot be written ({error.strerror}); check the path.") from None
    print(f"Wrote {phrases.counted(len(entries), 'row')} to {args.file}.")
    return 0
