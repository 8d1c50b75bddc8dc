"""Run Pulse, connected to Slack. Its settings come from the environment, or from .env."""

import argparse
import asyncio
import logging

from app import running
from bot.settings import Settings, read_settings
from bot.store import whereabouts
from handlers.cli.serving import start_logging, stop_signal


def arguments(parser: argparse.ArgumentParser) -> None:
    """It has only settings."""


def run(args: argparse.Namespace) -> int:
    settings = read_settings()
    start_logging(logging.INFO, settings)
    asyncio.run(_serve(settings))
    return 0


async def _serve(settings: Settings) -> None:
    async with running(settings):
        stopped = stop_signal()
        mode = "Socket Mode" if settings.slack_app_token else "HTTP mode"
        print(
            f"Pulse is at {settings.local_url} ({mode}), with its data in {whereabouts(settings)}.",
            flush=True,
        )
        print("In Slack, `/pulse new` makes a goal.", flush=True)
        await stopped.wait()
