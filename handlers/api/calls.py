"""One call to the API: who makes it, and what it sent, checked."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from sqlmodel import Session

from bot import tokens
from bot.errors import NotAllowed, Refusal
from bot.goals.lookup import spec_of
from bot.secrets import mask
from bot.settings import Settings
from bot.validation import explain
from handlers.api import shares
from jobs.environment import known_secrets
from jobs.services import Services
from storage.tables import Author, Token, Workflow

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

GET_A_TOKEN = "the owner gets one with `/pulse connect`, or the operator with `pulse token`"
# The JSON parser's own limit.
DEEPEST = 200
# Where a step may quote a secret that it was given. Names and labels must stay as they are, to match.
FREE_TEXT = {
    *("error", "log", "concerns", "unavailable", "question", "why", "blocks", "result", "reason", "text"),
    *("summary", "impact", "evidence", "reproduction"),
}


class Unauthenticated(Refusal):
    pass


@dataclass(frozen=True)
class Call:
    """Each piece of work looks at the token afresh, since a wait can outlast it."""

    services: Services
    request: web.Request
    token: Token
    body: Any
    query: Any

    @property
    def author(self) -> Author:
        return Author.BUILDER if self.token.builder else Author.WORKFLOW

    async def read(self, work: Callable[[Session, Workflow], T]) -> T:
        async with shares.turn_at_the_database(self.services, self.token.workflow_id):
            return await self.services.database.read(lambda tx: work(tx, _holder(tx, self.request)[0]))

    async def write(self, work: Callable[[Session, Workflow], T]) -> T:
        async with shares.turn_at_the_database(self.services, self.token.workflow_id):
            return await self.services.database.write(lambda tx: work(tx, _holder(tx, self.request)[0]))


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    # Its docstring is the endpoint's description.
    handler: Callable[[Call], Awaitable[BaseModel]]
    reply: type[BaseModel]
    body: type[BaseModel] | None = None
    query: type[BaseModel] | None = None
    # The body may also be a list of up to this many.
    most_at_once: int = 0

    def route(self, services: Services) -> web.RouteDef:
        async def handle(request: web.Request) -> web.Response:
            token, secrets = await services.database.read(_admit_with_secrets, request, services.settings)
            await shares.count_request(services, token.workflow_id)
            if not (token.may_propose or self.method == "GET" or self.path == "/v1/ask"):
                raise NotAllowed("This token is for a question, which changes nothing; say it in your reply.")
            query = checked(self.query, dict(request.query)) if self.query else None
            call = Call(services, request, token, await self._body(request, secrets), query)
            waits = getattr(query, "wait", 0)
            async with shares.waiting(services, token.workflow_id) if waits else nullcontext():
                return web.json_response(text=(await self.handler(call)).model_dump_json())

        return web.route(self.method, self.path, handle)

    async def _body(self, request: web.Request, secrets: Collection[str]) -> object:
        if self.body is None:
            return None
        sent = await json_of(request)
        sent = _masked(sent, secrets) if secrets else sent
        if not self.most_at_once:
            return checked(self.body, sent)
        if not isinstance(sent, list):
            return [checked(self.body, sent)]
        if len(sent) > self.most_at_once:
            raise Refusal(f"The list has {len(sent):,} items; send at most {self.most_at_once:,} at a time.")
        return [checked(self.body, item, f"Item {place}: ") for place, item in enumerate(sent, 1)]


async def json_of(request: web.Request) -> object:
    try:
        return from_json((await request.read()).decode("utf-8-sig").strip() or "{}")
    except ValueError as error:
        if "recursion limit" in str(error):
            raise Refusal(f"The body is nested over {DEEPEST} levels deep; flatten it.") from None
        raise Refusal(f"The body is not JSON in UTF-8 ({error}); correct it there.") from None


def checked(model: type[Model], sent: object, where: str = "") -> Model:
    try:
        return model.model_validate(sent)
    except ValidationError as error:
        raise Refusal(f"{where}{explain(error, model)}") from None


def require_live(workflow: Workflow) -> None:
    if workflow.archived_at:
        raise NotAllowed(f"{workflow.name} is archived; an admin can `/pulse unarchive {workflow.slug}`.")


def admit(tx: Session, request: web.Request) -> Token:
    workflow, token = _holder(tx, request)
    require_live(workflow)
    return token


def _admit_with_secrets(tx: Session, request: web.Request, settings: Settings) -> tuple[Token, set[str]]:
    workflow, token = _holder(tx, request)
    require_live(workflow)
    may_hold_any = request.method != "GET" and "${" in workflow.spec
    return token, known_secrets(spec_of(workflow), settings) if may_hold_any else set()


def _masked(sent: object, secrets: Collection[str], key: str = "") -> object:
    if isinstance(sent, dict):
        return {name: _masked(value, secrets, name) for name, value in sent.items()}
    if isinstance(sent, list):
        return [_masked(item, secrets, key) for item in sent]
    return mask(sent, secrets) if isinstance(sent, str) and key in FREE_TEXT else sent


def _holder(tx: Session, request: web.Request) -> tuple[Workflow, Token]:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated(f"The header Authorization: Bearer TOKEN is missing; {GET_A_TOKEN}.")
    held = tokens.holder(tx, token.strip())
    if not held and (request.method, request.path) == ("POST", "/v1/runs"):
        held = tokens.former_holder(tx, token.strip())
    if not held:
        raise Unauthenticated(f"The token is unknown or revoked; {GET_A_TOKEN}.")
    return held
