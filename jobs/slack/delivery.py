"""Takes the outbox to Slack: in order, within its limits, and without posting anything twice."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta

from sqlmodel import Session

from bot.lib import clock
from bot.lib.retry import RetryPolicy
from jobs.services import Services
from jobs.slack import outgoing
from jobs.slack.poster import Poster, carries
from jobs.slack.undeliverable import FAULT, SHARED, give_up
from jobs.slack.web_api import RateLimited, Rejected, Unavailable, ts_of
from storage.leases import LeaseLost
from storage.postgres import Unreachable
from storage.tables import Message, Via

logger = logging.getLogger(__name__)

# Slack allows a channel about one message a second, and short bursts.
BETWEEN_POSTS = timedelta(seconds=1)
BURST = 6
TRIES_AFTER_A_FAULT = 5
STUCK_AFTER = clock.MINUTE
# The waits between looks for a late post, which may still be on its way. Slack may refuse a look.
LOOKS_AFTER_A_FREEZE = (2, 5, 15, 60)
# Only a message that is stuck is given up. An outage is waited out.
RETRY = RetryPolicy(longest_wait=clock.MINUTE, give_up_after=clock.DAY)


class Delivery:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._slack = services.slack
        self._poster = Poster(services.slack)

    async def send_next(self, lane: str) -> None:
        services = self._services
        if not (message := await services.database.write(outgoing.next_in, lane)):
            return
        try:
            await self._try(message)
        except (LeaseLost, asyncio.CancelledError):
            if (
                message.via in outgoing.LASTING
                and not message.ts
                and services.database.shared
                and not services.stopping
            ):
                services.background.start(self._take_back(message.id))
            raise

    async def _try(self, message: Message) -> None:
        write = self._services.database.write
        try:
            await self._send(message)
        except Rejected as rejection:
            await write(give_up, message.id, rejection.error)
        except RateLimited as limit:
            await write(_turned_away, message, limit.retry_after)
        except Unavailable as trouble:
            logger.warning("A message waits for Slack: %s", trouble)
            if outgoing.held_for(message) >= STUCK_AFTER and await self._slack.is_up():
                await write(_failed_alone, message.id, trouble)
            else:
                await write(_try_later, message.id, trouble.retry_after)
        except Unreachable:
            # No fault of the message's, so it does not count as a try.
            raise
        except Exception:
            logger.exception("A message could not be drawn or sent.")
            if message.attempts >= TRIES_AFTER_A_FAULT:
                await write(give_up, message.id, FAULT)
            else:
                await write(_try_later, message.id, timedelta(0))

    async def _send(self, message: Message) -> None:
        write = self._services.database.write
        channel = message.channel or ""
        if message.via in (Via.CHANNEL, Via.EPHEMERAL) and await self._slack.is_shared(channel):
            raise Rejected(SHARED)
        if message.user_id and message.via is not Via.CHANNEL:
            await self._services.directory.person(message.user_id)
        posting = message.via in outgoing.LASTING and message.ts is None
        if message.via is Via.DM and not channel:
            channel = await self._services.directory.dm_with(message.user_id or "")
        if posting and message.unsure_since and (ts := await self._find_if_possible(message, channel)):
            return await write(outgoing.arrived, message.id, channel, ts)
        if posting and (free_at := await self._services.limiter.take(message.lane, BETWEEN_POSTS, BURST)):
            return await write(outgoing.hold, message.lane, free_at)
        if not (draft := await write(outgoing.write_out, message.id, self._services.settings)):
            return None
        unchanged = draft.look == draft.message.drawn
        posted = None if unchanged else await self._poster.post(draft, channel)
        await write(outgoing.sent, draft, channel, posted)
        if posted and posting and message.unsure_since:
            # The first try may have been slow, not lost.
            with suppress(Unavailable, Rejected):
                await self._find(message, channel, keep=posted.ts)
        return None

    async def _take_back(self, message_id: int) -> None:
        """Deletes a post that this replica made after it had frozen, and another had posted in its place."""
        for seconds in LOOKS_AFTER_A_FREEZE:
            await asyncio.sleep(seconds)
            message = await self._services.database.read(lambda tx: tx.get(Message, message_id))
            # Until it has a ts, whoever holds it now will look for copies.
            if message and message.channel and message.ts:
                with suppress(Unavailable, Rejected):
                    await self._find(message, message.channel, keep=message.ts)

    async def _find_if_possible(self, message: Message, channel: str) -> str | None:
        """Looks for the post, unless Slack withholds the history: a second copy is better than none."""
        try:
            return await self._find(message, channel)
        except Rejected:
            return None
        except Unavailable as trouble:
            if isinstance(trouble, RateLimited) or not message.stuck:
                raise
            return None

    async def _find(self, message: Message, channel: str, keep: str | None = None) -> str | None:
        """Looks for a post whose outcome is unknown, and deletes any second copy of it."""
        since = (message.unsure_since or message.created_at) - clock.SKEW
        method = "conversations.replies" if message.thread_ts else "conversations.history"
        where = {"channel": channel, "oldest": ts_of(since)}
        where |= {"ts": message.thread_ts} if message.thread_ts else {}
        we = await self._slack.identity()
        copies = [
            post["ts"]
            async for post in self._slack.each(method, "messages", include_all_metadata=True, **where)
            if we.posted(post) and carries(post, message.key)
        ]
        keep = keep or min(copies, default=None)
        for ts in set(copies) - {keep}:
            with suppress(Rejected):
                await self._slack.call("chat.delete", channel=channel, ts=ts)
        return keep


def _turned_away(tx: Session, before: Message, retry_after: timedelta) -> None:
    """Puts off a rate-limited try. It posted nothing, so no scarce call for history is spent on it."""
    tx.get_one(Message, before.id).unsure_since = before.unsure_since
    _try_later(tx, before.id, retry_after)


def _failed_alone(tx: Session, message_id: int, trouble: Unavailable) -> None:
    """Marks as stuck, and in the end gives up, a message that keeps failing though Slack is up."""
    message = tx.get_one(Message, message_id)
    if not message.stuck:
        message.stuck = True
        outgoing.put_off(message, trouble.retry_after)
    elif (message.ts and message.news) or outgoing.held_for(message) >= RETRY.give_up_after:
        give_up(tx, message_id, trouble.error)
    else:
        _try_later(tx, message_id, trouble.retry_after)


def _try_later(tx: Session, message_id: int, at_least: timedelta) -> None:
    message = tx.get_one(Message, message_id)
    outgoing.put_off(message, RETRY.wait(message.attempts + 1, at_least))
