"""What a reader makes of blocks: the words, and whom they would notify."""

import re
from collections.abc import Iterator
from typing import Any

from sandbox.kit.mrkdwn import Parser, Span, walk

# Ids, values and dialogs that are not yet open are not on the screen.
UNSEEN = {"confirm", "initial_option", "initial_options"}
PREFILLED = {"initial_value", "initial_date", "initial_time"}
ON_ITS_OWN_LINE = {"quote", "preformatted", "section"}


def spans_of(node: Any, parser: Parser) -> list[Span] | None:
    """The spans of a node that is itself text, or None for one that only holds text."""
    match node:
        case {"type": "plain_text" | "mrkdwn"}:
            return parser.text_object(node)
        case {"type": "markdown"}:
            return parser.markdown(node["text"])
        case {"type": "rich_text"}:
            return parser.rich_text(node)
    return None


def passages(node: Any, parser: Parser) -> Iterator[list[Span]]:
    if (spans := spans_of(node, parser)) is not None:
        yield spans
    elif isinstance(node, list):
        for child in node:
            yield from passages(child, parser)
    elif isinstance(node, dict):
        for key, child in node.items():
            if key in PREFILLED:
                yield [Span("text", child)]
            elif key not in UNSEEN:
                yield from passages(child, parser)


def words(spans: list[Span]) -> str:
    text = ""
    for span in spans:
        inner = span.text + words(span.children)
        text = f"{text.removesuffix(chr(10))}\n{inner}\n" if span.kind in ON_ITS_OWN_LINE else text + inner
    return re.sub("[\u200b\u200c\u2060\ufeff]", "", text)


def shown(texts: list[list[Span]]) -> str:
    return "\n".join(words(spans).strip("\n") for spans in texts)


def pings(texts: list[list[Span]]) -> list[str]:
    """Each live mention, broadcast and labelled link once, as its wire token."""
    tokens = [
        f"<{span.target}|{span.text}>" if span.kind == "link" else f"<{span.target}>"
        for spans in texts
        for span in walk(spans)
        if span.kind in ("mention", "broadcast") or (span.kind == "link" and span.text != span.target)
    ]
    return list(dict.fromkeys(tokens))
