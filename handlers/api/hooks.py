"""The addresses to which connectors' services post their runs."""

import hmac
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from aiohttp import web
from pydantic import ValidationError
from sqlmodel import Session

from bot.workflows.queries import by_id, by_slug, spec_of
from handlers.api import rate_limits
from handlers.api.calls import Unauthenticated
from jobs.commands.environment import with_secrets
from jobs.connectors.interface import Hook
from jobs.connectors.registry import HOOKS
from jobs.services import Services
from pulse.errors import NotFound, Refusal


def routes(services: Services) -> list[web.RouteDef]:
    return [_route(services, name, hook) for name, hook in HOOKS.items()]


def path_of(name: str) -> str:
    return f"/hooks/{name.lower()}/{{slug}}"


def _route(services: Services, name: str, hook: Hook[Any]) -> web.RouteDef:
    async def take(request: web.Request) -> web.Response:
        workflow_id, secret = await services.database.read(_hooked, name, request.match_info["slug"])
        body, signature = await request.read(), request.headers.get(hook.signature_header, "")
        if not (signature.isascii() and hmac.compare_digest(hook.sign(secret, body), signature)):
            mend = f"give {name}’s hook the goal’s hook_secret"
            raise Unauthenticated(f"The signature is missing or wrong; {mend}.")
        if request.headers.get(hook.kind_header) != hook.kind:
            return web.json_response({"result": "The signature is right. Only workflow runs are recorded."})
        await rate_limits.count_request(services, workflow_id)
        is_a_form = request.content_type == "application/x-www-form-urlencoded"
        try:
            payload = parse_qs(body.decode())["payload"][0] if is_a_form else body
            event = hook.event.model_validate_json(payload)
        except (ValidationError, UnicodeDecodeError, KeyError):
            raise Refusal(f"The body is not a {hook.kind} event; send it as {name} does.") from None
        async with rate_limits.turn_at_the_database(services, workflow_id):
            heard = await services.database.write(lambda tx: hook.hear(tx, by_id(tx, workflow_id), event))
        ignored = "Ignored: workflow.yml does not watch this repository, file or branch."
        return web.json_response({"result": "Recorded." if heard else ignored})

    return web.post(path_of(name), take)


def _hooked(tx: Session, name: str, slug: str) -> tuple[int, str]:
    """The goal's id and its hook's secret. One refusal serves every cause, so as not to reveal a goal."""
    workflow, key = by_slug(tx, slug), name.lower()
    watch = workflow and not workflow.archived_at and spec_of(workflow).watches.get(key)
    if workflow and watch and watch.hook_secret:
        with suppress(Refusal):
            return workflow.id, with_secrets(watch.hook_secret)
    mend = f"give the goal’s workflow.yml a {key}.hook_secret, and set that secret on the server"
    raise NotFound(f"Pulse has no {name} hook here; {mend}.")
