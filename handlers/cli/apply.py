"""Create or update a goal from its folder. A change made in Slack since the last apply stops it."""

import argparse
import json

from bot import phrases
from bot.folder import read_folder
from bot.goals.applying import apply
from bot.settings import read_settings
from bot.store import one_transaction


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--force", action="store_true", help="overwrite changes made in Slack")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    folder = read_folder(args.folder)
    with one_transaction(read_settings()) as tx:
        applied = apply(tx, folder, force=args.force)
    slug = folder.spec.slug
    if args.json:
        print(json.dumps({"slug": slug, "created": applied.created, "changed": applied.changed}))
    elif applied.created:
        print(f"Created {slug}. For its token and ping URL, run: pulse token {slug}")
    else:
        print(
            f"Updated {slug}: {phrases.listed(applied.changed)}."
            if applied.changed
            else f"{slug} is up to date."
        )
    if not args.json and not all(schedule.external for schedule in folder.spec.schedules):
        print("This version starts no runs itself: it expects each scheduled one, and alarms if none comes.")
    return 0
