"""MCP as a way in. Each tool is one call of the HTTP API, so both check and allow the same things."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from pulse.errors import NotFound


def is_installed() -> bool:
    return find_spec("mcp") is not None


def load() -> ModuleType:
    """Imports the MCP server. Its library is an extra, and takes a second and 20 MB to import."""
    if not is_installed():
        raise NotFound(
            "MCP is not installed here; install Pulse again with its extra, as in `pipx install '.[mcp]'`."
        )
    return import_module("handlers.mcp.server")
