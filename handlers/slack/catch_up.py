"""Reads back what was typed while Pulse could not hear. Slack keeps messages, though not clicks."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from blocks.text import Json
from bot.inbox import inbox
from bot.lib import clock
from handlers.slack.messages import mention_of, receive
from jobs.services import Services
from jobs.slack.web_api import Rejected, ts_of

LONGEST_GAP = clock.WEEK
# Slack lists a reply only under the message that began its thread, however old that is.
GOALS_THREADS_LAST = 2 * clock.WEEK
OTHER_THREADS_LAST = clock.DAY
EVERY_KIND = "public_channel,private_channel,im,mpim"


@dataclass
class Progress:
    """What has been read of a gap, so that after a rate limit the reading goes on where it stopped."""

    channels: set[str] = field(default_factory=set)
    # The missed replies of the channel in hand, by thread.
    replies: dict[str, list[Json]] = field(default_factory=dict)


async def catch_up(services: Services, since: datetime, progress: Progress) -> None:
    since = max(since, clock.now() - LONGEST_GAP)
    async for channel in services.slack.each(
        "users.conversations", "channels", types=EVERY_KIND, exclude_archived=True
    ):
        if channel["id"] not in progress.channels:
            with suppress(Rejected):
                await _Gap(services, channel["id"], bool(channel.get("is_im")), since).fill(progress)
            progress.channels.add(channel["id"])
            progress.replies.clear()


@dataclass(frozen=True)
class _Gap:
    services: Services
    channel: str
    direct: bool
    since: datetime

    async def fill(self, progress: Progress) -> None:
        in_use = await self.services.database.read(
            inbox.threads_in_use, self.channel, clock.now() - GOALS_THREADS_LAST
        )
        recent = await self._recent(min([ts_of(self.since - OTHER_THREADS_LAST), *in_use], key=float))
        # History says which of its threads have new replies. One that it did not reach is simply asked.
        threads = {each["ts"] for each in recent if self._holds(each.get("latest_reply"))}
        threads |= set(in_use) - {each["ts"] for each in recent}
        for ts in threads - progress.replies.keys():
            progress.replies[ts] = await self._missed_replies(ts)
        missed = [each for each in recent if self._holds(each["ts"])]
        missed += [reply for replies in progress.replies.values() for reply in replies]
        where = {"channel": self.channel, "channel_type": "im" if self.direct else "channel"}
        for message in sorted(missed, key=lambda each: float(each["ts"])):
            await receive(self.services, message | where)

    async def _recent(self, oldest: str) -> list[Json]:
        """Reads the channel's messages in the gap, and any earlier ones that are on the same page."""
        recent = []
        # Given `oldest` alone, Slack starts its pages at that end.
        span = {"oldest": oldest, "latest": ts_of(clock.now() + clock.SKEW), "inclusive": True}
        async for page in self.services.slack.pages(
            "conversations.history", "messages", channel=self.channel, **span
        ):
            recent += page
            if page and not self._holds(page[-1]["ts"]):
                break
        return recent

    async def _missed_replies(self, ts: str) -> list[Json]:
        """Reads a thread's replies in the gap, but none from before Pulse was brought into the thread."""
        slack, involved, missed = self.services.slack, self.direct, []
        we = await slack.identity()
        with suppress(Rejected):
            async for reply in slack.each("conversations.replies", "messages", channel=self.channel, ts=ts):
                if we.posted(reply) or mention_of(we.user_id).search(reply.get("text") or ""):
                    involved = True
                if involved and self._holds(reply["ts"]):
                    missed.append(reply)
        return missed

    def _holds(self, ts: str | None) -> bool:
        return ts is not None and float(ts) > self.since.timestamp()
