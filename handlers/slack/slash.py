"""/pulse. Its answer travels in the acknowledgement, so it works in channels that Pulse is not in."""

from sqlmodel import Session

from blocks import replies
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
from storage.tables import Via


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
    if [token.lower() for token in tokens_of(typed.text)[:1]] in (["new"], ["edit"]):
        # The trigger lasts three seconds, so the window opens before anything is looked up.
        services.background.start(
            windows.open_with(services, command["trigger_id"], _as_window(services, typed))
        )
        return {}
    try:
        return await services.database.write(
            _answer, services.settings, await hear(services, typed), command["response_url"]
        )
    except Exception:
        refusal = replies.say(refusal_as_show(apology()))
        return {"text": refusal.notification, "blocks": refusal.blocks}


def _answer(tx: Session, settings: Settings, heard: Heard, response_url: str) -> Json:
    if not inbox.is_new(tx, heard.typed.key):
        return {}
    show = _shown(tx, settings, heard)
    message = outbox.post(tx, show, Address(Via.RESPONSE, heard.typed.user, response_url=response_url))
    letter = letters.write_out(tx, message.id, settings)
    message.due_at = None
    return {"text": letter.text, "blocks": letter.blocks} if letter else {}


async def _as_window(services: Services, typed: Typed) -> Json:
    def build(tx: Session, heard: Heard) -> Json:
        inbox.is_new(tx, typed.key)
        return windows.showing(
            windows.screen_for(tx, services.settings, typed.user), _shown(tx, services.settings, heard)
        )

    return await services.database.write(build, await hear(services, typed))


def _shown(tx: Session, settings: Settings, heard: Heard) -> shows.Show:
    show = answer(tx, settings, heard).show
    inbox.finish(tx, heard.typed, keep_words=isinstance(show, shows.Picker))
    return show
