"""Write a goal to a folder: workflow.yml, soul.md and memory/goal.md. Comments in workflow.yml are kept."""

import argparse
from pathlib import Path

from bot.actions import source_handover
from bot.actions.folder_sync import export
from bot.admin.store import one_transaction
from bot.config.settings import read_settings
from bot.workflows.applied import set_in_slack
from bot.workflows.queries import named


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--force", action="store_true", help="overwrite what the folder holds")


def run(args: argparse.Namespace) -> int:
    with one_transaction(read_settings()) as tx:
        workflow = named(tx, args.slug)
        export(tx, workflow, args.folder, force=args.force)
        from_slack = set_in_slack(workflow)
    print(f"Wrote {workflow.slug} to {args.folder}.")
    if from_slack:
        yours = f"Applied from a folder, such an address {source_handover.AS_THE_OPERATORS}:"
        print(
            f"It has a source that was set in Slack. {yours}", *source_handover.listed(from_slack), sep="\n"
        )
    return 0
