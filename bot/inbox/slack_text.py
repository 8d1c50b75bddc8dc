"""What a message in Slack says and holds, without Slack's wrapping."""

import html
import re

from bot.lib import phrases
from bot.spec.bodies import cleaned
from bot.wakeups.model_calls import Json
from bot.wakeups.setting import SlackFile

MOST_FORWARDED, LONGEST_FORWARDED = 5, 4_000
_LINK = re.compile(r"<(?![@#!])(?:(?P<address>[^<>|]*)\|)?(?P<label>[^<>]*)>")


def as_typed(text: str) -> str:
    """The text with each link's address, and without any secret that was pasted."""
    return cleaned(html.unescape(_LINK.sub(_with_its_address, text)))


def as_seen(text: str) -> str:
    """The text with only the words of each link."""
    return html.unescape(_LINK.sub(r"\g<label>", text))


def files_in(message: Json) -> list[SlackFile]:
    """Its own, and those of the messages that it forwards."""
    files = (file for each in (message, *_shared_in(message)) for file in each.get("files") or ())
    return [SlackFile(id=file["id"], name=file.get("name") or "the file") for file in files if file.get("id")]


def forwarded_in(message: Json) -> list[str]:
    return [
        phrases.trimmed(as_typed(f"{each.get('author_name') or 'Someone'}: {words}"), LONGEST_FORWARDED)
        for each in _shared_in(message)
        if (words := each.get("text") or each.get("fallback"))
    ]


def _shared_in(message: Json) -> list[Json]:
    attached = message.get("attachments") or ()
    return [each for each in attached if each.get("is_share") or each.get("is_msg_unfurl")][:MOST_FORWARDED]


def _with_its_address(link: re.Match[str]) -> str:
    address, label = link["address"], link["label"]
    # Slack makes a link of a typed domain, mail address or phone number.
    is_automatic = not address or address.startswith("tel:") or re.sub(r"^\w+:(//)?", "", address) == label
    return label if is_automatic or address == label else f"{label} ({address})"
