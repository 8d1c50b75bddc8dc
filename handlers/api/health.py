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


def attach(app: web.Application, services: Services, connection: Connection) -> None:
    responses: Counter[str] = Counter()

    async def count(_: web.Request, response: web.StreamResponse) -> None:
        responses[str(response.status)] += 1

    async def examine() -> HealthView:
        return await services.vitals.examine(hears=await connection.hears())

    async def health(request: web.Request) -> web.Response:
        view, only = await examine(), request.query.get("only")
        if only is not None and only not in view.parts:
            raise Refusal(f"only must be one of {', '.join(view.parts)}.", field="only")
        passes = view.parts[only] if only else view.ok
        return web.json_response(text=view.model_dump_json(), status=200 if passes else 503)

    async def metrics(request: web.Request) -> web.Response:
        _admit(services, request)
        # Most servers are never scraped, and need not hold its library.
        from handlers.api.prometheus import scrape

        return await scrape(services, await examine(), responses)

    app.add_routes([web.get("/healthz", health), web.get("/metrics", metrics)])
    app.on_response_prepare.append(count)


def _admit(services: Services, request: web.Request) -> None:
    if not (token := services.settings.pulse_metrics_token):
        raise web.HTTPNotFound
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    right = hmac.compare_digest(tokens.hash_of(given.strip()), tokens.hash_of(token.get_secret_value()))
    if not (right and scheme.lower() == "bearer"):
        raise Unauthenticated("Metrics need PULSE_METRICS_TOKEN; send it as `Authorization: Bearer TOKEN`.")
