"""/healthz for anyone, and /metrics for Prometheus. Neither names a goal."""

import hmac
from collections import Counter

from aiohttp import web

from bot.workflows import tokens
from handlers.api.calls import Unauthenticated
from handlers.slack.connection import Connection
from jobs.health import HealthView
from jobs.services import Services
from pulse.errors import Refusal


class Monitoring:
    def __init__(self, services: Services, connection: Connection) -> None:
        self._services, self._connection = services, connection
        self._responses: Counter[str] = Counter()

    def attach(self, app: web.Application) -> None:
        app.add_routes([web.get("/healthz", self._health), web.get("/metrics", self._metrics)])
        app.on_response_prepare.append(self._count)

    async def _count(self, _: web.Request, response: web.StreamResponse) -> None:
        self._responses[str(response.status)] += 1

    async def _examine(self) -> HealthView:
        return await self._services.vitals.examine(hears=await self._connection.hears())

    async def _health(self, request: web.Request) -> web.Response:
        view, only = await self._examine(), request.query.get("only")
        if only is not None and only not in view.parts:
            raise Refusal(f"only must be one of {', '.join(view.parts)}.", field="only")
        passes = view.parts[only] if only else view.ok
        return web.json_response(text=view.model_dump_json(), status=200 if passes else 503)

    async def _metrics(self, request: web.Request) -> web.Response:
        self._admit(request)
        # Most servers are never scraped, and need not hold its library.
        from handlers.api.prometheus import scrape

        return await scrape(self._services, await self._examine(), self._responses)

    def _admit(self, request: web.Request) -> None:
        if not (token := self._services.settings.pulse_metrics_token):
            raise web.HTTPNotFound
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        right = hmac.compare_digest(tokens.hash_of(given.strip()), tokens.hash_of(token.get_secret_value()))
        if not (right and scheme.lower() == "bearer"):
            raise Unauthenticated(
                "Metrics need PULSE_METRICS_TOKEN; send it as `Authorization: Bearer TOKEN`."
            )
