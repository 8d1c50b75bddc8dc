"""A web server on loopback, for the addresses that people paste into forms."""

import asyncio
from datetime import timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.world import START


class Site:
    def __init__(self):
        self.pages, self.asked = {}, []
        # While it is clear, nothing is answered.
        self.answering = asyncio.Event()
        self.answering.set()
        app = web.Application()
        app.router.add_get("/{path:.*}", self._answer)
        self.server = TestServer(app, host="127.0.0.1")

    def url(self, path=""):
        return f"http://127.0.0.1:{self.server.port}/{path}"

    def serve(self, path, body):
        """Gives the address of a page: a text as it is, and anything else as JSON."""
        self.pages[path] = body
        return self.url(path)

    async def _answer(self, request):
        self.asked.append(path := request.match_info["path"])
        await self.answering.wait()
        if path not in self.pages:
            raise web.HTTPNotFound
        body = self.pages[path]
        return web.Response(text=body) if isinstance(body, str) else web.json_response(body)


def sheet(header, rows, days_apart=1):
    """A CSV whose last row is of yesterday."""
    last = START.date() - timedelta(days=1)
    dates = [last - timedelta(days=ago * days_apart) for ago in reversed(range(len(rows)))]
    return "\n".join([header, *(f"{day},{row}" for day, row in zip(dates, rows, strict=True))])


@pytest.fixture
async def site(stopped_world):
    """Lets Pulse fetch what is under open/, so name it before `world`."""
    site = Site()
    async with site.server:
        stopped_world.usual_settings |= {"pulse_source_urls": [site.url("open/")]}
        yield site
        site.answering.set()
