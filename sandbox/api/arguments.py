"""Reads a call's arguments, which may come as a query, a form or JSON."""

import base64
import json
from contextlib import suppress
from typing import Any, TypeVar

from aiohttp import web

from sandbox.errors import Malformed
from sandbox.kit.tree import Json

Item = TypeVar("Item")

STRUCTURED = {"attachments", "blocks", "files", "metadata", "view"}


async def read_arguments(request: web.Request) -> Json:
    args: Json = dict(request.query)
    if request.content_type != "application/json":
        args |= await request.post()
    elif text := await request.text():
        body = _decoded(text)
        if not isinstance(body, dict):
            raise web.HTTPBadRequest(text="invalid_json")
        args |= body
    return {
        key: _decoded(value) if key in STRUCTURED else value
        for key, value in args.items()
        if value is not None
    }


def _decoded(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value


def flag(args: Json, name: str, default: bool = False) -> bool:
    return str(args.get(name, default)).lower() in ("1", "true")


def page(items: list[Item], args: Json, key: str) -> tuple[list[Item], Json]:
    """One page of items, and the `response_metadata` that leads to the next.

    A cursor names an item by its `key`, so that it holds while items are added.
    """
    if not str(limit := args.get("limit", 100)).isdecimal():
        raise Malformed("invalid_limit")
    cursors = [base64.b64encode(f"next:{getattr(item, key)}".encode()).decode() for item in items]
    cursor = args.get("cursor")
    if cursor and cursor not in cursors:
        raise Malformed("invalid_cursor")
    start = cursors.index(cursor) if cursor else 0
    end = start + min(int(limit) or 100, 1000)
    return items[start:end], {"next_cursor": cursors[end] if end < len(items) else ""}
