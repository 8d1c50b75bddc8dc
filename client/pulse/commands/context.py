"""Print what an agent should know before it works on the goal, as Markdown.

That is the soul, the memory, focus areas, learnings, and answers that nobody has acted on yet.
"""

import argparse
import json

from pulse.goal_context import as_markdown, fetch_context


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead")


def run(args: argparse.Namespace) -> int:
    context = fetch_context()
    print(json.dumps(context) if args.json else as_markdown(context))
    return 0
