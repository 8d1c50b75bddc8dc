"""Reads the model's Markdown into styled text. No markup is left in it, and a link shows its address."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from bot.lib import links

STYLES = {"strong": "bold", "em": "italic", "s": "strike", "heading": "bold", "th": "bold"}
# What stands between the children of a node. Those of any other run on.
JOINERS = {
    **dict.fromkeys(("bullet_list", "ordered_list", "list_item", "table", "thead", "tbody"), "\n"),
    "blockquote": "\n\n",
    "tr": " · ",
}
INDENT = "    "


@dataclass(frozen=True)
class Span:
    text: str
    styles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Passage:
    kind: Literal["section", "quote", "preformatted"]
    spans: list[Span]

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def passages(markdown: str) -> list[Passage]:
    """Reads Markdown into passages. What is all markup, or nested beyond reason, is given as it is."""
    read = []
    with suppress(RecursionError):
        read = [_passage(node) for node in SyntaxTreeNode(_PARSER.parse(markdown)).children]
    return [each for each in read if each.text.strip()] or [Passage("section", [Span(markdown)])]


def as_plain(markdown: str) -> str:
    """The words without their markup, to stand inside a sentence of Pulse's."""
    return "\n\n".join(passage.text for passage in passages(markdown))


def _passage(node: SyntaxTreeNode) -> Passage:
    if node.type in ("fence", "code_block"):
        return Passage("preformatted", [Span(node.content.rstrip("\n"))])
    return Passage("quote" if node.type == "blockquote" else "section", list(_spans(node, (), 0)))


def _spans(node: SyntaxTreeNode, styles: tuple[str, ...], depth: int) -> Iterator[Span]:
    match node.type:
        case "text" | "text_special":
            yield Span(node.content, styles)
        case "code_inline" | "fence" | "code_block":
            yield Span(node.content.rstrip("\n"), (*styles, "code"))
        case "softbreak" | "hardbreak":
            yield Span("\n")
        case "list_item":
            yield Span(f"{INDENT * depth}{f'{node.info}.' if node.info else '•'} ")
            yield from _children(node, styles, depth + 1)
        case "link" | "image":
            label = list(_children(node, styles, depth))
            address = str(node.attrs.get("href") or node.attrs.get("src") or "")
            yield from label
            if address not in ("", "".join(span.text for span in label)):
                yield Span(f" ({address})", styles)
        case "strong" if node.markup == "__":
            # A model writes bold with stars, so this is a name such as __init__.
            yield from (Span("__", styles), *_children(node, styles, depth), Span("__", styles))
        case kind:
            yield from _children(node, (*styles, STYLES[kind]) if kind in STYLES else styles, depth)


def _children(node: SyntaxTreeNode, styles: tuple[str, ...], depth: int) -> Iterator[Span]:
    for place, child in enumerate(node.children):
        if place and node.type in JOINERS:
            yield Span(JOINERS[node.type])
        yield from _spans(child, styles, depth)


def _bare_address(state: StateInline, silent: bool) -> bool:
    """A rule that takes an address whole, so that its underscores and tildes are not read as styles."""
    scheme = next((each for each in ("https", "http") if state.pending.endswith(each)), "")
    found = links.ADDRESS.match(state.src, state.pos - len(scheme), state.posMax)
    if silent or not scheme or not found:
        return False
    rest = links.without_punctuation(found[0]).removeprefix(scheme)
    state.pending += rest
    state.pos += len(rest)
    return bool(rest)


# HTML and Slack's <…> tokens stay as they were written, and so does a line that looks like a link's footnote.
_PARSER = MarkdownIt("js-default").disable(["reference", "autolink", "entity"])
_PARSER.inline.ruler.before("text", "bare_address", _bare_address)
