"""Takes the outbox to Slack: in order, within its limits, and without posting anything twice."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from sqlmodel import Session

from blocks import charts
from blocks.kit import section
from blocks.text import Json
from bot import clock
from bot.people import person
from bot.settings import Settings
from jobs import letters
from jobs.directory import Directory
from jobs.letters import Letter
from jobs.queue import backoff
from jobs.slack_api import Rejected, SlackApi, Unavailable
from jobs.undeliverable import SHARED, give_up
from storage.database import Database
from storage.postgres import Unreachable
from storage.tables import Message, Via

logger = logging.getLogger(__name__)

# Slack allows a channel about one message a second, and short bursts.
BETWEEN_POSTS = timedelta(seconds=1)
BURST = 6
TRIES_AFTER_A_FAULT = 5
BAD_BLOCKS = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}
TOO_RICH = "\n_Slack would not show this message in full. Pulse’s Home tab has the rest._"
CHARTS_TRIED_AGAIN_AFTER = clock.DAY
NO_PREVIEWS = {"unfurl_links": False, "unfurl_media": False}


class Delivery:
    def __init__(self, settings: Settings, database: Database, slack: SlackApi, directory: Directory) -> None:
        self._settings = settings
        self._database = database
        self._slack = slack
        self._directory = directory
        self._paced_until: dict[str, datetime] = {}
        self._no_charts_until: dict[str, datetime] = {}

    async def send_next(self, lane: str) -> None:
        write = self._database.write
        if not (message := await write(letters.next_in, lane)):
            return
        try:
            await self._send(message)
        except Rejected as rejection:
            await write(give_up, message.id, rejection.error)
        except Unavailable as trouble:
            logger.warning("A message waits for Slack: %s", trouble)
            await write(_try_later, message.id, trouble.retry_after)
        except Unreachable:
            # No fault of the message's, so it does not count as a try.
            raise
        except Exception:
            logger.exception("A message could not be drawn or sent.")
            if message.attempts >= TRIES_AFTER_A_FAULT:
                await write(give_up, message.id, "a fault in Pulse, which its log describes")
            else:
                await write(_try_later, message.id, timedelta(0))

    async def _send(self, message: Message) -> None:
        write = self._database.write
        if message.via in (Via.CHANNEL, Via.EPHEMERAL) and await self._slack.is_shared(message.channel or ""):
            raise Rejected(SHARED)
        if message.user_id and message.via is not Via.CHANNEL:
            await self._directory.person(message.user_id)
        posting = message.via in letters.LASTING and message.ts is None
        channel = await self._channel(message)
        if posting and message.unsure_since and (ts := await self._find(message, channel)):
            return await write(letters.arrived, message.id, channel, ts)
        if posting and (free_at := self._take_turn(message.lane)):
            return await write(letters.hold, message.lane, free_at)
        if not (letter := await write(letters.write_out, message.id, self._settings)):
            return None
        try:
            ts = await self._with_charts_if_taken(letter, channel)
        except Rejected as rejection:
            if rejection.error not in BAD_BLOCKS:
                raise
            logger.error("Slack refused a message's blocks (%s), so it goes as text.", rejection.error)
            stamp = {"block_id": letter.blocks[0]["block_id"]}
            ts = await self._hand_over(letter, channel, [section(letter.text[:2_500] + TOO_RICH) | stamp])
        await write(letters.sent, letter, channel, ts)
        if posting and message.unsure_since:
            # The first try may have been slow, not lost.
            with suppress(Unavailable, Rejected):
                await self._find(message, channel, keep=ts)
        return None

    async def _with_charts_if_taken(self, letter: Letter, channel: str) -> str | None:
        """A refusal names no block, so the chart is to blame if the same message passes without it."""
        way = _way_of(letter.message)
        trying = charts.any_in(letter.blocks) and self._no_charts_until.get(way, clock.now()) <= clock.now()
        if trying:
            try:
                return await self._hand_over(letter, channel, letter.blocks)
            except (Rejected, Unavailable) as trouble:
                # A response URL has only a status to refuse with, and that may be a server error's.
                if isinstance(trouble, Unavailable) and trouble.error != "HTTP 500":
                    raise
        ts = await self._hand_over(letter, channel, charts.as_text(letter.blocks))
        if trying:
            logger.warning("Slack refused a chart in %s, so charts there go as text for a day.", way)
            self._no_charts_until[way] = clock.now() + CHARTS_TRIED_AGAIN_AFTER
        return ts

    async def _hand_over(self, letter: Letter, channel: str, blocks: list[Json]) -> str | None:
        """Gives a new post's ts."""
        message, call = letter.message, self._slack.call
        content = {"text": letter.text, "blocks": blocks}
        sender = {"username": letter.sender} if letter.sender else {}
        if letter.look == message.drawn:
            pass
        elif message.via is Via.HOME:
            await call("views.publish", user_id=message.user_id, view={"type": "home", "blocks": blocks})
        elif message.response_url:
            place = {"replace_original": message.via is Via.REPLACEMENT, "response_type": "ephemeral"}
            await self._slack.respond(message.response_url, content | place | NO_PREVIEWS)
        elif message.ts:
            await call("chat.update", channel=channel, ts=message.ts, parse="none", **content)
        elif message.via is Via.EPHEMERAL:
            to = {"channel": channel, "user": message.user_id, "thread_ts": message.thread_ts}
            await call("chat.postEphemeral", parse="none", **to, **content, **sender)
        else:
            key = {"event_type": "pulse_message", "event_payload": {"key": message.key}}
            to = {"channel": channel, "thread_ts": message.thread_ts}
            posted = await call(
                "chat.postMessage", parse="none", metadata=key, **to, **content, **sender, **NO_PREVIEWS
            )
            return str(posted["ts"])
        return None

    async def _channel(self, message: Message) -> str:
        if message.channel or message.via is not Via.DM:
            return message.channel or ""
        user_id = message.user_id or ""
        if not (channel := (await self._directory.person(user_id)).dm_channel):
            channel = (await self._slack.call("conversations.open", users=user_id))["channel"]["id"]
            await self._database.write(
                lambda tx: person(tx, user_id).sqlmodel_update({"dm_channel": channel})
            )
        return str(channel)

    async def _find(self, message: Message, channel: str, keep: str | None = None) -> str | None:
        """Looks for a post whose outcome is unknown, and deletes any second copy of it."""
        since = (message.unsure_since or message.created_at) - clock.SKEW
        method = "conversations.replies" if message.thread_ts else "conversations.history"
        where = {"channel": channel, "oldest": f"{since.timestamp():.6f}"}
        where |= {"ts": message.thread_ts} if message.thread_ts else {}
        we = await self._slack.identity()
        copies = [
            post["ts"]
            async for post in self._slack.each(method, "messages", include_all_metadata=True, **where)
            if we.posted(post) and _carries(post, message.key)
        ]
        keep = keep or min(copies, default=None)
        for ts in set(copies) - {keep}:
            with suppress(Rejected):
                await self._slack.call("chat.delete", channel=channel, ts=ts)
        return keep

    def _take_turn(self, lane: str) -> datetime | None:
        """None if the lane may post now, or else when it may."""
        now = clock.now()
        self._paced_until = {each: until for each, until in self._paced_until.items() if until > now}
        until = self._paced_until.get(lane, now)
        if (free_at := until - (BURST - 1) * BETWEEN_POSTS) > now:
            return free_at
        self._paced_until[lane] = until + BETWEEN_POSTS
        return None


def _way_of(message: Message) -> str:
    """Slack may take a chart by one way and not by another."""
    if message.via is Via.HOME:
        return "Home"
    return "private answers" if message.response_url else "messages"


def _carries(post: Json, key: str) -> bool:
    # Slack sometimes drops metadata, so the blocks carry the key as well.
    in_metadata = ((post.get("metadata") or {}).get("event_payload") or {}).get("key") == key
    return in_metadata or any(block.get("block_id", "").startswith(key) for block in post.get("blocks") or ())


def _try_later(tx: Session, message_id: int, at_least: timedelta) -> None:
    message = tx.get_one(Message, message_id)
    message.attempts += 1
    letters.hold(tx, message.lane, clock.now() + max(at_least, min(clock.MINUTE, backoff(message.attempts))))
