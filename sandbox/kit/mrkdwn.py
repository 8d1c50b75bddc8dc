"""Parses Slack's kinds of text into spans, from which both tests and the page read."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sandbox.kit.tree import Json

NameOf = Callable[[str], str]

BROADCASTS = ("here", "channel", "everyone")
STYLES = {"*": "bold", "_": "italic", "~": "strike"}
TOKEN = r"<(?P<token>(?:[@#!]|[a-zA-Z][\w+.-]*:)[^<>\n]+)>"
BARE = r"(?<![\w@])@(?P<broadcast>here|channel|everyone)\b|(?P<url>https?://[^\s<>]*[^\s<>.,;:!?)*_~])"
# A zero-width character beside a mark stops it from opening or closing a style.
MARKS = (
    r"`(?P<code>[^`\n]+)`"
    r"|(?<![\w\u200b-\u200d\u2060])(?P<mark>[*_~])(?![\s\u200b-\u200d\u2060])"
    r"(?P<styled>(?:<[^<>\n]*>|[^\n<]|<(?![^<>\n]*>))+?)(?<![\s\u200b-\u200d\u2060])(?P=mark)(?![^\W_])"
)
QUOTE_MARK = re.compile(r"^(?:>|&gt;) ?", re.MULTILINE)


@dataclass
class Span:
    """`kind` is text, mention, channel, broadcast, link, date, or a style that wraps `children`."""

    kind: str
    text: str = ""
    target: str = ""
    children: list["Span"] = field(default_factory=list)


def walk(spans: list[Span]) -> Iterator[Span]:
    for span in spans:
        yield span
        yield from walk(span.children)


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


@dataclass
class Parser:
    name_of: NameOf

    def text_object(self, text: Json) -> list[Span]:
        if text["type"] == "plain_text":
            return [Span("text", unescape(text["text"]))]
        return self.mrkdwn(text["text"], verbatim=text.get("verbatim", False))

    def mrkdwn(self, text: str, *, verbatim: bool) -> list[Span]:
        live = TOKEN if verbatim else f"{TOKEN}|{BARE}"
        spans = []
        for index, part in enumerate(re.split(r"\n?```\n?(.+?)\n?```\n?", text, flags=re.DOTALL)):
            if index % 2:
                spans.append(Span("preformatted", children=self.inline(part, TOKEN)))
                continue
            runs = re.split(r"((?:^(?:>|&gt;).*\n?)+)", part, flags=re.MULTILINE)
            for position, run in enumerate(runs):
                if position % 2:
                    quoted = QUOTE_MARK.sub("", run).removesuffix("\n")
                    spans.append(Span("quote", children=self.inline(quoted, f"{live}|{MARKS}")))
                else:
                    spans += self.inline(run, f"{live}|{MARKS}")
        return spans

    def markdown(self, text: str) -> list[Span]:
        """Standard Markdown, as far as mrkdwn can say the same."""
        text = re.sub(r"!?\[([^\]\n]+)\]\(([^)\s]+)\)", r"<\2|\1>", text)
        text = re.sub(r"^(\s*)[-*] ", r"\1• ", text, flags=re.MULTILINE)
        text = re.sub(r"(?<![*\w])\*([^*\n]+)\*(?!\*)", r"_\1_", text)
        text = re.sub(r"^#{1,6} +(.+)$", r"*\1*", text, flags=re.MULTILINE)
        return self.mrkdwn(re.sub(r"([*~])\1(.+?)\1\1", r"\1\2\1", text), verbatim=True)

    def rich_text(self, block: Json) -> list[Span]:
        return [
            Span(part["type"].removeprefix("rich_text_"), children=list(map(self._rich, part["elements"])))
            for part in block["elements"]
        ]

    def inline(self, text: str, pattern: str) -> list[Span]:
        spans, done = [], 0
        for match in re.finditer(pattern, text):
            spans += [Span("text", unescape(text[done : match.start()])), self._found(match, pattern)]
            done = match.end()
        spans.append(Span("text", unescape(text[done:])))
        return [span for span in spans if span.text or span.kind != "text"]

    def _found(self, match: re.Match[str], pattern: str) -> Span:
        found = match.groupdict()
        if found.get("code"):
            return Span("code", children=self.inline(found["code"], TOKEN))
        if found.get("mark"):
            return Span(STYLES[found["mark"]], children=self.inline(found["styled"], pattern))
        return self._token(found["token"] or found["url"] or f"!{found['broadcast']}")

    def _token(self, token: str) -> Span:
        target, _, label = unescape(token).partition("|")
        sigil, name = target[:1], target[1:]
        if sigil in "@#":
            return Span("mention" if sigil == "@" else "channel", sigil + self.name_of(name), target)
        if sigil != "!":
            return Span("link", label or target, target)
        if name.startswith("date^"):
            return Span("date", label, name.removeprefix("date^"))
        if name in BROADCASTS or name.startswith("subteam^"):
            return Span("broadcast", label or f"@{name}", target)
        return Span("text", f"<{label or name}>")

    def _rich(self, element: Json) -> Span:
        match element["type"]:
            case "user":
                span = self._token(f"@{element['user_id']}")
            case "channel":
                span = self._token(f"#{element['channel_id']}")
            case "broadcast":
                span = self._token(f"!{element['range']}")
            case "link":
                span = Span("link", element.get("text") or element["url"], element["url"])
            case "date":
                span = Span(
                    "date", element.get("fallback", ""), f"{element['timestamp']}^{element['format']}"
                )
            case _:
                span = Span("text", element["text"])
        for style, applies in element.get("style", {}).items():
            span = Span(style, children=[span]) if applies else span
        return span
