"""The ping URL, which speaks the Healthchecks protocol. It can only report."""

import re
from collections.abc import Sequence

from aiohttp import web
from sqlmodel import Session

from bot.runs import pings
from bot.runs.pings import Ping, Reply
from bot.workflows import former_credentials, tokens
from handlers.api import ping_address, ping_request, rate_limits
from handlers.api.calls import require_live
from handlers.api.errors import headers_of, status_of
from jobs.services import Services
from pulse.command_output import LOG_KEPT
from pulse.errors import NotFound, Refusal, TooMany
from storage.batched_writes import Together
from storage.tables import Workflow

PATH = "/ping/{key}{signal:(/.*)?}"
HEADERS = {
    "Ping-Body-Limit": str(LOG_KEPT),
    "Access-Control-Allow-Origin": "*",
    "Cache-Control": "no-store",
}
OPENED_IN_A_BROWSER = (
    "This address works. Opening it in a browser is no run, so nothing was recorded; "
    "have the job call it, as with curl."
)
_PREVIEWER = re.compile(
    r"slackbot|slack-imgproxy|facebookexternalhit|twitterbot|discordbot|telegrambot|whatsapp|linkedinbot|"
    r"googlebot|bingbot|applebot|mastodon|mattermost|iframely|embedly|preview",
    re.IGNORECASE,
)


def route(services: Services) -> web.RouteDef:
    database = services.database
    together = Together(database, _record)
    # Says only whose share a request uses. The write looks at the key afresh.
    workflow_ids: dict[str, int] = {}
    # Routes that a slug was seen to name, so that a flood of such pings needs no reads.
    slugs: set[tuple[int, str]] = set()

    async def address_of(request: web.Request, workflow_id: int) -> ping_address.Address:
        address = ping_address.read(request)
        if not (word := address.may_be_slug):
            return address
        if (workflow_id, word) not in slugs and not await database.read(pings.has_route, workflow_id, word):
            return address
        # Once a route called timeout is gone, that word must be a failure again.
        if not ping_address.is_outcome(word):
            slugs.add((workflow_id, word))
        return address.with_slug()

    async def take(request: web.Request, key: str) -> Reply:
        if not (workflow_id := workflow_ids.get(key)):
            workflow_id = workflow_ids[key] = (await database.read(_pinged, [key]))[0].id
        address = await address_of(request, workflow_id)
        if _is_a_visit(request) and not ping_request.names_a_failure(request, address):
            # The key may have been replaced since it was last seen, and then the address does not work.
            await database.read(_pinged, [key])
            return Reply([OPENED_IN_A_BROWSER], in_vain=True)
        try:
            await rate_limits.count_request(services, workflow_id)
        except TooMany:
            if not ping_request.names_a_failure(request, address):
                raise
            await rate_limits.count_failure(services, workflow_id)
        ping = await ping_request.read(request, key, address)
        async with rate_limits.turn_for_a_ping(services, workflow_id):
            return await together.write(ping, ping.size)

    async def handle(request: web.Request) -> web.Response:
        if request.method == "OPTIONS" or _is_a_preview(request):
            return web.Response(text="Only a preview, so nothing was recorded.", headers=HEADERS)
        key = request.match_info["key"].lower()
        try:
            reply = await take(request, key)
        except Refusal as refusal:
            if not isinstance(refusal, TooMany):
                workflow_ids.pop(key, None)
            headers = HEADERS | headers_of(refusal)
            return web.Response(text=str(refusal), status=status_of(refusal), headers=headers)
        if reply.in_vain:
            return web.Response(text="\n".join(reply.lines), status=400, headers=HEADERS)
        return web.Response(text="\n".join(["OK", *reply.lines]), headers=HEADERS)

    return web.route("*", PATH, handle)


def _is_a_preview(request: web.Request) -> bool:
    purpose = request.headers.get("Sec-Purpose", "") + request.headers.get("Purpose", "")
    fetched = "prefetch" in purpose or _PREVIEWER.search(request.headers.get("User-Agent", ""))
    return request.method in ("GET", "HEAD") and bool(fetched)


def _is_a_visit(request: web.Request) -> bool:
    """Whether a person opened the link, which would pass for a run of a job that is dead."""
    # Over plain HTTP a browser sends only the second of these.
    opened = (
        request.headers.get("Sec-Fetch-Mode") == "navigate" or "Upgrade-Insecure-Requests" in request.headers
    )
    return request.method in ("GET", "HEAD") and opened


def _pinged(tx: Session, keys: Sequence[str]) -> list[Workflow]:
    found = tokens.pinged(tx, set(keys))
    if not found.keys() >= set(keys):
        raise NotFound(
            "not found: no goal has this ping URL; its owner sees the present one with `/pulse connect`."
        )
    return [require_live(found[key]) for key in keys]


def _record(tx: Session, sent: Sequence[Ping]) -> list[Reply]:
    pinged = list(zip(_pinged(tx, [ping.key for ping in sent]), sent, strict=True))
    for workflow, ping in pinged:
        if ping.key == workflow.ping_key:
            former_credentials.end_at_first_use(tx, workflow)
    return pings.record_all(tx, pinged)
