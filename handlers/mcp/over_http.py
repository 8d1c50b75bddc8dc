"""The route /mcp. It takes a workflow's token, as the rest of the API does."""

import asyncio

from aiohttp import web

from handlers.api.calls import admit
from handlers.mcp import load
from jobs.services import Services


def route(services: Services) -> web.RouteDef:
    async def handle(request: web.Request) -> web.Response:
        await services.database.read(admit, request)
        server = await asyncio.to_thread(load)
        response: web.Response = await server.over_http(services.settings.local_url, request)
        return response

    return web.post("/mcp", handle)
