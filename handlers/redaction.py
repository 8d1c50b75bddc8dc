"""Takes the server's secrets, and anything like one, out of words that a library or a service wrote."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from bot.config.settings import Settings
from jobs.commands.environment import SHORTEST_SECRET, own_secrets, secrets_read
from pulse.masking import MASK, mask

# A shorter part of a URL, such as /ping, is an ordinary word.
SHORTEST_KEY_IN_A_URL = 12
# What may well be no secret in a run's log, but is one, or is of no use, here.
_WITHHELD = re.compile(
    # Callbacks, webhooks, Slack's sockets and its response URLs carry their authority after the host.
    r"(?P<kept>\b(?:https?|wss?)://[^\s/?'\"]+[/?])[^\s'\"]+"
    # A ping key, and the key of a person's email links.
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{64}\b"
    # Pydantic shows both ends of a value, which no shape would match.
    r"|(?<=input_value=).{1,200}?(?=, input_type=)"
)


def redacted(text: str, settings: Settings | None) -> str:
    own = _own_secrets(settings) if settings else ()
    known = [secret for secret in (*own, *secrets_read) if len(secret) >= SHORTEST_SECRET]
    return _WITHHELD.sub(lambda found: (found["kept"] or "") + MASK, mask(text, known))


def _own_secrets(settings: Settings) -> Iterator[str]:
    """The server's secrets, and the long parts of any that is a URL, since an error often quotes only one."""
    for value in own_secrets(settings):
        yield value
        with suppress(ValueError):
            url = urlsplit(value)
            parts = re.split(r"[/&=]", f"{url.path}/{url.query}") if url.scheme else []
            yield from (part for part in parts if len(part) >= SHORTEST_KEY_IN_A_URL)
