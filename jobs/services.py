"""What jobs and handlers work with."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from bot.config.settings import Settings
from jobs.background import Background
from jobs.health import Vitals
from jobs.known_secrets import KnownSecrets
from jobs.limiter import Limiter
from jobs.replicas.lease_holder import Leasing
from jobs.slack.directory import Directory
from jobs.slack.web_api import SlackApi
from storage.database import Database

if TYPE_CHECKING:
    from bot.agent.model import Model
    from bot.agent.outside import Outside

STOPPING = "stopping"
GRACE_SECONDS = 5
SLOW_GRACE_SECONDS = 0.5


class Services:
    # The app sets these, since jobs cannot import the handlers. The first answers a channel's next message.
    answer_inbox: Callable[[str], Awaitable[None]]
    outside: "Outside"

    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.secrets = KnownSecrets(settings)
        self.leasing = Leasing(database, settings)
        self.limiter = Limiter()
        self.slack = SlackApi(settings)
        self.directory = Directory(database, self.slack)
        self.background = Background()
        self.slow_work = Background()
        self.vitals = Vitals(settings, database, self.slack, self.slow_work)
        self.model: Model | None = None
        if settings.anthropic_api_key:
            # The SDK takes two seconds and 50 MB to import.
            from bot.agent import model

            self.model = model.Model(settings)
        self.stopping = False
        self._opened = AsyncExitStack()

    async def start(self) -> None:
        self._opened.enter_context(self.secrets.masked_everywhere())
        await self.database.read(self.secrets.refresh)
        if self.settings.pulse_redis_url:
            from jobs.replicas.redis_link import linked

            await self._opened.enter_async_context(linked(self.settings, self.database.signals, self.limiter))
        await self.leasing.start()
        self._opened.push_async_callback(self.leasing.stop)

    def begin_stopping(self) -> None:
        """Tells the requests that are held open to return."""
        self.stopping = True
        self.database.signals.send([STOPPING])

    async def close(self) -> None:
        await self.slow_work.stop(SLOW_GRACE_SECONDS)
        await self.background.stop(GRACE_SECONDS)
        await self._opened.aclose()
        if self.model:
            await self.model.close()
        await self.database.finish_writes()
        await self.slack.close()
        self.database.close()
