"""Reads back what was typed while Pulse could not hear. Slack keeps messages, though not clicks."""

from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime

from sqlmodel import select

from blocks.text import Json
from bot import clock
from handlers.slack.messages import mention_of, receive
from jobs.services import Services
from jobs.slack_api import Identity, Rejected
from storage.tables import Thread

REACH = clock.WEEK
EVERY_KIND = "public_channel,private_channel,im,mpim"


async def catch_up(services: Services, since: datetime, done: set[str]) -> None:
    """`done` gathers the channels that are read, so that after a rate limit it goes on where it stopped."""
    since = max(since, clock.now() - REACH)
    async for channel in services.slack.each(
        "users.conversations", "channels", types=EVERY_KIND, exclude_archived=True
    ):
        id, direct = channel["id"], bool(channel.get("is_im"))
        if id in done:
            continue
        where = {"channel": id, "channel_type": "im" if direct else "channel"}
        with suppress(Rejected):
            missed = {message["ts"]: message async for message in _missed(services, id, since, direct)}
            for ts in sorted(missed, key=float):
                await receive(services, missed[ts] | where)
        done.add(id)


async def _missed(services: Services, channel: str, since: datetime, direct: bool) -> AsyncIterator[Json]:
    each, oldest = services.slack.each, clock.now() - REACH
    bound = select(Thread.ts).where(Thread.channel == channel, Thread.active_at > clock.now() - 2 * REACH)
    # History says which recent threads have new replies. An older one that is still in use is simply asked.
    threads = {
        ts
        for ts in await services.database.read(lambda tx: tx.exec(bound).all())
        if float(ts) < oldest.timestamp()
    }
    async for message in each(
        "conversations.history", "messages", channel=channel, oldest=f"{oldest.timestamp():.6f}"
    ):
        if float(message["ts"]) > since.timestamp():
            yield message
        if float(message.get("latest_reply", 0)) > since.timestamp():
            threads.add(message["ts"])
    we = await services.slack.identity()
    for ts in threads:
        # What was said in a thread before Pulse was brought into it was not said to Pulse.
        involved = direct
        with suppress(Rejected):
            async for reply in each("conversations.replies", "messages", channel=channel, ts=ts):
                involved = involved or _involves(reply, we)
                if involved and float(reply["ts"]) > since.timestamp():
                    yield reply


def _involves(message: Json, we: Identity) -> bool:
    return we.posted(message) or mention_of(we.user_id).search(message.get("text") or "") is not None
