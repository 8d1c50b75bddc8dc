"""What the Messages API refuses, and how it counts and caches tokens."""

import hashlib
import json
import math
import re
from base64 import b64decode
from io import BytesIO

from PIL import Image
from pypdf import PdfReader

# An estimate, on the high side for English: there is no tokenizer to ask.
CHARACTERS_A_TOKEN = 3.5
# The API adds instructions of its own to a request with tools.
TOOL_USE_TOKENS = 350
CACHE_SECONDS = 300
SMALLEST_CACHED = 1_024
LOOKS_BACK = 20
FIELDS = {"model", "max_tokens", "messages", "system", "tools", "stream", "cache_control", "thinking"}
FIELDS |= {"tool_choice", "output_config", "metadata", "stop_sequences"}
BLOCK_FIELDS = {
    "text": {"text", "citations"},
    "thinking": {"thinking", "signature"},
    "tool_use": {"id", "name", "input", "caller"},
    "tool_result": {"tool_use_id", "content", "is_error"},
    "image": {"source"},
    "document": {"source", "title", "context", "citations"},
}
MEDIA_TYPES = {
    "image": {"image/jpeg", "image/png", "image/gif", "image/webp"},
    "document": {"application/pdf"},
}
LARGEST_IMAGE, LONGEST_SIDE, MOST_PAGES = 5 * 1024**2, 8_000, 100
PIXELS_A_TOKEN, TOKENS_A_PAGE = 750, 2_500


class Invalid(Exception):
    pass


def check(body):
    if unknown := body.keys() - FIELDS:
        raise Invalid(f"{min(unknown)}: Extra inputs are not permitted")
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        raise Invalid("tool_choice: forced tool use is not supported")
    if body.get("thinking", {"type": "adaptive"})["type"] != "adaptive":
        raise Invalid("thinking: only adaptive is supported")
    for tool in body.get("tools", ()):
        if not re.fullmatch(r"[\w-]{1,64}", tool["name"]) or tool["input_schema"].get("type") != "object":
            raise Invalid(f"tools: {tool['name']} is not valid")
    messages = body["messages"]
    if not messages or messages[0]["role"] != "user" or messages[-1]["role"] == "assistant":
        raise Invalid("messages: must begin and end with the user; prefill is not supported")
    if sum("cache_control" in part for part in parts(body, bare=False)) + ("cache_control" in body) > 4:
        raise Invalid("cache_control: at most 4 breakpoints")
    asked, seen = [], set()
    for place, message in enumerate(messages):
        content = message["content"]
        _check_blocks(content, place)
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        leading = [block.get("tool_use_id") for block in content[: len(answered)]]
        if sorted(answered) != sorted(asked) or leading != answered:
            raise Invalid(f"messages.{place}: each tool_use needs one tool_result, first in the next message")
        asked = [block["id"] for block in content if block["type"] == "tool_use"]
        if seen & set(asked):
            raise Invalid(f"messages.{place}: tool_use ids must be unique")
        seen |= set(asked)
        if any(
            block["type"] == "thinking" and block["signature"] != signature(body, place) for block in content
        ):
            raise Invalid(f"messages.{place}: this thinking block is bound to a different conversation")


def signature(body, before):
    """Over everything that comes before the message at that place."""
    return _hash(parts(body | {"messages": body["messages"][:before]}))


def parts(body, *, bare=True):
    """In the order in which they are cached."""
    blocks = [block | {"role": each["role"]} for each in body["messages"] for block in each["content"]]
    every = [*body.get("tools", ()), *body.get("system", ()), *blocks]
    return [
        {key: value for key, value in part.items() if not bare or key != "cache_control"} for part in every
    ]


def tokens(part):
    if isinstance(part.get("content"), list):
        return sum(map(tokens, part["content"]))
    if part.get("type") in MEDIA_TYPES:
        return _media_tokens(part)
    text = part.get("text", part.get("thinking", part.get("content")))
    return 4 + math.ceil(
        len(json.dumps(part, ensure_ascii=False) if text is None else text) / CHARACTERS_A_TOKEN
    )


class Cache:
    def __init__(self):
        self._until = {}

    def count(self, body, now):
        """Gives the request's usage, and what to call once its reply has begun, to cache its prefixes."""
        every, ends, total = parts(body), [], TOOL_USE_TOKENS * bool(body.get("tools"))
        key = body["model"]
        for part in every:
            total, key = total + tokens(part), _hash([key, part])
            ends.append((key, total))
        marks = [place for place, part in enumerate(parts(body, bare=False)) if "cache_control" in part]
        marks = [
            place
            for place in marks + [len(every) - 1] * ("cache_control" in body)
            if ends[place][1] >= SMALLEST_CACHED
        ]
        within_reach = [end for mark in marks for end in ends[max(0, mark - LOOKS_BACK) : mark + 1]]
        hits = [(key, size) for key, size in within_reach if self._until.get(key, 0) > now]
        read = max((size for _, size in hits), default=0)
        written = max((ends[mark][1] for mark in marks), default=0) - read
        usage = {
            "input_tokens": total - read - written,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
        }
        return usage, lambda: self._until.update(
            {key: now + CACHE_SECONDS for key, _ in [*hits, *(ends[mark] for mark in marks)]}
        )


def _check_blocks(content, place):
    if not content:
        raise Invalid(f"messages.{place}: content must not be empty")
    for block in content:
        if extra := block.keys() - {"type", "cache_control"} - BLOCK_FIELDS[block["type"]]:
            raise Invalid(f"messages.{place}.{min(extra)}: Extra inputs are not permitted")
        if block["type"] == "text" and not block["text"].strip():
            raise Invalid(f"messages.{place}: text blocks must not be empty")
        if isinstance(block.get("content"), list):
            _check_blocks(block["content"], place)
        if block["type"] in MEDIA_TYPES:
            _media_tokens(block)


def _media_tokens(block):
    source = block["source"]
    if source["type"] != "base64" or source["media_type"] not in MEDIA_TYPES[block["type"]]:
        raise Invalid("source.media_type: not supported")
    try:
        content = BytesIO(b64decode(source["data"], validate=True))
        if block["type"] == "document":
            pages = len(PdfReader(content).pages)
            fits, size = pages <= MOST_PAGES, pages * TOKENS_A_PAGE
        else:
            image = Image.open(content)
            fits = image.get_format_mimetype() == source["media_type"] and max(image.size) <= LONGEST_SIDE
            fits, size = (
                fits and len(source["data"]) <= LARGEST_IMAGE,
                math.prod(image.size) // PIXELS_A_TOKEN,
            )
    except Exception:
        raise Invalid(f"Could not process {block['type']}") from None
    if not fits:
        raise Invalid(f"source: the {block['type']} is too large, or not of its media_type")
    return size


def _hash(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
