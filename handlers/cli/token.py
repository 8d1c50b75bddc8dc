"""Make a token for a workflow, and show its ping URL. The token is shown once, and stored hashed."""

import argparse
import json

from bot.admin.store import one_transaction
from bot.config.settings import read_settings
from bot.execution.connectors.requirements import gets_signed_calls
from bot.workflows import log, tokens
from bot.workflows.queries import named, spec_of
from pulse.errors import Refusal


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--builder", action="store_true", help="for the agent that maintains the workflow")
    either.add_argument(
        "--for-owner", action="store_true", help="a Builder token that may pass on the owner's direction"
    )
    either.add_argument(
        "--revoke", action="store_true", help="end every token, the ping URL and the signing secret"
    )
    either.add_argument("--signing-secret", action="store_true", help="show the secret that signs webhooks")
    either.add_argument("--new-signing-secret", action="store_true", help="replace that secret, and show it")
    parser.add_argument("--json", action="store_true", help="print token and ping_url as JSON")


def run(args: argparse.Namespace) -> int:
    if args.signing_secret or args.new_signing_secret:
        return _show_signing_secret(args)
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
        did = "made a token" if token else "revoked the ping URL and every token"
        log.record(tx, workflow, f"The operator {did}")
    ping_url = tokens.ping_url(workflow, settings.url)
    if args.json:
        print(json.dumps({"token": token, "ping_url": ping_url}))
    elif token:
        print(f"export PULSE_URL={settings.url}\nexport PULSE_TOKEN={token}\n# Ping URL: {ping_url}")
    else:
        print(f"The tokens and ping URL of {workflow.slug} no longer work.")
        if gets_signed_calls(spec_of(workflow), settings):
            print(f"For its new signing secret, run: pulse token {workflow.slug} --signing-secret")
    return 0


def _show_signing_secret(args: argparse.Namespace) -> int:
    with one_transaction(read_settings()) as tx:
        workflow = named(tx, args.slug)
        if args.new_signing_secret:
            tokens.replace_signing_secret(tx, workflow)
            log.record(tx, workflow, "The operator replaced the signing secret")
    print(json.dumps({"signing_secret": workflow.signing_secret}) if args.json else workflow.signing_secret)
    return 0
