"""Start a workflow's folder, with a commented workflow.yml and soul.md."""

import argparse
import shlex

from bot.folder import init_folder


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--owner", metavar="USER_ID", help="the owner's Slack user id")


def run(args: argparse.Namespace) -> int:
    init_folder(args.folder, args.owner)
    print(f"Edit workflow.yml and soul.md in {args.folder}, then run: pulse apply {shlex.quote(args.folder)}")
    return 0
