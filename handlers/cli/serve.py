"""Run Pulse, connected to Slack. Its settings come from the environment, or from .env."""

import argparse
import asyncio
import gc
import logging
import signal
import sys

from app import running
from bot.admin.store import whereabouts
from bot.config.settings import Settings, read_settings
from handlers.cli.server_log import start_logging

SWITCH_SECONDS = 0.001


def arguments(parser: argparse.ArgumentParser) -> None:
    """It has only settings."""


def run(args: argparse.Namespace) -> int:
    settings = read_settings()
    start_logging(logging.INFO, settings)
    asyncio.run(_serve(settings))
    return 0


async def _serve(settings: Settings) -> None:
    async with running(settings):
        _tune_the_interpreter()
        stopped = stop_signal()
        mode = "Socket Mode" if settings.slack_app_token else "HTTP mode"
        print(f"Pulse is at {settings.local_url} ({mode}), with its data in {whereabouts(settings)}.")
        print("In Slack, `/pulse new` makes a goal.", flush=True)
        await stopped.wait()


def stop_signal() -> asyncio.Event:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    return stopped


def _tune_the_interpreter() -> None:
    # What is loaded by now stays for good. Going through it again would stall every request each time.
    gc.collect()
    gc.freeze()
    # A click takes the interpreter's lock dozens of times, and would wait 5 ms for each behind a busy thread.
    sys.setswitchinterval(SWITCH_SECONDS)
