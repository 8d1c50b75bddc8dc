"""Keeps other web sites from reading or driving the sandbox through the user's browser."""

from aiohttp import web
from aiohttp.typedefs import Handler

HOST = "127.0.0.1"


@web.middleware
async def local_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    # A foreign Host is a name that was rebound to loopback; a foreign Origin is another site's script.
    own_origin = f"http://{request.host}"
    is_local = request.host.rsplit(":", 1)[0] in (HOST, "localhost")
    if not is_local or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text=f"The sandbox answers only its own page, at {HOST} or localhost.")
    return await handler(request)
