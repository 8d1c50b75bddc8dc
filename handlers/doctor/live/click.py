"""Waits for one click, and opens a form with it. A running server hears the click, or else the doctor."""

import asyncio
import secrets
from contextlib import AsyncExitStack, suppress
from datetime import timedelta

from blocks import kit
from blocks.actions import Form, Target
from blocks.forms.inputs import form
from bot.lib import phrases
from handlers.doctor import button
from handlers.doctor.findings import Finding, Health
from handlers.doctor.live import samples
from handlers.doctor.live.stand_by import ABOUT, StandBy
from handlers.doctor.live.visit import Visit
from handlers.doctor.server import is_served
from handlers.doctor.slack import APPS
from handlers.slack.modals import PLACEHOLDER

LOOK_EVERY_SECONDS = 0.1
TEXT = "pulse doctor is waiting for one click, to see that it arrives."
ARRIVED = kit.modal("Pulse", [kit.section("Your click arrived. You can close this window.")])
NO_SERVER = "In HTTP mode only the server hears one; start `pulse serve`, and run this again beside it."


async def probe(visit: Visit) -> list[Finding]:
    if not visit.click_seconds:
        return [Finding(ABOUT, Health.NOTE, "It was not tried, because of --wait 0.")]
    user, token, nonce = await visit.admin(), visit.services.settings.slack_app_token, secrets.token_hex(8)
    async with AsyncExitStack() as stack:
        if not await is_served(visit.services):
            if not token:
                return [Finding(ABOUT, Health.UNKNOWN, NO_SERVER)]
            socket = StandBy(visit, token.get_secret_value())
            stack.push_async_callback(socket.close)
            await socket.open()
            stack.callback(asyncio.create_task(_give_way(visit, socket)).cancel)
        await stack.enter_async_context(visit.posted(ABOUT, TEXT, [kit.section(TEXT, button.drawn(nonce))]))
        visit.prompt(f"In Slack, open the DM from Pulse to {user}, and press “{button.LABEL}”.")
        if not (trigger_id := await _trigger(visit, user, nonce)):
            return [_no_click(visit)]
        await _open_a_form(visit, user, trigger_id)
    return [Finding(ABOUT, Health.GOOD, "It arrived, and Slack opened a form with every kind of input.")]


async def _give_way(visit: Visit, socket: StandBy) -> None:
    """Closes the socket if a server starts meanwhile. A server takes the store before it connects."""
    while not await is_served(visit.services):
        await asyncio.sleep(LOOK_EVERY_SECONDS)
    await socket.close()


async def _trigger(visit: Visit, user: str, nonce: str) -> str | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(visit.click_seconds):
            while not (found := await visit.services.database.read(button.trigger_of, user, nonce)):
                await asyncio.sleep(LOOK_EVERY_SECONDS)
            return found
    return None


async def _open_a_form(visit: Visit, user: str, trigger_id: str) -> None:
    window = (await visit.call(ABOUT, "views.open", trigger_id=trigger_id, view=PLACEHOLDER))["view"]["id"]
    inputs = form(Form.NEW, Target(), "A test", "Wait", samples.blocks(user)[samples.INPUT])
    try:
        await visit.call(ABOUT, "views.update", view_id=window, view=inputs | {"callback_id": "sample"})
    finally:
        await visit.call(ABOUT, "views.update", view_id=window, view=ARRIVED)


def _no_click(visit: Visit) -> Finding:
    settings = visit.services.settings
    if settings.slack_app_token:
        mend = "that Socket Mode is on, and that no other Pulse uses this app"
    else:
        mend = f"that its Request URL is {settings.url}/slack/events, and SLACK_SIGNING_SECRET"
    waited = phrases.exact_span(timedelta(seconds=visit.click_seconds))
    says = f"None arrived in {waited}. If you did click, check at {APPS} that Interactivity is on, {mend}."
    return Finding(ABOUT, Health.UNKNOWN, says)
