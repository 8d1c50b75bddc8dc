"""One call to the API: who makes it, and what it sent, checked."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, TypeVar, TypeVarTuple

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json
from sqlmodel import Session

from bot.lib.validation import explain
from bot.metrics.readings import partial_imports
from bot.spec.bodies import Body
from bot.workflows import former_credentials, tokens
from handlers.api import rate_limits
from jobs.services import STOPPING, Services
from pulse.api import MARK_HEADER
from pulse.errors import NotAllowed, Refusal, TooMany
from storage.batched_writes import Together
from storage.tables import Author, Token, Workflow

Args = TypeVarTuple("Args")
T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

GET_A_TOKEN = "the owner gets one with `/pulse connect`, or the operator with `pulse token`"
# The JSON parser's own limit.
DEEPEST = 200
# Checking a body masks its text. Past this many bytes, that would hold the event loop up.
LONG_BODY = 16_000
LONGEST_WAIT = 60
# Another process's change sends no signal.
LOOK_EVERY_SECONDS = 2
IMPORT_LOOKED_AT_SECONDS = 0.1
# All that a former owner's token may do: report, and ask and hear the answer.
REPORTING = re.compile(r"POST /v1/(readings|runs|concerns|files|decisions)|(GET|POST) /v1/decisions/.+")


class Unauthenticated(Refusal):
    pass


class _Importing(Exception):
    pass


class Wait(Body):
    wait: float = Field(
        default=0,
        ge=0,
        allow_inf_nan=False,
        description=f"seconds; more than {LONGEST_WAIT} is {LONGEST_WAIT}",
    )


@dataclass(frozen=True)
class Call:
    """An authenticated request. Each piece of work checks the token afresh, since a wait can outlast it."""

    services: Services
    request: web.Request
    token: Token
    body: Any
    query: Any
    together: "Together[Call, Any] | None" = None

    @property
    def author(self) -> Author:
        return Author.BUILDER if self.token.builder else Author.WORKFLOW

    async def read(self, work: Callable[[Session, Workflow, *Args], T], *args: *Args) -> T:
        return await self._in_turn(self.services.database.read, lambda tx, goal: work(tx, goal, *args))

    async def write(self, work: Callable[[Session, Workflow, *Args], T], *args: *Args) -> T:
        return await self._in_turn(self.services.database.write, lambda tx, goal: work(tx, goal, *args))

    async def _in_turn(
        self, run: Callable[[Callable[[Session], T]], Awaitable[T]], work: Callable[[Session, Workflow], T]
    ) -> T:
        """It waits out the import of a long file, so that it sees all of that or none."""

        def on_its_workflow(tx: Session) -> T:
            workflow, _ = _holder(tx, self.request)
            if workflow.id in partial_imports.workflow_ids(tx):
                raise _Importing
            return work(tx, workflow)

        while True:
            with suppress(_Importing):
                async with rate_limits.turn_at_the_database(self.services, self.token.workflow_id):
                    return await run(on_its_workflow)
            await asyncio.sleep(IMPORT_LOOKED_AT_SECONDS)

    async def report(self, size: int) -> Any:
        """Has its endpoint's `stores` take it, with the calls that arrive together."""
        assert self.together
        async with rate_limits.turn_at_the_database(self.services, self.token.workflow_id):
            return await self.together.write(self, size)

    async def hold(self, topic: str, ready: Callable[[Session, Workflow], bool]) -> None:
        """Keeps the request open until there is something to say, or its `wait` is over."""
        changed, signals = asyncio.Event(), self.services.database.signals
        with (
            signals.listening(topic, changed.set),
            signals.listening(STOPPING, changed.set),
            suppress(TimeoutError),
        ):
            async with asyncio.timeout(min(self.query.wait, LONGEST_WAIT)):
                while self.query.wait and not self.services.stopping and self.request.transport:
                    changed.clear()
                    if await self.read(ready):
                        return
                    with suppress(TimeoutError):
                        await asyncio.wait_for(changed.wait(), LOOK_EVERY_SECONDS)


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    # Its docstring is the endpoint's description, and its return type the reply's schema.
    handler: Callable[[Call], Awaitable[BaseModel]]
    # Its name over MCP.
    tool: str
    body: type[BaseModel] | None = None
    query: type[BaseModel] | None = None
    # The body may also be a list of up to this many.
    most_at_once: int = 0
    # In bytes, for a body that may hold files.
    largest_body: int | None = None
    # For an endpoint that takes reports: what stores a batch of them, and gives the result of each.
    stores: Callable[[Session, Sequence[tuple[Workflow, Call]]], list[Any]] | None = None

    def route(self, services: Services) -> web.RouteDef:
        together = Together(services.database, self._store) if self.stores else None
        # By token: those that last and have reported, so that a flood needs no reads. The write looks afresh.
        admitted: dict[str, tuple[Token, dict[str, str]]] = {}

        async def handle(request: web.Request) -> web.Response:
            request = request.clone(client_max_size=self.largest_body) if self.largest_body else request
            name = tokens.hash_of(_bearer(request))
            if known := admitted.get(name):
                try:
                    return await answer(request, *known)
                except Refusal as refusal:
                    # That the token no longer works comes before whatever else is wrong.
                    if not isinstance(refusal, TooMany):
                        admitted.pop(name, None)
                        await services.database.read(admit, request)
                    raise
            token, headers = await services.database.read(_admit_with_mark, request)
            if together and headers:
                admitted[name] = token, headers
            return await answer(request, token, headers)

        async def answer(request: web.Request, token: Token, headers: dict[str, str]) -> web.Response:
            await rate_limits.count_request(services, token.workflow_id)
            if not (token.may_propose or self.method == "GET" or self.path == "/v1/ask"):
                raise NotAllowed("This token is for a question, which changes nothing; say it in your reply.")
            query = checked(self.query, dict(request.query)) if self.query else None
            call = Call(services, request, token, await self._body(services, request, token), query, together)
            waits = getattr(query, "wait", 0)
            async with rate_limits.waiting(services, token.workflow_id) if waits else nullcontext():
                return web.json_response(text=(await self.handler(call)).model_dump_json(), headers=headers)

        # An id is the asker's own, and may hold braces.
        return web.route(self.method, self.path.replace("{id}", "{id:[^/]+}"), handle)

    def _store(self, tx: Session, calls: Sequence[Call]) -> list[Any]:
        assert self.stores
        found = tokens.reporting(tx, {call.token.hash for call in calls})
        workflows = (found.get(call.token.hash) or _holder(tx, call.request)[0] for call in calls)
        reports = list(zip(map(require_live, workflows), calls, strict=True))
        for workflow, call in reports:
            if call.token.is_the_workflows_own and not call.token.former:
                former_credentials.end_at_first_use(tx, workflow)
        return self.stores(tx, reports)

    async def _body(self, services: Services, request: web.Request, token: Token) -> object:
        if self.body is None:
            return None
        sent = await json_of(request)
        if len(await request.read()) <= LONG_BODY:
            return self._checked(self.body, sent)
        async with services.limiter.place(f"bodies:{token.workflow_id}", 1):
            return await asyncio.to_thread(self._checked, self.body, sent)

    def _checked(self, body: type[BaseModel], sent: object) -> object:
        if not self.most_at_once:
            return checked(body, sent)
        if not isinstance(sent, list):
            return [checked(body, sent)]
        if len(sent) > self.most_at_once:
            raise Refusal(f"The list has {len(sent):,} items; send at most {self.most_at_once:,} at a time.")
        return [checked(body, item, f"Item {place}: ") for place, item in enumerate(sent, 1)]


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


