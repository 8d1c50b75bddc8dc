"""What the commands that run until they are stopped have in common."""

import asyncio
import logging
import signal

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

# Bolt says this whenever SLACK_BOT_TOKEN is in the environment, though the token is used.
FALSE_WARNING = "As you gave `client` as well"


def start_logging(level: int) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_tidy)
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s", handlers=[handler]
    )
    for package in ("bot", "handlers", "jobs"):
        logging.getLogger(package).setLevel(level)


def _tidy(record: logging.LogRecord) -> bool:
    """While Slack is down, its library would log a page of stack every few seconds."""
    error = record.exc_info[1] if record.exc_info else None
    if record.name.startswith("slack_") and isinstance(error, ClientError | SlackApiError | TimeoutError):
        record.exc_info = None
    return not str(record.msg).startswith(FALSE_WARNING)


def stop_signal() -> asyncio.Event:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    return stopped
