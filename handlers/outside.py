"""Gives the agent what it needs from beyond the store. See `bot.agent.outside`."""

from collections.abc import Sequence

from sqlmodel import Session

from bot.agent.outside import Found
from bot.messages.outbox import Address
from bot.spec import MetricSpec
from bot.wakeups.model_calls import Json
from bot.wakeups.setting import Setting
from handlers.slack import offers
from jobs.services import Services
from storage.tables import Workflow


class ServersOutside:
    """The errands are imported late, so that a server with no model never loads what they need."""

    def __init__(self, services: Services) -> None:
        self._services = services

    async def enclosure(self, workflow_id: int, settings: Sequence[Setting]) -> list[Json]:
        from jobs.errands import media, threads

        return [
            media.text_block(offers.listing()),
            *await threads.blocks(self._services, workflow_id, settings),
        ]

    async def files(self, workflow_id: int) -> str:
        from jobs.errands import files

        return await files.listing(self._services, workflow_id)

    async def file(self, workflow_id: int, name: str) -> Found:
        from jobs.errands import files

        return await files.content(self._services, workflow_id, name)

    async def query(self, workflow_id: int, sql: str, database: str | None) -> str:
        from jobs.errands import queries

        return await queries.run(self._services, workflow_id, sql, database)

    async def try_source(self, workflow_id: int, name: str, metric: MetricSpec) -> str:
        from jobs.errands import queries

        return await queries.try_source(self._services, workflow_id, name, metric)

    def command(self, tx: Session, workflow: Workflow, text: str, to: Address, ts: str | None) -> str:
        return offers.prepare(tx, self._services.settings, workflow, text, to, ts)
