"""The one loop. Each pass is a commit, so a turn goes on after a crash from where it stood."""

import asyncio
import logging
from datetime import datetime
from typing import TYPE_CHECKING

from bot import clock
from bot.agent import turns
from bot.agent.exchange import Down, Refused, Reply, Request
from storage.database import Database
from storage.postgres import Unreachable

if TYPE_CHECKING:
    from bot.agent.model import Model

logger = logging.getLogger(__name__)

CACHE_WARM_FOR = 4 * clock.MINUTE


class Agent:
    def __init__(self, database: Database, model: "Model | None") -> None:
        self._database = database
        self._model = model
        self._warming = asyncio.Lock()
        self._answered_at: datetime | None = None

    async def take_turn(self, conversation_id: int) -> None:
        write = self._database.write
        if not (lease := await write(turns.claim, conversation_id)):
            return
        try:
            while request := await write(turns.advance, lease):
                await self._step(lease, request)
        except Unreachable:
            # No fault of the turn's, which goes on once the database is back.
            raise
        except Exception:
            logger.exception("A turn failed.")
            await write(turns.abandon, lease, "there was a fault in Pulse, which its log describes")

    async def _step(self, lease: turns.Lease, request: Request) -> None:
        write = self._database.write
        try:
            reply, seconds = await self._ask_in_turn(request)
        except Down as trouble:
            logger.warning("A turn waits: %s", trouble)
            await write(turns.wait, lease, trouble)
        except Refused as refusal:
            logger.warning("%s", refusal)
            await write(turns.refused, lease, refusal)
        else:
            await write(turns.commit, lease, reply, seconds)

    async def _ask_in_turn(self, request: Request) -> tuple[Reply, float]:
        """Goals that are checked together would each pay to write the same cache, so one goes first."""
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
