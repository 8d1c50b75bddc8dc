"""Takes the queued runs of sources: many fetches at once, and their turns at the store one by one."""

import asyncio
import logging

from bot.execution import source_runs
from bot.execution.source_runs import FetchOrder
from bot.lib import clock
from bot.runs.step_orders import FetchResult
from jobs.commands.environment import known_secrets
from jobs.services import Services
from pulse.errors import Refusal
from pulse.masking import mask

logger = logging.getLogger(__name__)

# Enough that a hundred hanging servers hold up no other, and well within a process's 1,024 open files.
AT_ONCE = 200
UNEXPECTED = "Its source could not be read, for a reason that is in the server’s log."


class SourceRunner:
    def __init__(self, services: Services) -> None:
        self._database, self._settings = services.database, services.settings
        # The store serves in order of arrival, so a click would otherwise wait behind every source.
        self._reading, self._writing = asyncio.Lock(), asyncio.Lock()

    async def run(self, launch_id: int) -> None:
        async with self._reading:
            order = await self._database.read(source_runs.order, launch_id)
        started_at = clock.now()
        result = await self._fetch(order) if order else None
        async with self._writing:
            await self._database.write(source_runs.finish, launch_id, started_at, result)

    async def _fetch(self, order: FetchOrder) -> FetchResult:
        # A server with no source never loads what reads them.
        from jobs.sources import fetch

        try:
            fetched = await fetch(
                order.source,
                metric_name=order.name,
                metric=order.metric,
                timezone=order.timezone,
                settings=self._settings,
                folder=order.folder,
                by_operator=order.by_operator,
                history=order.is_first,
                databases=order.spec.databases,
            )
        except Refusal as refusal:
            return FetchResult(error=self._masked(order, str(refusal)))
        except Exception:
            # Left to the queue, it would be tried for ever and its owner would not hear of it.
            logger.exception("The source of %s in %s failed unexpectedly.", order.name, order.spec.slug)
            return FetchResult(error=UNEXPECTED)
        return FetchResult(fetched.readings, [self._masked(order, each) for each in fetched.remarks])

    def _masked(self, order: FetchOrder, text: str) -> str:
        return mask(text, known_secrets(order.spec, self._settings))
