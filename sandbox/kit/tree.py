"""Finding things in a list of blocks."""

import copy
import secrets
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def controls(block: Json) -> list[Json]:
    """The elements of a block that a person can operate."""
    if block["type"] == "actions":
        return list(block["elements"])
    element = block.get("element") or block.get("accessory")
    return [element] if element else []


def all_controls(blocks: list[Json]) -> Iterator[tuple[Json, Json]]:
    return ((block, element) for block in blocks for element in controls(block))


def options(element: Json) -> list[Json]:
    groups = element.get("option_groups", [element])
    return [option for group in groups for option in group.get("options", [])]


def with_ids(blocks: list[Json]) -> list[Json]:
    """A copy as Slack stores it: missing ids are made up, and a markdown block loses its own."""
    blocks = copy.deepcopy(blocks)
    for block in blocks:
        if "block_id" not in block or block["type"] == "markdown":
            block["block_id"] = secrets.token_urlsafe(4)
        for element in controls(block):
            element.setdefault("action_id", secrets.token_urlsafe(4))
    return blocks
