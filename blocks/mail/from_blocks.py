"""Reads Pulse's own blocks as Slack would show them to one person."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from blocks.text import Json
from bot.lib import clock, phrases

EMOJI = {
    "busts_in_silhouette": "👥",
    "paperclip": "📎",
    "double_vertical_bar": "⏸️",
    "file_cabinet": "🗄️",
    "heavy_minus_sign": "➖",
    "hourglass_flowing_sand": "⏳",
    "large_green_circle": "🟢",
    "large_yellow_circle": "🟡",
    "lock": "🔒",
    "octagonal_sign": "🛑",
    "raising_hand": "🙋",
    "red_circle": "🔴",
    "rotating_light": "🚨",
    "warning": "⚠️",
    "white_check_mark": "✅",
    "white_circle": "⚪\ufe0f",
    "x": "❌",
    "zzz": "💤",
}
STYLES = {"*": "bold", "_": "italic", "~": "strike", "`": "code"}

# A mark that a person typed stands between zero-width spaces, and opens and closes nothing.
_MARKUP = re.compile(
    r"<@(?P<person>\w+)>"
    r"|<(?P<url>https?://[^<>]+)>"
    r"|<!date\^(?P<moment>\d+)\^(?P<form>[^|>]*)\|(?P<lead>\D*)[^>]*>"
    r"|(?<![\w\u200b])(?P<mark>[*_~`])(?!\s)(?P<marked>(?:<[^<>]*>|[^<\n])+?)(?<!\s)(?P=mark)(?![^\W_]|\u200b)"
)
_EMOJI_NAME = re.compile(f":({'|'.join(EMOJI)}):")


@dataclass(frozen=True)
class Span:
    text: str
    styles: tuple[str, ...] = ()
    url: str | None = None


@dataclass(frozen=True)
class Button:
    label: str
    url: str
    primary: bool = False


@dataclass(frozen=True)
class Part:
    kind: Literal["header", "text", "note", "code", "rule", "buttons"]
    spans: Sequence[Span] = ()
    buttons: Sequence[Button] = ()

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Reader:
    timezone: str
    name_of: Callable[[str], str]
    # What stands in the place of a row of Slack's buttons.
    controls: Callable[[list[Json]], list[Part]] = lambda _: []

    def parts(self, blocks: Sequence[Json]) -> list[Part]:
        return [part for block in blocks for part in self._parts_of(block)]

    def _parts_of(self, block: Json) -> list[Part]:
        """Reads one block. A chart is left out, since the words beside it give its numbers."""
        match block["type"]:
            case "header":
                return [Part("header", [Span(block["text"]["text"])])]
            case "section":
                beside = self.controls([block["accessory"]]) if "accessory" in block else []
                return [Part("text", self._mrkdwn([block["text"]])), *beside]
            case "context":
                return [Part("note", self._mrkdwn(block["elements"]))]
            case "rich_text":
                return [_rich(each) for each in block["elements"]]
            case "actions":
                return self.controls(block["elements"])
            case "divider":
                return [Part("rule")]
        return []

    def _mrkdwn(self, texts: Sequence[Json]) -> list[Span]:
        return list(self._spans(" ".join(each["text"] for each in texts if "text" in each), ()))

    def _spans(self, text: str, styles: tuple[str, ...]) -> Iterator[Span]:
        done = 0
        for found in _MARKUP.finditer(text):
            yield Span(_plain(text[done : found.start()]), styles)
            if found["mark"]:
                yield from self._spans(found["marked"], (*styles, STYLES[found["mark"]]))
            elif found["url"]:
                yield Span(url := html.unescape(found["url"]), styles, url)
            elif found["person"]:
                yield Span(self.name_of(found["person"]), styles)
            else:
                yield Span(found["lead"] + self._date(int(found["moment"]), found["form"]), styles)
            done = found.end()
        yield Span(_plain(text[done:]), styles)

    def _date(self, timestamp: int, form: str) -> str:
        """Writes a date in full, since "2 hours ago" would be wrong by the time that it is read."""
        moment = datetime.fromtimestamp(timestamp, ZoneInfo(self.timezone))
        day = phrases.day(moment.date(), clock.today(self.timezone))
        return f"{day} at {moment:%H:%M}" if "{time}" in form or "{ago}" in form else day


def _plain(text: str) -> str:
    with_emoji = _EMOJI_NAME.sub(lambda found: EMOJI[found[1]], text)
    return html.unescape(with_emoji).replace("\u200b", "")


def _rich(section: Json) -> Part:
    spans = [
        Span(each.get("text") or each["url"], tuple(each.get("style", ())), each.get("url"))
        for each in section["elements"]
    ]
    return Part("code" if section["type"] == "rich_text_preformatted" else "text", spans)
