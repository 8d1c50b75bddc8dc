"""Start a workflow's folder, with a commented workflow.yml and soul.md."""

import argparse
import shlex

from bot.spec.folder import init_folder


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--owner", metavar="USER_ID", help="the owner's Slack user id")


def run(args: argparse.Namespace) -> int:
    init_folder(args.folder, args.owner)
    to_set = "your metric" if args.owner else "the owner and your metric"
    print(f"In {args.folder}, set {to_set} in workflow.yml, and say what the goal is in soul.md.")
    print(f"Then run: pulse apply {shlex.quote(args.folder)}")
    return 0
