"""The server's log: a JSON object a line, or plain text on a terminal. No secret gets into either."""

import json
import logging
import re
import sys
from datetime import UTC, datetime

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from bot.config.settings import Settings
from handlers.redaction import redacted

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
    """Quiets Slack's library, which would log a page of stack every few seconds while Slack is down."""
    error = record.exc_info[1] if record.exc_info else None
    if record.name.startswith("slack_") and isinstance(error, ClientError | SlackApiError | TimeoutError):
        record.exc_info = None
    return not str(record.msg).startswith(FALSE_WARNING)


class LogFormat(logging.Formatter):
    def __init__(self, settings: Settings | None, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._settings = settings

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = redacted(_message(record), self._settings)
        stack = redacted(self.formatException(record.exc_info), self._settings) if record.exc_info else None
        if self._as_json:
            line = {
                "time": time,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
            }
            return json.dumps(line | ({"exception": stack} if stack else {}))
        lines = f"{time} {record.levelname} {record.name}: {message}\n{stack or ''}".splitlines()
        # Indented and without control characters, nobody's words can pass for a record or steer the terminal.
        return "\n  ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)


def _message(record: logging.LogRecord) -> str:
    """The record's message. It must not raise, or `logging` would print the arguments unmasked."""
    try:
        return record.getMessage()
    except (TypeError, ValueError, KeyError):
        return f"{record.msg} {record.args}"
