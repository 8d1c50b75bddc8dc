"""Tells a job's slug from an outcome in what follows a ping's key. In doubt, a word is an outcome."""

import re
from typing import NamedTuple

from aiohttp import web

from bot.runs import run_outcomes
from bot.runs.run_outcomes import BAD
from bot.spec.names import ROUTE_IN_ADDRESS

_ENDINGS = ("start", "fail", "log")
# Failures that count as such only for being unknown. The first three are systemd's.
_OTHER_FAILURES = ("protocol", "resources", "exec-condition", "false")


class Address(NamedTuple):
    slug: str | None
    endings: list[str]
    # The first ending, if it is a slug should the workflow have a route of that name.
    may_be_slug: str | None = None

    def with_slug(self) -> "Address":
        return Address(self.endings[0], self.endings[1:])


def read(request: web.Request) -> Address:
    parts = [part for part in request.match_info["signal"].split("/") if part]
    if not parts or request.query.get("route") or not re.fullmatch(ROUTE_IN_ADDRESS, parts[0]):
        return Address(None, parts)
    address = Address(None, parts, parts[0])
    return address.with_slug() if _is_slug(parts[0], parts[1:], request.query.get("create")) else address


def is_outcome(word: str) -> bool:
    """Whether it is a known spelling of how a run went."""
    return run_outcomes.of_word(word).status not in BAD or _is_a_failure(word)


def _is_a_failure(word: str) -> bool:
    # In capitals, it is a signal's name.
    return run_outcomes.is_a_failure_word(word) or word.isupper() or word.lower() in _OTHER_FAILURES


def _is_slug(word: str, endings: list[str], create: str | None) -> bool:
    ending = endings[0] if endings else None
    # Once it names a route, the word alone is a success, so only a start can make it one.
    if _is_a_failure(word):
        return ending == "start"
    if ending in _ENDINGS:
        return True
    # systemd's /success/0 is a result and an exit status.
    if is_outcome(word):
        return False
    is_unknown = bool(run_outcomes.of_word(word).warning)
    return create == "1" or bool(is_unknown and ending and not run_outcomes.of_word(ending).warning)
