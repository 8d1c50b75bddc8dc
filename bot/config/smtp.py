"""Addresses, and the mail server as PULSE_SMTP_URL names it."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal
from urllib.parse import unquote, urlsplit

EXAMPLE = "smtp://user:password@mail.example.com:587"
LONGEST_ADDRESS = 254
# Narrower than the standard, so that nothing in an address means anything in a header or in Slack.
_ADDRESS = re.compile(r"[\w+'=#-]+(\.[\w+'=#-]+)*@[a-z\d-]+(\.[a-z\d-]+)+", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    security: Literal["TLS", "STARTTLS"] | None
    user: str | None
    password: str | None = field(repr=False)

    @property
    def usual_sender(self) -> str | None:
        if self.user and is_address(self.user):
            return self.user
        return "pulse@localhost" if is_loopback(self.host) else None


def is_address(text: str) -> bool:
    return len(text) <= LONGEST_ADDRESS and _ADDRESS.fullmatch(text) is not None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def read_server(url: str) -> MailServer:
    """Parses PULSE_SMTP_URL. It holds a password, so no error repeats any of it."""
    unreadable = ValueError(
        f"it cannot be read; write it like {EXAMPLE}, with any / ? # or % in the password percent-encoded."
    )
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise unreadable from None
    is_host = re.fullmatch(r"[\w.:-]+", host) is not None
    if parts.scheme not in ("smtp", "smtps") or not is_host or parts.path.strip("/") or parts.fragment:
        raise unreadable
    if bool(parts.username) != bool(parts.password):
        raise ValueError(f"it has half a login; give both user and password, as in {EXAMPLE}, or neither.")
    user, password = (unquote(each) if each else None for each in (parts.username, parts.password))
    security = _security(parts.scheme, host, parts.query.lower())
    if user and not security and not is_loopback(host):
        raise ValueError("the password would cross the network in the clear; remove ?starttls=off.")
    usual_port = {"TLS": 465, "STARTTLS": 587, None: 25}[security]
    return MailServer(host, port or usual_port, security, user, password)


def _security(scheme: str, host: str, option: str) -> Literal["TLS", "STARTTLS"] | None:
    if option and (scheme == "smtps" or option not in ("starttls=on", "starttls=off")):
        raise ValueError("its one option is ?starttls=on or ?starttls=off, after smtp://; remove any other.")
    if scheme == "smtps":
        return "TLS"
    upgrades = option == "starttls=on" if option else not is_loopback(host)
    return "STARTTLS" if upgrades else None
