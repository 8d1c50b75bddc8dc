"""What jobs and handlers work with."""

from bot.settings import Settings
from jobs.background import Background
from jobs.directory import Directory
from jobs.slack_api import SlackApi
from storage.database import Database


class Services:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.slack = SlackApi(settings)
        self.directory = Directory(database, self.slack)
        self.background = Background()
