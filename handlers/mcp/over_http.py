"""The route /mcp. It takes a workflow's token, as the rest of the API does."""

import asyncio

from aiohttp import web

from handlers.api import rate_limits
from handlers.api.calls import admit, json_of
from handlers.mcp import load
from handlers.mcp.tools import TOOLS
from jobs.services import Services


def route(services: Services) -> web.RouteDef:
    async def handle(request: web.Request) -> web.Response:
        token = await services.database.read(admit, request)
        # A tool is counted by the call of the API that it makes.
        if not _calls_a_tool(await json_of(request)):
            await rate_limits.count_request(services, token.workflow_id)
        server = await asyncio.to_thread(load)
        response: web.Response = await server.over_http(services.settings.local_url, request)
        return response

    return web.post("/mcp", handle)


def _calls_a_tool(message: object) -> bool:
    match message:
        case {"method": "tools/call", "params": {"name": str(name)}}:
            return name in TOOLS
    return False
