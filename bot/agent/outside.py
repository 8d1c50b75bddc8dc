"""What the agent needs from beyond the store: Slack, files, databases and the table of commands."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from sqlmodel import Session

from bot.messages.outbox import Address
from bot.spec import MetricSpec
from bot.wakeups.model_calls import Json
from bot.wakeups.setting import Setting
from storage.tables import Workflow

# Text, or blocks with an image or a document among them.
Found = str | list[Json]


class Outside(Protocol):
    """Its async methods only read, so they run between transactions, and again after a crash."""

    async def enclosure(self, workflow_id: int, settings: Sequence[Setting]) -> list[Json]: ...

    async def files(self, workflow_id: int) -> str: ...

    async def file(self, workflow_id: int, name: str) -> Found: ...

    async def query(self, workflow_id: int, sql: str, database: str | None) -> str: ...

    async def try_source(self, workflow_id: int, name: str, metric: MetricSpec) -> str: ...

    def command(self, tx: Session, workflow: Workflow, text: str, to: Address, ts: str | None) -> str: ...


Errand = Callable[[Outside], Awaitable[Found]]
