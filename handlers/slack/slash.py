"""/pulse. It answers by acknowledgement or response URL, and so works in channels that Pulse is not in."""

import asyncio
from datetime import datetime, timedelta

from sqlmodel import Session

from blocks import charts, replies
from blocks.text import Json
from bot.config.settings import Settings
from bot.inbox import inbox
from bot.inbox.inbox import Typed
from bot.lib import clock
from bot.messages import views
from handlers.slack import modals
from handlers.slack.arguments import tokens_of
from handlers.slack.conversation import ParsedMessage, answer, parse_message
from handlers.slack.errors import apology
from handlers.slack.messages import reply_to
from handlers.slack.words import WORDS, help_page
from jobs.screens import refusal_as_view
from jobs.services import Services
from jobs.slack import outgoing

# Slack calls a command failed after three seconds, and drops what a later acknowledgement says.
PATIENCE_SECONDS = 2
ACKNOWLEDGED_WITHIN = timedelta(seconds=2.5)


async def respond(services: Services, command: Json) -> Json:
    now = clock.now()
    typed = Typed(
        user=command["user_id"],
        channel=command["channel_id"],
        ts=command["trigger_id"],
        thread_ts=None,
        text=command.get("text") or "",
        direct=False,
        mentioned=True,
        slash=True,
        response_url=command["response_url"],
        commanded_at=now,
    )
    word = WORDS.get("".join(tokens_of(typed.text)[:1]).lower())
    if word and word.opens_form:
        # The trigger lasts three seconds, so the modal opens before anything is looked up.
        services.background.start(_in_a_modal(services, typed))
        return {}
    try:
        return await _answer_or_store(services, typed, now + ACKNOWLEDGED_WITHIN)
    except Exception:
        refusal = replies.say(refusal_as_view(apology()))
        return {"text": refusal.notification, "blocks": refusal.blocks}


async def _answer_or_store(services: Services, typed: Typed, deadline: datetime) -> Json:
    """Answers at once, or leaves the command in the inbox if Slack is slow to answer Pulse's questions."""
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            parsed = await parse_message(services, typed)
    except TimeoutError:
        await services.database.write(inbox.receive, typed)
        return {}
    return await services.database.write(_answer_at_once, services.settings, parsed, deadline)


def _answer_at_once(tx: Session, settings: Settings, parsed: ParsedMessage, deadline: datetime) -> Json:
    """Gives the acknowledgement. A reply that it cannot carry stays in the outbox, for the response URL."""
    if not inbox.is_new(tx, parsed.typed.key):
        return {}
    message = reply_to(tx, parsed.typed, answer(tx, settings, parsed))
    letter = outgoing.write_out(tx, message.id, settings) if message else None
    # Slack drops an acknowledgement that it refuses without a word, and it may refuse a chart.
    if letter is None or charts.any_in(letter.blocks) or clock.now() > deadline:
        return {}
    letter.message.due_at = None
    return {"text": letter.text, "blocks": letter.blocks}


async def _in_a_modal(services: Services, typed: Typed) -> None:
    if not await modals.open_with(services, typed.ts, _contents(services, typed)):
        # The inbox answers with a button, whose click brings a fresh trigger.
        await services.database.write(inbox.receive, typed)


async def _contents(services: Services, typed: Typed) -> Json:
    def build(tx: Session, parsed: ParsedMessage) -> Json:
        inbox.is_new(tx, typed.key)
        view = answer(tx, services.settings, parsed).view or help_page()
        inbox.finish(tx, typed, keep_words=isinstance(view, views.Picker))
        return modals.showing(modals.screen_for(tx, services.settings, typed.user), view)

    return await services.database.write(build, await parse_message(services, typed))
