"""The one loop. Each pass is a commit, so a turn goes on after a crash from where it stood."""

import asyncio
import logging
from contextlib import nullcontext
from datetime import datetime
from typing import TYPE_CHECKING

from bot import clock
from bot.agent import turns
from bot.agent.exchange import Down, Refused, Reply, Request
from storage.database import Database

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
        write, seconds = self._database.write, asyncio.get_running_loop().time
        if not (lease := await write(turns.claim, conversation_id)):
            return
        try:
            while request := await write(turns.advance, lease):
                asked_at = seconds()
                try:
                    reply = await self._ask(request)
                except Down as trouble:
                    logger.warning("A turn waits: %s", trouble)
                    await write(turns.wait, lease, trouble)
                except Refused as refusal:
                    logger.warning("A turn's request was refused: %s", refusal)
                    await write(turns.refused, lease, refusal)
                else:
                    await write(turns.commit, lease, reply, seconds() - asked_at)
        except Exception:
            logger.exception("A turn failed.")
            await write(turns.abandon, lease, "a fault in Pulse, which its log describes")

    async def _ask(self, request: Request) -> Reply:
        """Goals that are checked together would each pay to write the same cache, so one goes first."""
        async with nullcontext() if request.urgent else self._warming:
            if self._answered_at is None or clock.now() - self._answered_at > CACHE_WARM_FOR:
                return await self._answered(request)
        return await self._answered(request)

    async def _answered(self, request: Request) -> Reply:
        if self._model is None:
            raise Refused("No key is set.")
        reply = await self._model.ask(request)
        self._answered_at = clock.now()
        return reply
