"""Logging and the stop signal, for `serve` and `demo`."""

import asyncio
import logging
import signal
import sys

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from bot.config.settings import Settings
from handlers.cli.server_log import LogFormat

logger = logging.getLogger(__name__)

# Bolt says this whenever SLACK_BOT_TOKEN is in the environment, though the token is used.
FALSE_WARNING = "As you gave `client` as well"


def start_logging(level: int, settings: Settings | None = None) -> None:
    wanted = settings.pulse_log_format if settings else "text"
    as_json = wanted == "json" or (wanted == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.addFilter(_tidy)
    handler.setFormatter(LogFormat(settings, as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    # Python would print these itself, with nothing masked.
    logging.captureWarnings(True)
    sys.excepthook = lambda *fault: logger.critical("Pulse stops after a fault.", exc_info=fault)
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
