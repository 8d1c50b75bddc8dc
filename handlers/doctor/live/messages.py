"""Posts, finds again, updates and deletes every kind of block."""

import secrets
from contextlib import AsyncExitStack
from dataclasses import replace

from blocks.kit import context
from blocks.text import Json
from bot.lib import phrases
from handlers.doctor.findings import Finding, Health
from handlers.doctor.live import samples
from handlers.doctor.live.files import shared
from handlers.doctor.live.visit import REPORT_IT, Stopped, Visit
from jobs.slack.poster import BAD_BLOCKS, carries

ABOUT = "Messages"
TEXT = "A test by pulse doctor, which deletes itself."
CHARTS_OFF = "set PULSE_CHARTS=false, and Pulse draws sparklines instead"


async def probe(visit: Visit) -> list[Finding]:
    """Tries all kinds in one message. A refusal need name no block, so after one each is tried alone."""
    user, found = await visit.admin(), []
    async with AsyncExitStack() as stack:
        try:
            image_id = await stack.enter_async_context(
                shared(visit, "Images", "pulse-doctor.png", samples.PNG)
            )
        except Stopped as no_image:
            image_id, found = None, [no_image.finding]
        return await _tried(visit, in_use(visit, samples.blocks(user, image_id)), found)


async def _tried(visit: Visit, kinds: dict[str, list[Json]], found: list[Finding]) -> list[Finding]:
    if together := await _refusal_of(visit, [block for each in kinds.values() for block in each]):
        alone = {kind: stop for kind, blocks in kinds.items() if (stop := await _refusal_of(visit, blocks))}
        found += [about_kind(kind, stop) for kind, stop in alone.items()] or [together.finding]
        kinds = {kind: blocks for kind, blocks in kinds.items() if kind not in alone}
    if kinds:
        says = f"Slack posted, updated and deleted these blocks: {phrases.listed(list(kinds))}."
        found.insert(0, Finding(ABOUT, Health.GOOD, says))
    return found


def in_use(visit: Visit, kinds: dict[str, list[Json]]) -> dict[str, list[Json]]:
    draws_charts = visit.services.settings.pulse_charts
    return {kind: blocks for kind, blocks in kinds.items() if draws_charts or kind != samples.CHART}


def about_kind(kind: str, stop: Stopped) -> Finding:
    """Names the kind of block that was refused. Charts alone can be turned off."""
    says = stop.finding.says.replace(REPORT_IT, CHARTS_OFF) if kind == samples.CHART else stop.finding.says
    return replace(stop.finding, about=f"{stop.finding.about}, {kind} block", says=says)


async def _refusal_of(visit: Visit, blocks: list[Json]) -> Stopped | None:
    """Gives Slack's refusal of the blocks. Any other failure ends the probe."""
    try:
        await _round_trip(visit, blocks)
    except Stopped as stop:
        if stop.error not in BAD_BLOCKS:
            raise
        return stop
    return None


async def _round_trip(visit: Visit, blocks: list[Json]) -> None:
    key, channel = secrets.token_hex(8), await visit.dm()
    stamped = [block | {"block_id": f"{key}.{place}"} for place, block in enumerate(blocks)]
    metadata = {"event_type": "pulse_message", "event_payload": {"key": key}}
    async with visit.posted(ABOUT, TEXT, stamped, username="Doctor Pulse", metadata=metadata) as ts:
        just_it = {"oldest": ts, "latest": ts, "inclusive": True, "include_all_metadata": True}
        history = await visit.call(ABOUT, "conversations.history", channel=channel, **just_it)
        we = await visit.services.slack.identity()
        if not any(we.posted(post) and carries(post, key) for post in history["messages"]):
            says = f"Pulse cannot find its own post again, so a lost reply would post twice. {REPORT_IT}."
            raise Stopped(Finding(ABOUT, Health.BROKEN, says))
        updated = [*stamped, context("Updated.")]
        await visit.call(
            ABOUT, "chat.update", channel=channel, ts=ts, text=TEXT, blocks=updated, parse="none"
        )
