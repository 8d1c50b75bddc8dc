"""Finds the web addresses in a text that are fit to be links: whole, and plain about where they lead."""

import re
from collections.abc import Iterator

from pulse.masking import MASK

ADDRESS = re.compile(r"https?://[^\s<>\"“”`]+")
LONGEST_ADDRESS = 2_000
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_PUNCTUATION = ".,;:!?'’*"
# What was cut or masked leads somewhere else, and Slack reads what follows a bar as a label.
_SPOILERS = ("…", MASK, "|")
# In "https://slack.com@example.com", what looks like the host is a user's name.
_PLAIN_HOST = re.compile(r"https?://[^/?#@\\]+([/?#]|$)")


def split(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is a link."""
    done = 0
    for found in ADDRESS.finditer(text):
        if _is_whole(found[0]) and _PLAIN_HOST.match(address := without_punctuation(found[0])):
            if before := text[done : found.start()]:
                yield before, False
            yield address, True
            done = found.start() + len(address)
    if rest := text[done:]:
        yield rest, False


def without_punctuation(address: str) -> str:
    """Strips the sentence's punctuation from an address. A bracket that the address opened stays."""
    unopened = {closer: address.count(closer) - address.count(opener) for closer, opener in _CLOSERS.items()}
    end = len(address)
    while (last := address[end - 1]) in _PUNCTUATION or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return address[:end]


def _is_whole(address: str) -> bool:
    spoilt = any(each in address for each in _SPOILERS)
    return len(address) <= LONGEST_ADDRESS and address.isprintable() and not spoilt
