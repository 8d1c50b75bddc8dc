"""Try Pulse with no accounts: the real app, in a fresh store, against a local stand-in for Slack."""

import argparse
import asyncio
import logging
import os
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dotenv import dotenv_values

from app import running
from bot.config.settings import ENCODING, ENV_FILE, read_settings
from handlers.cli.serve import stop_signal
from handlers.cli.server_log import start_logging
from pulse.errors import Refusal
from sandbox import story
from sandbox.slack import Slack

USUAL_PORT = 8721
MODEL_SETTINGS = ("ANTHROPIC_", "PULSE_MODEL", "PULSE_GOAL_DAILY_USD", "PULSE_MONTHLY_USD")
AGENT_IS_ON = "The agent is on, with {}: what you say goes to Anthropic, and is billed to your key."
AGENT_IS_OFF = "The agent is off, so Pulse goes by code alone. Set ANTHROPIC_API_KEY to talk to it."


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, help=f"the page's port (default: {USUAL_PORT}, or any that is free)"
    )


def run(args: argparse.Namespace) -> int:
    start_logging(logging.WARNING)
    _keep_only_model_settings()
    with TemporaryDirectory(prefix="pulse-demo-") as home:
        asyncio.run(_demo(Path(home), args.port))
    return 0


def _keep_only_model_settings() -> None:
    """Clears the real settings but the model's, and any proxy, which loopback traffic must not reach."""
    for name in list(os.environ):
        upper = name.upper()
        real = upper.startswith(("PULSE_", "SLACK_")) and not upper.startswith(MODEL_SETTINGS)
        if real or upper.endswith("_PROXY"):
            del os.environ[name]
    # The demo needs no .env, so one that cannot be read does not stop it.
    with suppress(OSError, UnicodeDecodeError):
        for name, value in dotenv_values(ENV_FILE, encoding=ENCODING).items():
            if value and name.upper().startswith(MODEL_SETTINGS):
                os.environ.setdefault(name.upper(), value)


async def _demo(home: Path, port: int | None) -> None:
    slack, stopped = Slack(), stop_signal()
    story.furnish(slack)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(slack.stop)
        await _open_page(slack, port)
        settings = read_settings(
            _env_file=None,
            slack_bot_token=slack.bot_token,
            slack_app_token=slack.app_token,
            slack_api_url=slack.api_url,
            pulse_home=home,
            pulse_database_url=None,
            pulse_redis_url=None,
            pulse_port=0,
            pulse_admins=[story.OWNER],
        )
        pulse = await stack.enter_async_context(running(settings))
        await stack.enter_async_context(story.told(slack, pulse.services.database, settings.url))
        print(f"The Pulse demo is at {slack.page_url}")
        print(AGENT_IS_ON.format(settings.pulse_model) if settings.anthropic_api_key else AGENT_IS_OFF)
        print("Nothing in it reaches Slack, and nothing is kept. Ctrl-C stops it.", flush=True)
        await stopped.wait()


async def _open_page(slack: Slack, port: int | None) -> None:
    try:
        await slack.start(USUAL_PORT if port is None else port)
    except (OSError, OverflowError):
        if port is not None:
            raise Refusal(f"The page cannot listen on port {port}; choose another with --port.") from None
        await slack.stop()
        await slack.start(0)
