"""The agent's one loop. Each pass is a commit, so a turn goes on after a crash from where it stood."""

import asyncio
import logging
from collections import Counter
from contextvars import Context
from datetime import datetime
from typing import Protocol

from bot.agent import tools, turns
from bot.agent.outside import Errand, Found, Outside
from bot.lib import clock
from bot.wakeups.model_calls import PROBE, Busy, Down, Refused, Reply, Request, Unbound
from pulse.errors import Refusal
from storage.database import Database
from storage.leases import LeaseLost
from storage.postgres import Unreachable

logger = logging.getLogger(__name__)

CACHE_WARM_FOR = 4 * clock.MINUTE
# With the waits between them, about a quarter of an hour.
MOST_LONE_FAILURES = 7
PROBE_SECONDS = 20


class Answers(Protocol):
    async def ask(self, request: Request) -> Reply: ...


class Agent:
    def __init__(self, database: Database, model: Answers | None, outside: Outside) -> None:
        self._database = database
        self._model = model
        self._outside = outside
        self._warming = asyncio.Lock()
        self._answered_at: datetime | None = None
        # By conversation: its failures in a row after each of which the model answered a probe.
        self._lone_failures: Counter[int] = Counter()

    async def take_turn(self, conversation_id: int) -> None:
        write = self._database.write
        await write(turns.begin, conversation_id)
        try:
            while request := await self._next_request(conversation_id):
                if not await self._step(conversation_id, request):
                    break
        except Unreachable:
            # No fault of the turn's, which goes on once the database is back.
            raise
        except Exception:
            logger.exception("A turn failed.")
            await write(turns.abandon, conversation_id, "there was a fault in Pulse, which its log describes")

    async def _next_request(self, conversation_id: int) -> Request | None:
        found: dict[str, Found | Refusal] = {}
        while isinstance(
            step := await self._database.write(turns.advance, conversation_id, self._outside, found), dict
        ):
            found |= {key: await self._run(errand) for key, errand in step.items()}
        return step

    async def _run(self, errand: Errand) -> Found | Refusal:
        try:
            return await errand(self._outside)
        except Refusal as refusal:
            return refusal
        except Unreachable:
            raise
        except Exception:
            logger.exception("Something could not be fetched for the agent.")
            return Refusal(tools.FAULT)

    async def _step(self, conversation_id: int, request: Request) -> bool:
        """Asks the model and stores what came of it. If that is no reply, the queue decides what is next."""
        lone_failures = self._lone_failures.pop(conversation_id, 0)
        try:
            reply, seconds = await self._ask_in_turn(request)
        except Down as trouble:
            await self._failed(conversation_id, trouble, lone_failures)
        except Refused as refusal:
            logger.warning("%s", refusal)
            await self._refused(conversation_id, refusal)
        else:
            await self._commit(conversation_id, reply, seconds)
            return True
        return False

    async def _commit(self, conversation_id: int, reply: Reply, seconds: float) -> None:
        write = self._database.write
        try:
            await write(turns.commit, conversation_id, reply, seconds)
        except LeaseLost:
            # The turn is another replica's now, but this request is still paid for, outside the lease.
            await asyncio.create_task(write(turns.charge, conversation_id, reply.tokens), context=Context())
            raise

    async def _refused(self, conversation_id: int, refusal: Refused) -> None:
        """If even the probe is refused, the fault is in the set-up, and the turn waits for an admin."""
        cause = None if isinstance(refusal, Unbound) else await self._probe(conversation_id)
        if isinstance(cause, Refused):
            mend = f"{cause} It refuses every request, so check the key, its account and PULSE_MODEL."
            await self._database.write(turns.wait, conversation_id, Down(mend, needs_an_admin=True))
        else:
            await self._database.write(turns.refused, conversation_id, refusal)

    async def _failed(self, conversation_id: int, trouble: Down, lone_failures: int) -> None:
        """An outage is waited out however long it lasts. A request that alone keeps failing is given up."""
        may_be_the_request = not (isinstance(trouble, Busy) or trouble.needs_an_admin)
        if may_be_the_request and lone_failures >= MOST_LONE_FAILURES:
            logger.warning("A turn is given up, as the model answers other requests: %s", trouble)
            await self._database.write(turns.give_up, conversation_id, trouble)
            return
        logger.warning("A turn waits: %s", trouble)
        await self._database.write(turns.wait, conversation_id, trouble)
        if may_be_the_request and not await self._probe(conversation_id):
            self._lone_failures[conversation_id] = lone_failures + 1

    async def _probe(self, conversation_id: int) -> Exception | None:
        """Gives what became of the smallest request, or None if it was answered."""
        try:
            reply, _ = await asyncio.wait_for(self._ask(PROBE), PROBE_SECONDS)
        except (Down, Refused, TimeoutError) as failure:
            return failure
        await self._database.write(turns.charge, conversation_id, reply.tokens)
        return None

    async def _ask_in_turn(self, request: Request) -> tuple[Reply, float]:
        """Lets one request go first on a cold cache, which goals checked together would each pay to write."""
        if not request.urgent:
            async with self._warming:
                if self._answered_at is None or clock.now() - self._answered_at > CACHE_WARM_FOR:
                    return await self._ask(request)
        return await self._ask(request)

    async def _ask(self, request: Request) -> tuple[Reply, float]:
        """Gives the reply, and the seconds that it took."""
        if self._model is None:
            raise Refused("ANTHROPIC_API_KEY is not set.")
        asked_at = clock.now()
        reply = await self._model.ask(request)
        self._answered_at = clock.now()
        return reply, (self._answered_at - asked_at).total_seconds()
