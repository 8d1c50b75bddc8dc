"""Text for Slack. Whatever a person or a workflow wrote passes through here, and stays text."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from bot.errors import PERSON
from bot.phrases import one_line

Json = dict[str, Any]

_ADDRESS = re.compile(r"(https?://[^\s<>|\"]*[^\s<>|\".,;:!?)'’”])")
# One that could open a style, or close ours before the text has ended.
_MARK = re.compile(r"(?<![^\W_])[*_~](?=\S)|(?<=\S)[*_~](?=[\W_])|`")


def escaped(text: str) -> str:
    """Can mention and link nothing. For Pulse's own sentences, whose `code` should still show as code."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def literal(text: str) -> str:
    """Slack has no escape for formatting marks, but one between zero-width spaces opens nothing."""
    return _MARK.sub("\u200b\\g<0>\u200b", escaped(text))


def brief(text: str | None, room: int = 400) -> str:
    return literal(one_line(text or "", room))


def mention(id: str) -> str:
    """Of a person, or of a channel."""
    return f"<{'@' if id[:1] in 'UW' else '#'}{escaped(id)}>"


def with_people(text: str, people: Sequence[str]) -> str:
    written = escaped(text)
    for user_id in people:
        written = written.replace(PERSON, mention(user_id), 1)
    return written.replace(PERSON, "")


def when(moment: datetime, form: str = "{date_short_pretty} at {time}", lead: str = "") -> str:
    """Slack shows it in each reader's own time zone."""
    return f"<!date^{int(moment.timestamp())}^{form}|{lead}{moment:%d %b %Y, %H:%M} UTC>"


def ago(moment: datetime) -> str:
    return when(moment, "{ago}", "on ")


def on_day(moment: datetime) -> str:
    return when(moment, "{date_short}")


def spans(text: str, *, bold: bool = False) -> list[Json]:
    """Rich text, in which nothing is markup. An address is a link that shows where it goes."""
    style = {"style": {"bold": True}} if bold else {}
    return [
        ({"type": "link", "url": piece} if place % 2 else {"type": "text", "text": piece}) | style
        for place, piece in enumerate(_ADDRESS.split(text))
        if piece
    ]
