"""What jobs and handlers work with."""

from bot.settings import Settings
from jobs.background import Background
from jobs.directory import Directory
from jobs.slack_api import SlackApi
from storage.database import Database

STOPPING = "stopping"
GRACE_SECONDS = 5


class Services:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.slack = SlackApi(settings)
        self.directory = Directory(database, self.slack)
        self.background = Background()
        self.stopping = False

    def begin_stopping(self) -> None:
        """Whoever holds a request open lets it go."""
        self.stopping = True
        self.database.signals.send([STOPPING])

    async def close(self) -> None:
        await self.background.stop(GRACE_SECONDS)
        await self.database.finish_writes()
        await self.slack.close()
        self.database.close()
