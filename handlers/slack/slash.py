"""/pulse. It answers by acknowledgement or response URL, and so works in channels that Pulse is not in."""

import asyncio
from collections.abc import Awaitable

from sqlmodel import Session

from blocks import charts, replies
from blocks.text import Json
from bot import inbox, outbox, shows
from bot.inbox import Typed
from bot.outbox import Address
from bot.settings import Settings
from handlers.slack import windows
from handlers.slack.arguments import tokens_of
from handlers.slack.conversation import Heard, answer, hear
from handlers.slack.faults import apology
from jobs import letters
from jobs.screens import refusal_as_show
from jobs.services import Services
from storage.tables import Message, Via

# Slack calls a command failed after three seconds, so a slower answer goes by its response URL.
PATIENCE_SECONDS = 2


async def respond(services: Services, command: Json) -> Json:
    typed = Typed(
        user=command["user_id"],
        channel=command["channel_id"],
        ts=command["trigger_id"],
        thread_ts=None,
        text=command.get("text") or "",
        direct=False,
        mentioned=True,
        slash=True,
    )
    if [token.lower() for token in tokens_of(typed.text)[:1]] in (["new"], ["edit"], ["autonomy"]):
        # The trigger lasts three seconds, so the window opens before anything is looked up.
        services.background.start(
            windows.open_with(services, command["trigger_id"], _as_window(services, typed))
        )
        return {}
    hearing = asyncio.create_task(hear(services, typed))
    await asyncio.wait([hearing], timeout=PATIENCE_SECONDS)
    to = Address(Via.RESPONSE, typed.user, response_url=command["response_url"])
    if not hearing.done():
        services.background.start(_answer_late(services, hearing, to))
        return {}
    try:
        return await services.database.write(_answer_at_once, services.settings, await hearing, to)
    except Exception:
        refusal = replies.say(refusal_as_show(apology()))
        return {"text": refusal.notification, "blocks": refusal.blocks}


async def _answer_late(services: Services, hearing: Awaitable[Heard], to: Address) -> None:
    try:
        await services.database.write(_answer, services.settings, await hearing, to)
    except Exception:
        await services.database.write(outbox.post, refusal_as_show(apology()), to)


def _answer_at_once(tx: Session, settings: Settings, heard: Heard, to: Address) -> Json:
    if not (message := _answer(tx, settings, heard, to)):
        return {}
    letter = letters.write_out(tx, message.id, settings)
    # Slack drops an acknowledgement that it refuses without a word, so a chart goes by the response URL.
    if letter and charts.any_in(letter.blocks):
        return {}
    message.due_at = None
    return {"text": letter.text, "blocks": letter.blocks} if letter else {}


def _answer(tx: Session, settings: Settings, heard: Heard, to: Address) -> Message | None:
    return outbox.post(tx, _shown(tx, settings, heard), to) if inbox.is_new(tx, heard.typed.key) else None


async def _as_window(services: Services, typed: Typed) -> Json:
    def build(tx: Session, heard: Heard) -> Json:
        inbox.is_new(tx, typed.key)
        return windows.showing(
            windows.screen_for(tx, services.settings, typed.user), _shown(tx, services.settings, heard)
        )

    return await services.database.write(build, await hear(services, typed))


def _shown(tx: Session, settings: Settings, heard: Heard) -> shows.Show:
    show = answer(tx, settings, heard).show or shows.Help()
    inbox.finish(tx, heard.typed, keep_words=isinstance(show, shows.Picker))
    return show
