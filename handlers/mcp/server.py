"""The MCP server, for either transport."""

import asyncio
import json
from typing import Any

import aiohttp
import mcp_types as types
from aiohttp import web
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from yarl import URL

from bot.lib.validation import shown
from handlers.api.calls import LONGEST_WAIT
from handlers.mcp.tools import TOOLS, Json, Tool
from pulse import __version__
from pulse.errors import Refusal

INSTRUCTIONS = (
    "Pulse holds the goal of this workflow. Call get_context before you work. "
    "Report what you measure and run. Use ask_pulse for direction, and ask_owner only for what a person "
    "must decide. As the Builder, read the inbox "
    "and reply to each item: a question changes nothing, and a fix may edit, but never run or send."
)


async def on_stdio(url: str, token: str) -> None:
    server = _server(url, f"Bearer {token}")
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def over_http(url: str, request: web.Request) -> web.Response:
    """Hands one request to the library, which speaks ASGI. No state is kept between requests."""
    server = _server(url, request.headers["Authorization"])
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    headers = [(name.lower(), value) for name, value in request.raw_headers]
    scope = {
        "type": "http",
        "method": request.method,
        "path": request.path,
        "query_string": b"",
        "headers": headers,
    }
    incoming, sent = asyncio.Queue[Any](), list[Any]()
    incoming.put_nowait({"type": "http.request", "body": await request.read()})

    async def send(message: Any) -> None:
        sent.append(message)

    async with manager.run():
        await manager.handle_request(scope, incoming.get, send)
    start, *parts = sent
    return web.Response(
        status=start["status"],
        headers={name.decode(): value.decode() for name, value in start["headers"]},
        body=b"".join(part.get("body", b"") for part in parts),
    )


def _server(url: str, authorization: str) -> Server[Any]:
    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in TOOLS.values()])

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            reply = await _call(url, authorization, params.name, params.arguments or {})
        except Refusal as refusal:
            return types.CallToolResult(content=[types.TextContent(text=str(refusal))], is_error=True)
        text = types.TextContent(text=json.dumps(reply, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=reply)

    return Server(
        "pulse",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(tool: Tool) -> types.Tool:
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema)


async def _call(url: str, authorization: str, name: str, arguments: Json) -> Json:
    if not (tool := TOOLS.get(name)):
        raise Refusal(f"Pulse has no tool {shown(name)}; list its tools.")
    path, body = tool.request(arguments)
    sending = aiohttp.request(
        tool.endpoint.method,
        URL(url + path, encoded=True),
        json=body,
        headers={"Authorization": authorization},
        allow_redirects=False,
        timeout=aiohttp.ClientTimeout(LONGEST_WAIT + 10),
    )
    try:
        async with sending as response:
            reply = await response.json()
    except (aiohttp.ClientError, TimeoutError, ValueError):
        raise Refusal(f"Pulse is not answering at {url}; check that it runs, and try again.") from None
    if not isinstance(reply, dict) or (response.status >= 300 and "error" not in reply):
        raise Refusal(f"Something else answers at {url}; check PULSE_URL.")
    if response.status >= 300:
        raise Refusal(str(reply["error"]))
    return reply
