"""A web server on loopback that behaves or misbehaves as told, and ways to fetch from a source."""

import asyncio
import gzip

import pytest
from aiohttp import web

from bot.config.settings import Settings
from bot.lib.validation import validated
from bot.spec import MetricSpec
from jobs.sources import fetch
from pulse.errors import Refusal

LOGIN = '<!DOCTYPE html><title>Sign in</title><form><input type="password"></form>'


class Site:
    def __init__(self):
        self.pages, self.requests, self.closing = {}, [], asyncio.Event()

    async def start(self):
        app = web.Application()
        app.router.add_get("/{path:.*}", self._answer)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"

    async def stop(self):
        self.closing.set()
        await self._runner.cleanup()

    def serve(self, content, path="/data", status=200):
        """Text is sent as it is, and anything else as JSON. Gives the address."""
        respond = (
            web.json_response
            if not isinstance(content, str)
            else lambda text, **how: web.Response(text=text, **how)
        )
        self.pages[path] = lambda: respond(content, status=status)
        return self.url + path

    def redirect(self, path, to):
        self.pages[path] = lambda: web.Response(status=302, headers={"Location": to})
        return self.url + path

    async def _answer(self, request):
        self.requests.append(request)
        if request.path in self.pages:
            return self.pages[request.path]()
        match request.path.split("/")[1]:
            case "hangs":
                await self.closing.wait()
            case "fails":
                return web.Response(status=500, text="7")
            case "circles":
                return web.Response(status=302, headers={"Location": request.path})
            case "login":
                return web.Response(text=LOGIN, content_type="text/html")
            case "wants-login":
                return web.Response(status=302, headers={"Location": "/login"})
            case "floods":
                return web.Response(body=b"1" * 21_000_000)
            case "unpacks":
                return web.Response(
                    body=gzip.compress(b"1" * 21_000_000, 1), headers={"Content-Encoding": "gzip"}
                )
            case "stalls" | "breaks" as how:
                reply = web.StreamResponse(headers={"Content-Length": "4"})
                await reply.prepare(request)
                await reply.write(b"12")
                if how == "stalls":
                    await self.closing.wait()
                reply.force_close()
                return reply
        return web.Response(status=404)


async def fetched(*, kind="level", zone="UTC", folder=None, by_operator=True, settings=None, **source):
    metric = validated(MetricSpec, {"kind": kind, "source": source})
    return await fetch(
        metric.source,
        metric_name="leads",
        metric=metric,
        timezone=zone,
        settings=Settings(_env_file=None, **{"pulse_home": "/nonexistent"} | (settings or {})),
        folder=folder,
        by_operator=by_operator,
    )


async def figures(**how):
    """Each reading as its day if it has one, its labels' values, and its number."""
    return [
        (*[str(each.at)] * bool(each.at), *(each.labels or {}).values(), each.value)
        for each in (await fetched(**how)).readings
    ]


async def reason(**how):
    with pytest.raises(Refusal) as refused:
        await fetched(**how)
    return str(refused.value)


IMPATIENT = {"pulse_source_timeout": "1s"}