def require_live(workflow: Workflow) -> Workflow:
    if workflow.archived_at:
        raise NotAllowed(f"{workflow.name} is archived; an admin can `/pulse unarchive {workflow.slug}`.")
    return workflow


def admit(tx: Session, request: web.Request) -> Token:
    workflow, token = _holder(tx, request)
    require_live(workflow)
    return token


def _admit_with_mark(tx: Session, request: web.Request) -> tuple[Token, dict[str, str]]:
    """Also gives the header from which a lasting token that has no mark of its own learns its workflow's."""
    workflow, token = _holder(tx, request)
    require_live(workflow)
    is_lasting = token.id is not None and token.run is None
    return token, {MARK_HEADER: tokens.mark_of(workflow)} if is_lasting else {}


def _bearer(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated(f"The header Authorization: Bearer TOKEN is missing; {GET_A_TOKEN}.")
    return token.strip()


def _holder(tx: Session, request: web.Request) -> tuple[Workflow, Token]:
    held = tokens.holder(tx, token := _bearer(request))
    if not held and (request.method, request.path) == ("POST", "/v1/runs"):
        held = tokens.former_holder(tx, token)
    if not held:
        raise Unauthenticated(f"The token is unknown or revoked; {GET_A_TOKEN}.")
    if held[1].former and not REPORTING.fullmatch(f"{request.method} {request.path}"):
        raise NotAllowed(f"This token is from before a hand-over, and only reports; {GET_A_TOKEN}.")
    return held
