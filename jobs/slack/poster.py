"""Hands a drawn message to Slack, and a plainer one for as long as Slack refuses its blocks."""

import logging
from dataclasses import replace
from datetime import datetime

from blocks import charts, enclosures
from blocks.kit import section, words_of
from blocks.text import Json, cut, escaped
from bot.lib import clock
from jobs.slack.outgoing import Draft, Posted, cut_short
from jobs.slack.web_api import RateLimited, Rejected, SlackApi, Unavailable
from storage.tables import Message, Via

logger = logging.getLogger(__name__)

# Slack limits a message's blocks as a whole, and publishes neither the limit nor how it counts.
TOO_LONG = {"msg_blocks_too_long", "view_too_large"}
# The last is how a view is refused.
BAD_BLOCKS = TOO_LONG | {"invalid_blocks", "invalid_blocks_format", "msg_too_long", "invalid_arguments"}
# With the note that follows it, this is within both a section's 3,000 characters and an edit's 4,000 bytes.
TEXT_BYTES = 2_900
TOO_RICH = "\n_Slack would not show this message in full. Pulse’s Home tab has the rest._"
HOME_TOO_RICH = "\n_Slack would not show this page in full. `/pulse list` and the other commands still work._"
CHARTS_TRIED_AGAIN_AFTER = clock.DAY
PICTURE_TRIES = 2
NO_PREVIEWS = {"unfurl_links": False, "unfurl_media": False}


class Poster:
    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._chart_refused_at: dict[str, datetime] = {}

    async def post(self, draft: Draft, channel: str) -> Posted:
        try:
            return await self._with_pictures_if_taken(draft, channel)
        except (Rejected, Unavailable) as trouble:
            if not _may_pass_plainer(draft.message, trouble):
                raise
            level = logging.WARNING if draft.message.stuck else logging.ERROR
            logger.log(level, "Slack did not take a message's blocks, so it goes as text: %s", trouble)
        try:
            return await self._as_text(draft, channel, words_of(draft.blocks) or draft.text)
        except (Rejected, Unavailable) as trouble:
            # A notice must not take the place of a message that says more.
            if draft.message.ts or not _may_pass_plainer(draft.message, trouble):
                raise
        about = f" from {escaped(draft.sender)}" if draft.sender else ""
        return await self._as_text(draft, channel, f"There is a message for you{about}. It may be bad news.")

    async def _as_text(self, draft: Draft, channel: str, words: str) -> Posted:
        """Posts without blocks or the goal's name, since either may be what Slack cannot take."""
        fitting = len(words.encode()[:TEXT_BYTES].decode(errors="ignore"))
        is_home = draft.message.via is Via.HOME
        text = cut(words, fitting) + (HOME_TOO_RICH if is_home else TOO_RICH)
        # Home has nothing but blocks.
        blocks = [section(text)] if is_home else []
        ts = await self._hand_over(replace(draft, text=text, sender=None), channel, blocks)
        return Posted(ts, whole=False)

    async def _with_pictures_if_taken(self, draft: Draft, channel: str) -> Posted:
        """Slack refuses a picture that it is still processing, and one that it cannot read."""
        if len(plainer := enclosures.without_pictures(draft.blocks)) < len(draft.blocks):
            try:
                return Posted(await self._hand_over(draft, channel, draft.blocks), whole=True)
            except Rejected as rejection:
                if (
                    rejection.error in BAD_BLOCKS
                    and draft.message.ts
                    and draft.message.attempts < PICTURE_TRIES
                ):
                    raise Unavailable("a picture is not ready") from None
        return await self._with_charts_if_taken(replace(draft, blocks=plainer), channel)

    async def _with_charts_if_taken(self, draft: Draft, channel: str) -> Posted:
        """Posts with charts, or else without. A refusal need name no block, so only that shows the cause."""
        way, refused = _way_of(draft.message), False
        since = self._chart_refused_at.get(way)
        resting = since is not None and since <= clock.now() < since + CHARTS_TRIED_AGAIN_AFTER
        if charts.any_in(draft.blocks) and not resting:
            try:
                return Posted(await self._hand_over(draft, channel, draft.blocks), whole=True)
            except Rejected as rejection:
                refused = rejection.error not in TOO_LONG
        posted = await self._as_much_as_is_taken(draft, channel, charts.as_text(draft.blocks))
        if refused:
            logger.warning("Slack refused a chart in %s, so charts there go as text for a day.", way)
            self._chart_refused_at[way] = clock.now()
        return posted

    async def _as_much_as_is_taken(self, draft: Draft, channel: str, blocks: list[Json]) -> Posted:
        """Posts the blocks, cutting from the end while they are too long: what matters most comes first."""
        whole = True
        while True:
            try:
                return Posted(await self._hand_over(draft, channel, blocks), whole)
            except Rejected as rejection:
                if rejection.error not in TOO_LONG or len(blocks) <= 2:
                    raise
                logger.warning("Slack found a message of %d blocks too long, so it is cut.", len(blocks))
                blocks, whole = cut_short(blocks, len(blocks) * 3 // 4), False

    async def _hand_over(self, draft: Draft, channel: str, blocks: list[Json]) -> str | None:
        """Makes the call that suits the message's way to Slack. Gives a new post's ts."""
        message, call = draft.message, self._slack.call
        content = {"text": draft.text, "blocks": blocks}
        sender = {"username": draft.sender} if draft.sender else {}
        if message.via is Via.HOME:
            await call("views.publish", user_id=message.user_id, view={"type": "home", "blocks": blocks})
        elif message.response_url:
            place = {"replace_original": message.via is Via.REPLACEMENT, "response_type": "ephemeral"}
            await self._slack.respond(message.response_url, content | place | NO_PREVIEWS | {"parse": "none"})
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


def _may_pass_plainer(message: Message, trouble: Rejected | Unavailable) -> bool:
    return trouble.error in BAD_BLOCKS or (message.stuck and not isinstance(trouble, RateLimited))


def _way_of(message: Message) -> str:
    """Names the way that a message goes, since Slack may take a chart by one and not by another."""
    if message.via is Via.HOME:
        return "Home"
    return "private answers" if message.response_url else "messages"
