"""A workflow's settings: the environment, then `.env` in the current folder."""

from __future__ import annotations

import os
import re
from functools import cache
from urllib.parse import urlsplit

from pulse.errors import Refusal

DEFAULT_URL = "http://127.0.0.1:8720"
# Masking a shorter value, such as "true", would riddle the log.
SHORTEST_SECRET = 6

_ASSIGNMENT = r"""(?m)^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?$)"""
_SECRET_NAME = r"(?i)(?:TOKEN|SECRET|PASSWORD|PASSWD|_PASS|_PWD|KEY|CREDENTIALS?|COOKIE)$"


def setting(name: str) -> str:
    return os.environ.get(name, "").strip() or _dotenv().get(name, "").strip()


def pulse_url() -> str:
    url = (setting("PULSE_URL") or DEFAULT_URL).rstrip("/")
    if "/ping/" in url and re.search(r"/ping/[0-9a-f-]{36}", url):
        raise Refusal("PULSE_URL holds a ping URL; keep only the part before /ping/.")
    if not _is_address(url):
        raise Refusal(f"PULSE_URL is not an address; write it like {DEFAULT_URL}.")
    return url


def pulse_token() -> str:
    token = setting("PULSE_TOKEN")
    if not _is_one_word(token):
        _dotenv.cache_clear()  # A program that lives on, such as a notebook, may try again once it is there.
        raise Refusal(
            f"PULSE_TOKEN {'is not a token' if token else 'is not set'}; get one from `/pulse connect` "
            "in Slack or `pulse token SLUG`, and put it in the environment or in .env."
        )
    return token


def pulse_run() -> str | None:
    """The id of the run that this command is part of."""
    return os.environ.get("PULSE_RUN") or None


def known_secrets() -> set[str]:
    # Pulse tells a step which of its variables hold secrets, whatever they are called.
    listed = setting("PULSE_MASK").split(",")
    return {
        value.strip()
        for name, value in (*os.environ.items(), *_dotenv().items())
        if len(value.strip()) >= SHORTEST_SECRET and (name in listed or re.search(_SECRET_NAME, name))
    }


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool((parts.hostname or "").encode("idna")) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and _is_one_word(url) and not set(url) & set("@?#")


def _is_one_word(text: str) -> bool:
    return bool(text) and all("!" <= each <= "~" for each in text)


@cache
def _dotenv() -> dict[str, str]:
    try:
        with open(".env", encoding="utf-8-sig", errors="replace") as file:
            return {name: "".join(spellings) for name, *spellings in re.findall(_ASSIGNMENT, file.read())}
    except OSError:
        return {}
