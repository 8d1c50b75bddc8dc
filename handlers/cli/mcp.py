"""Serve Pulse's tools to a coding agent, as an MCP server on stdio.

claude mcp add --env PULSE_URL=... --env PULSE_TOKEN=... --transport stdio pulse -- pulse mcp
"""

import argparse
import asyncio

from handlers.mcp import load
from pulse.settings import pulse_token, pulse_url


def arguments(parser: argparse.ArgumentParser) -> None:
    """It has only PULSE_URL and PULSE_TOKEN."""


def run(args: argparse.Namespace) -> int:
    url, token = pulse_url(), pulse_token()
    asyncio.run(load().on_stdio(url, token))
    return 0
