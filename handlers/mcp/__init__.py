"""MCP as a way in. Each tool is one call of the HTTP API, so both check and allow the same things."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from bot.errors import NotFound


def load() -> ModuleType:
    """The library is an extra, and takes a second and 20 MB to import."""
    if find_spec("mcp") is None:
        raise NotFound(
            "MCP is not installed here; install Pulse again with its extra, as in `pipx install '.[mcp]'`."
        )
    return import_module("handlers.mcp.server")
