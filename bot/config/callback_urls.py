"""Which addresses a decision's callback may have. A callback is a secret, so no message repeats one."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from pulse.errors import Refusal

LONGEST = 2_000
PORTS = {"http": 80, "https": 443}
EXAMPLE = "https://n8n.example.com/webhook-waiting/"


@dataclass(frozen=True)
class _Address:
    origin: tuple[str, str, int]
    path: str

    def covers(self, other: "_Address") -> bool:
        """Whether `other` lies under this address, both as written and as a server may normalise it."""
        return self.origin == other.origin and all(
            _folder(read(other.path)).startswith(_folder(read(self.path))) for read in (unquote, _normalised)
        )


def prefix(text: str, *, example: str = EXAMPLE) -> str:
    """Checks one entry of PULSE_CALLBACKS or PULSE_SOURCE_URLS."""
    if not _parsed(text) or re.search(r"[?#*]", text):
        raise ValueError(f"an entry is not the start of a web address; write each like {example}.")
    return text


def require_allowed(callback: str, prefixes: Sequence[str]) -> None:
    if not _parsed(callback):
        plain = f"give an http or https one of up to {LONGEST:,} characters, with no spaces or login"
        raise Refusal(f"callback is not a web address; {plain}.", field="callback")
    if not is_under(callback, prefixes):
        mend = f"Pulse’s operator can add its start to PULSE_CALLBACKS, as in {EXAMPLE}"
        raise Refusal(f"callback is not an address that Pulse may call; {mend}.", field="callback")


def is_under(url: str, prefixes: Sequence[str]) -> bool:
    """Whether an address has the scheme, host, port and whole path segments of one of the prefixes."""
    address = _parsed(url)
    return address is not None and any(each and each.covers(address) for each in map(_parsed, prefixes))


def _parsed(url: str) -> _Address | None:
    if len(url) > LONGEST or "\\" in url or not re.fullmatch(r"[!-~]+", url):
        return None
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in PORTS or not parts.hostname or "@" in parts.netloc:
        return None
    return _Address((parts.scheme, parts.hostname, PORTS[parts.scheme] if port is None else port), parts.path)


def _normalised(path: str) -> str:
    while (decoded := unquote(path)) != path:
        path = decoded
    # Some servers take a backslash for a slash, and drop what follows a semicolon.
    segments = [segment.partition(";")[0] for segment in re.split(r"[/\\]", path)]
    return posixpath.normpath("/" + "/".join(filter(None, segments)))


def _folder(path: str) -> str:
    return path.rstrip("/") + "/"
