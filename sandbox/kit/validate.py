"""Refuses the blocks and views that Slack refuses, under Slack's error names."""

import json
from typing import Any

from pydantic import ValidationError

from sandbox.errors import Malformed
from sandbox.kit.layout import Home, MessageBody, Modal, Surface
from sandbox.kit.tree import Json, with_ids

MAX_VIEW_BYTES = 250_000


def valid_blocks(blocks: Any) -> list[Json]:
    if not isinstance(blocks, list):
        raise Malformed("invalid_blocks_format")
    _check(MessageBody, {"blocks": blocks}, "invalid_blocks")
    return with_ids(blocks)


def valid_view(view: Any, kind: str) -> Json:
    _check(Modal if kind == "modal" else Home, view, "invalid_arguments")
    if len(json.dumps(view, ensure_ascii=False).encode()) > MAX_VIEW_BYTES:
        raise Malformed("view_too_large")
    return {**view, "blocks": with_ids(view["blocks"])}


def _check(shape: type[Surface], given: Any, error: str) -> None:
    try:
        shape.model_validate(given)
    except ValidationError as invalid:
        faults = (f"{fault['msg']} [/{'/'.join(map(str, fault['loc']))}]" for fault in invalid.errors())
        raise Malformed(error, *faults) from None
