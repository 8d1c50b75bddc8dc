"""Check the tokens, scopes, digest channels, address and database, and say how to mend each.

With --live, also try for real what Pulse asks of Slack and of the model. No secret is printed.
"""

import argparse
import asyncio
import json
import logging
import sys
from collections.abc import AsyncIterator
from dataclasses import asdict, replace
from functools import partial

from bot.admin.store import open_store
from bot.config.settings import Settings, read_settings
from handlers.cli.server_log import start_logging
from handlers.doctor import Finding, Health, examine, written
from jobs.services import Services
from pulse.errors import Refusal
from pulse.masking import mask_known

CLICK_SECONDS = 60
LONGEST_WAIT = 3_600


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument(
        "--live",
        action="store_true",
        help="try each kind of block, Home, a file and a click in an admin's DM, and two turns of the agent",
    )
    parser.add_argument(
        "--alerts",
        action="store_true",
        help="also send a test to each channel, webhook and pager, which rings",
    )
    parser.add_argument("--user", metavar="ID", help="that admin; by default, the first of PULSE_ADMINS")
    parser.add_argument(
        "--wait", metavar="SECONDS", type=int, help=f"for the click: {CLICK_SECONDS} by default, 0 to skip it"
    )


def run(args: argparse.Namespace) -> int:
    if not args.live and (args.alerts or args.user or args.wait is not None):
        raise Refusal("--alerts, --user and --wait are for the live check; add --live.")
    if not 0 <= (args.wait or 0) <= LONGEST_WAIT:
        raise Refusal(f"--wait is out of range; give from 0 to {LONGEST_WAIT} seconds.")
    findings = asyncio.run(_report(read_settings(), args))
    if args.json:
        print(json.dumps({"findings": [asdict(each) for each in findings]}))
    return int(any(each.health in (Health.BROKEN, Health.UNKNOWN) for each in findings))


async def _report(settings: Settings, args: argparse.Namespace) -> list[Finding]:
    services, findings = Services(settings, open_store(settings)), []
    try:
        with services.secrets.masked_everywhere():
            async for found in _findings(services, args):
                findings.append(finding := replace(found, says=mask_known(found.says)))
                if not args.json:
                    print(written([finding]), flush=True)
    finally:
        await services.close()
    return findings


async def _findings(services: Services, args: argparse.Namespace) -> AsyncIterator[Finding]:
    for finding in await examine(services):
        yield finding
    if args.live:
        from handlers.doctor import live

        start_logging(logging.ERROR, services.settings)
        seconds = CLICK_SECONDS if args.wait is None else args.wait
        yield live.versions(services.settings)
        async for finding in live.probe(
            live.Visit(services, args.user, seconds, partial(print, file=sys.stderr)),
            live.WITH_ALERTS if args.alerts else live.PROBES,
        ):
            yield finding
