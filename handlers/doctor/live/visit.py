"""What the live probes share: the admin whose DM they use, and Slack's refusals put into findings."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from blocks.text import Json
from bot.lib.phrases import one_line
from bot.messages.people import admins, is_admin
from handlers.doctor.findings import Finding, Health
from handlers.doctor.slack import APPS, BOT_TOKEN, REINSTALL
from handlers.redaction import redacted
from jobs.services import Services
from jobs.slack.poster import NO_PREVIEWS
from jobs.slack.web_api import BAD_TOKEN, RateLimited, Rejected, Unavailable
from storage.tables import Membership

MOST_RETRIES = 5
LONGEST_WAIT_SECONDS = 30
LONGEST_QUOTE = 600
# Slack says this of an image until it has finished reading the upload.
IMAGE_NOT_READY = "slack_file"
REPORT_IT = "Pulse does not expect that; paste this output into a bug report"
MENDS = {
    **dict.fromkeys(BAD_TOKEN, BOT_TOKEN),
    "missing_scope": REINSTALL,
    "messages_tab_disabled": f"turn on the Messages Tab, under App Home at {APPS}",
    "not_enabled": f"turn on the Home Tab, under App Home at {APPS}",
    **dict.fromkeys(
        ("restricted_action", "ekm_access_denied", "access_denied", "cant_delete_message"),
        "ask the workspace’s owner to allow the app that",
    ),
    "edit_window_closed": "ask the workspace’s owner to let messages be edited",
    "file_uploads_disabled": "ask the workspace’s owner to allow uploads",
    "accesslimited": "ask the workspace’s owner to allow this machine’s address",
    "channel_not_found": "check the channel’s id, and `/invite @Pulse` there",
    "ratelimited": "try again in a minute",
    "expired_trigger_id": "Slack allows three seconds after a click, so try again on a quicker network",
}


class Stopped(Exception):
    """A probe cannot go on, for the reason that its finding gives."""

    def __init__(self, finding: Finding, error: str = "") -> None:
        super().__init__(finding.says)
        self.finding = finding
        # Slack's name for its refusal.
        self.error = error


@dataclass
class Visit:
    services: Services
    # The admin to visit. None is the first that Pulse knows.
    user: str | None
    click_seconds: float
    # Says what the person is to do or to wait for.
    prompt: Callable[[str], None]
    _dm: str | None = field(default=None, init=False)

    async def admin(self) -> str:
        await self.dm()
        return self.user or ""

    async def dm(self) -> str:
        """The channel of Pulse's DM with the admin."""
        self._dm = self._dm or await self._open_dm()
        return self._dm

    async def call(self, about: str, method: str, **arguments: Any) -> AsyncSlackResponse:
        """Calls Slack, and waits out a short rate limit or an image that is not ready."""
        with self.reporting(about, method):
            for _ in range(MOST_RETRIES):
                try:
                    return await self.services.slack.call(method, **arguments)
                except (RateLimited, Rejected) as trouble:
                    if (seconds := _passes_in(trouble)) is None:
                        raise
                await asyncio.sleep(seconds)
            return await self.services.slack.call(method, **arguments)

    @asynccontextmanager
    async def posted(self, about: str, text: str, blocks: list[Json], **more: Any) -> AsyncIterator[str]:
        """Posts in the DM, and deletes the post afterwards, even after Ctrl-C. Gives its ts."""
        content = {"text": text, "blocks": blocks, "parse": "none"} | NO_PREVIEWS | more
        ts = (await self.call(about, "chat.postMessage", channel=await self.dm(), **content))["ts"]
        try:
            yield str(ts)
        finally:
            await self.call(about, "chat.delete", channel=await self.dm(), ts=ts)

    @contextmanager
    def reporting(self, about: str, doing: str, mend: str | None = None) -> Iterator[None]:
        """Turns a failure of Slack's into a finding. `mend` is for one that has no mend of its own."""
        try:
            yield
        except (Rejected, Unavailable) as trouble:
            passing = trouble.error not in MENDS or isinstance(trouble, RateLimited)
            if isinstance(trouble, Unavailable) and passing:
                health, what = Health.UNKNOWN, f"{doing} failed"
                mend = mend or "check the network and SLACK_API_URL, and try again"
            else:
                health, what = Health.BROKEN, f"Slack refuses {doing}"
            says = f"{what}: {self.quoted(trouble)}; {MENDS.get(trouble.error, mend or REPORT_IT)}."
            raise Stopped(Finding(about, health, says), trouble.error) from None

    def quoted(self, words: object) -> str:
        """A service's own words, fit to be pasted in public."""
        return f"“{one_line(redacted(str(words), self.services.settings), LONGEST_QUOTE)}”"

    async def _open_dm(self) -> str:
        services, named = self.services, self.services.settings.pulse_admins
        known = [each.id for each in await services.database.read(admins)]
        if not (user := self.user or next(iter([*named, *known]), None)):
            raise _no_admin("Pulse knows no admin to write to; put your member ID in PULSE_ADMINS.")
        with self.reporting("Admin", "users.info"):
            who = await services.directory.look_up(user)
        if who.membership is not Membership.MEMBER:
            mend = "in Slack, open your profile, press ⋮ and choose Copy member ID"
            raise _no_admin(f"{user} is not a full, active member of this workspace; {mend}.")
        if not (is_admin(who) or user in named):
            raise _no_admin(f"{user} is not an admin; give another with --user, or add it to PULSE_ADMINS.")
        self.user = user
        return str((await self.call("Admin", "conversations.open", users=user))["channel"]["id"])


def _no_admin(says: str) -> Stopped:
    return Stopped(Finding("Admin", Health.BROKEN, says))


def _passes_in(trouble: RateLimited | Rejected) -> float | None:
    """The seconds after which to try again, or None if it is not worth the wait."""
    if isinstance(trouble, Rejected):
        return 1 if IMAGE_NOT_READY in str(trouble) else None
    seconds = max(trouble.retry_after.total_seconds(), 1)
    return seconds if seconds <= LONGEST_WAIT_SECONDS else None
