"""Hands a drawn message to Slack, and a plainer one for as long as Slack refuses its blocks."""

import logging
from datetime import datetime

from blocks import charts
from blocks.kit import section
from blocks.text import Json
from bot import clock
from jobs.letters import Letter, Posted, cut_short
from jobs.slack_api import Rejected, SlackApi
from storage.tables import Message, Via

logger = logging.getLogger(__name__)

# Slack limits a message's blocks as a whole, and publishes neither the limit nor how it counts.
TOO_LONG = {"msg_blocks_too_long", "view_too_large"}
BAD_BLOCKS = TOO_LONG | {"invalid_blocks", "invalid_blocks_format", "msg_too_long"}
TOO_RICH = "\n_Slack would not show this message in full. Pulse’s Home tab has the rest._"
CHARTS_TRIED_AGAIN_AFTER = clock.DAY
NO_PREVIEWS = {"unfurl_links": False, "unfurl_media": False}


class Poster:
    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._no_charts_until: dict[str, datetime] = {}

    async def post(self, letter: Letter, channel: str) -> Posted:
        try:
            return await self._with_charts_if_taken(letter, channel)
        except Rejected as rejection:
            if rejection.error not in BAD_BLOCKS:
                raise
            logger.error("Slack refused a message's blocks, so it goes as text: %s", rejection)
        stamp = {"block_id": letter.blocks[0]["block_id"]}
        plain = [section(letter.text[:2_500] + TOO_RICH) | stamp]
        return Posted(await self._hand_over(letter, channel, plain), whole=False)

    async def _with_charts_if_taken(self, letter: Letter, channel: str) -> Posted:
        """A refusal need name no block, so the chart is to blame if the same message passes without it."""
        way, refused = _way_of(letter.message), False
        if charts.any_in(letter.blocks) and self._no_charts_until.get(way, clock.now()) <= clock.now():
            try:
                return Posted(await self._hand_over(letter, channel, letter.blocks), whole=True)
            except Rejected as rejection:
                refused = rejection.error not in TOO_LONG
        posted = await self._as_much_as_is_taken(letter, channel, charts.as_text(letter.blocks))
        if refused:
            logger.warning("Slack refused a chart in %s, so charts there go as text for a day.", way)
            self._no_charts_until[way] = clock.now() + CHARTS_TRIED_AGAIN_AFTER
        return posted

    async def _as_much_as_is_taken(self, letter: Letter, channel: str, blocks: list[Json]) -> Posted:
        """A message leads with what matters most, so its end is what goes."""
        whole = True
        while True:
            try:
                return Posted(await self._hand_over(letter, channel, blocks), whole)
            except Rejected as rejection:
                if rejection.error not in TOO_LONG or len(blocks) <= 2:
                    raise
                logger.warning("Slack found a message of %d blocks too long, so it is cut.", len(blocks))
                blocks, whole = cut_short(blocks, len(blocks) * 3 // 4), False

    async def _hand_over(self, letter: Letter, channel: str, blocks: list[Json]) -> str | None:
        """Gives a new post's ts."""
        message, call = letter.message, self._slack.call
        content = {"text": letter.text, "blocks": blocks}
        sender = {"username": letter.sender} if letter.sender else {}
        if message.via is Via.HOME:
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


def carries(post: Json, key: str) -> bool:
    # Slack sometimes drops metadata, so the blocks carry the key as well.
    in_metadata = ((post.get("metadata") or {}).get("event_payload") or {}).get("key") == key
    return in_metadata or any(block.get("block_id", "").startswith(key) for block in post.get("blocks") or ())


def _way_of(message: Message) -> str:
    """Slack may take a chart by one way and not by another."""
    if message.via is Via.HOME:
        return "Home"
    return "private answers" if message.response_url else "messages"
