"""Where a person's message stands in Slack, and what came with it."""

from pydantic import BaseModel

from storage.tables import Wakeup


class SlackFile(BaseModel):
    id: str
    name: str


class Setting(BaseModel):
    channel: str
    ts: str
    thread_ts: str | None = None
    files: list[SlackFile] = []
    # Others' messages that the writer passed on.
    forwarded: list[str] = []
    # It named no goal, and its writer has several.
    goal_assumed: bool = False


def setting_of(wakeup: Wakeup) -> Setting | None:
    return Setting.model_validate_json(wakeup.setting) if wakeup.setting else None
