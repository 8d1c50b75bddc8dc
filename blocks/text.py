"""Text for Slack. Whatever a person or a workflow wrote passes through here, and stays text."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from bot.lib import links
from bot.lib.phrases import one_line
from pulse.errors import PERSON

Json = dict[str, Any]

LONGEST_TEXT = 3_000

# One that could open a style, or close ours before the text has ended.
_MARK = re.compile(r"(?<![^\W_])[*_~](?=\S)|(?<=\S)[*_~](?=[\W_])|`")
_UNFINISHED = re.compile(r"<[^<>]*$|&\w*$")


def escaped(text: str) -> str:
    """Escapes Pulse's own sentences, so that they mention and link nothing but keep their `code`."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def literal(text: str) -> str:
    """Makes others' text show as written. A mark between zero-width spaces opens no style."""
    return _linked(text, lambda words: _MARK.sub("\u200b\\g<0>\u200b", escaped(words)))


def _linked(text: str, written: Callable[[str], str]) -> str:
    """Marks each address as a link, which verbatim text needs. It has no label, so shows where it goes."""
    return "".join(
        f"<{escaped(piece)}>" if is_link else written(piece) for piece, is_link in links.split(text)
    )


def cut(mrkdwn: str, length: int) -> str:
    """Shortens mrkdwn, leaving no half of a link, a mention or an escape."""
    return mrkdwn if len(mrkdwn) <= length else _UNFINISHED.sub("", mrkdwn[: length - 1]).rstrip() + "…"


def brief(text: str | None, room: int = 400) -> str:
    return literal(one_line(text or "", room))


def dotted(*facts: str | None) -> str:
    """Puts on one line those of the facts that are not empty."""
    return " · ".join(filter(None, facts))


def mention(id: str) -> str:
    """Writes a mention of a person or of a channel."""
    return f"<{'@' if id[:1] in 'UW' else '#'}{escaped(id)}>"


def with_people(text: str, people: Sequence[str]) -> str:
    written = _linked(text, escaped)
    for user_id in people:
        written = written.replace(PERSON, mention(user_id), 1)
    return written.replace(PERSON, "")


def when(moment: datetime, form: str = "{date_short_pretty} at {time}", lead: str = "") -> str:
    """Writes a time that Slack shows in each reader's own time zone."""
    return f"<!date^{int(moment.timestamp())}^{form}|{lead}{moment:%d %b %Y, %H:%M} UTC>"


def ago(moment: datetime) -> str:
    return when(moment, "{ago}", "on ")


def on_day(moment: datetime) -> str:
    return when(moment, "{date_short}")


def spans(text: str, *, bold: bool = False, styles: Sequence[str] = ()) -> list[Json]:
    """Rich text, in which nothing is markup. An address is a link that shows where it goes."""
    style = dict.fromkeys([*styles, *["bold"] * bold], True)
    return [
        ({"type": "link", "url": piece} if is_link else {"type": "text", "text": piece})
        | ({"style": style} if style else {})
        for piece, is_link in links.split(text)
    ]
