"""Check the tokens, scopes, digest channels, address and database, and say how to mend each."""

import argparse
import asyncio
import json
from dataclasses import asdict

from bot.admin.store import open_store
from bot.config.settings import Settings, read_settings
from handlers.doctor import Finding, Health, examine, written
from jobs.services import Services


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(args: argparse.Namespace) -> int:
    findings = asyncio.run(_examine(read_settings()))
    print(json.dumps({"findings": [asdict(each) for each in findings]}) if args.json else written(findings))
    return int(any(each.health in (Health.BROKEN, Health.UNKNOWN) for each in findings))


async def _examine(settings: Settings) -> list[Finding]:
    services = Services(settings, open_store(settings))
    try:
        return await examine(services)
    finally:
        await services.close()
