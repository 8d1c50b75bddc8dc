"""The HTTP application."""

import errno
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from aiohttp import web
from aiohttp.http import HttpProcessingError

from handlers.api import client_file, email_pages, health, hooks, ping
from handlers.api.endpoints import ENDPOINTS
from handlers.api.errors import LARGEST_BODY, as_sentences
from handlers.api.openapi import describe
from handlers.mcp import over_http
from handlers.slack.connection import Connection
from jobs.services import GRACE_SECONDS, Services
from pulse.errors import Refusal


def _is_our_fault(record: logging.LogRecord) -> bool:
    """Keeps malformed requests out of the log, where aiohttp would put them, ping URL and all."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


logger = logging.getLogger(__name__)
logger.addFilter(_is_our_fault)


def web_app(services: Services, connection: Connection) -> web.Application:
    description = cache(lambda: describe(ENDPOINTS))

    async def openapi(_: web.Request) -> web.Response:
        return web.json_response(description())

    app = web.Application(middlewares=[as_sentences], client_max_size=LARGEST_BODY)
    app.add_routes([ping.route(services), *(endpoint.route(services) for endpoint in ENDPOINTS)])
    app.add_routes([web.get("/openapi.json", openapi), *connection.routes()])
    app.add_routes([*hooks.routes(services), over_http.route(services)])
    app.add_routes([*email_pages.routes(services), client_file.route()])
    health.attach(app, services, connection)
    return app


@asynccontextmanager
async def listening(services: Services, connection: Connection) -> AsyncIterator[None]:
    settings = services.settings
    # An access log would hold every ping URL, and every link of a mail.
    runner = web.AppRunner(
        web_app(services, connection), access_log=None, logger=logger, shutdown_timeout=GRACE_SECONDS
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.pulse_host, settings.pulse_port).start()
        except OSError as error:
            where = f"{settings.pulse_host}:{settings.pulse_port}"
            cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            sentence = f"Pulse cannot listen on {where} ({cause}); change PULSE_HOST or PULSE_PORT."
            raise Refusal(sentence) from None
        settings.pulse_port = runner.addresses[0][1]
        yield
    finally:
        services.begin_stopping()
        await runner.cleanup()
