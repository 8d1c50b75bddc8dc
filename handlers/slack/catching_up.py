"""Reads back what was typed while Pulse could not hear. Slack keeps messages, though not clicks."""

from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime

from sqlmodel import select

from blocks.text import Json
from bot import clock
from handlers.slack.messages import receive
from jobs.services import Services
from jobs.slack_api import Rejected
from storage.tables import Thread

REACH = clock.WEEK
EVERY_KIND = "public_channel,private_channel,im,mpim"


async def catch_up(services: Services, since: datetime) -> None:
    since = max(since, clock.now() - REACH)
    async for channel in services.slack.each(
        "users.conversations", "channels", types=EVERY_KIND, exclude_archived=True
    ):
        where = {"channel": channel["id"], "channel_type": "im" if channel.get("is_im") else "channel"}
        with suppress(Rejected):
            missed = {message["ts"]: message async for message in _missed(services, channel["id"], since)}
            for ts in sorted(missed, key=float):
                await receive(services, missed[ts] | where)


async def _missed(services: Services, channel: str, since: datetime) -> AsyncIterator[Json]:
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
    for ts in threads:
        with suppress(Rejected):
            async for reply in each(
                "conversations.replies", "messages", channel=channel, ts=ts, oldest=f"{since.timestamp():.6f}"
            ):
                if float(reply["ts"]) > since.timestamp():
                    yield reply
