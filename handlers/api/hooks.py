"""What other services post to Pulse."""

from aiohttp import web

from jobs.services import Services


def routes(services: Services) -> list[web.RouteDef]:
    return []
