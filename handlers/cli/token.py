"""Make a token for a workflow, and show its ping URL. The token is shown once, and stored hashed."""

import argparse
import json

from bot import log, tokens
from bot.errors import Refusal
from bot.goals.lookup import named
from bot.settings import read_settings
from bot.store import one_transaction


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--builder", action="store_true", help="for the agent that maintains the workflow")
    either.add_argument(
        "--for-owner", action="store_true", help="a Builder token that may pass on the owner's direction"
    )
    either.add_argument("--revoke", action="store_true", help="end every token, and the ping URL")
    parser.add_argument("--json", action="store_true", help="print token and ping_url as JSON")


def run(args: argparse.Namespace) -> int:
    settings, token = read_settings(), None
    with one_transaction(settings) as tx:
        workflow = named(tx, args.slug)
        if args.revoke:
            tokens.revoke(tx, workflow)
        elif workflow.archived_at:
            mend = f"bring it back first, with `/pulse unarchive {workflow.slug}`"
            raise Refusal(f"{workflow.name} is archived, so it takes no reports; {mend}.")
        else:
            token = tokens.issue(tx, workflow, builder=args.builder, for_owner=args.for_owner)
        log.record(
            tx,
            workflow,
            "The operator " + ("made a token" if token else "revoked the ping URL and every token"),
        )
    ping_url = tokens.ping_url(workflow, settings.url)
    if args.json:
        print(json.dumps({"token": token, "ping_url": ping_url}))
    elif token:
        print(f"export PULSE_URL={settings.url}\nexport PULSE_TOKEN={token}\n# Ping URL: {ping_url}")
    else:
        print(f"The tokens and ping URL of {workflow.slug} no longer work.")
    return 0
