"""Typed messages: stored as they arrive, and answered from the inbox."""

import re
from pathlib import PurePath

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from blocks.text import Json
from bot.config.settings import Settings
from bot.inbox import inbox
from bot.inbox.inbox import Typed
from bot.inbox.slack_text import files_in, forwarded_in
from bot.lib import clock
from bot.messages import outbox, views
from bot.messages.outbox import Address
from bot.messages.people import person
from handlers.slack.conversation import ParsedMessage, Reply, answer, parse_message
from handlers.slack.errors import apology
from jobs.screens import refusal_as_view
from jobs.services import Services
from jobs.slack.directory import SLACKBOT
from jobs.slack.web_api import RateLimited, Unavailable
from pulse.errors import Refusal
from storage.tables import Membership, Message, Via

# Every other subtype is an edit, a deletion, an unfurl or Slack's own notice.
SENT_BY_A_PERSON = (None, "file_share", "thread_broadcast", "me_message")
# The last four cannot be read, but whoever sends one is to hear how to save it.
SPREADSHEETS = {"csv", "tsv", "tab", "xlsx", "xlsm", "xls", "ods", "numbers", "gsheet"}
TRIED_FOR = 10 * clock.MINUTE
NOT_LOOKED_UP = "Slack kept failing on your message, so I have not acted on it; please send it again."


def mention_of(user_id: str) -> re.Pattern[str]:
    return re.compile(rf"<@{user_id}(?:\|[^>]*)?>")


async def receive(services: Services, event: Json) -> None:
    if event.get("subtype") not in SENT_BY_A_PERSON or not all(map(event.get, ("user", "ts", "channel"))):
        return
    ours = (await services.slack.identity()).user_id
    if event["user"] == ours:
        return
    text, mentions = mention_of(ours).subn(" ", event.get("text") or "")
    direct = event.get("channel_type", "im" if event["channel"].startswith("D") else "") == "im"
    thread_ts = event.get("thread_ts") if event.get("thread_ts") != event["ts"] else None
    to_someone_else = text.lstrip().startswith("<@")
    files, forwarded, spreadsheets = files_in(event), forwarded_in(event), _spreadsheets_in(event)
    if not (
        direct or mentions or (thread_ts and (text.strip() or files or forwarded) and not to_someone_else)
    ):
        return
    where = {"channel": event["channel"], "ts": event["ts"], "thread_ts": thread_ts}
    where["through_an_app"] = bool(event.get("bot_id")) or event["user"] == SLACKBOT
    typed = Typed(
        user=event["user"],
        text=text.strip(),
        direct=direct,
        mentioned=mentions > 0,
        files=[each for each in files if each.id in spreadsheets],
        other_files=[each for each in files if each.id not in spreadsheets],
        forwarded=forwarded,
        **where,
    )
    await services.database.write(inbox.receive, typed)


def _spreadsheets_in(event: Json) -> set[str]:
    return {
        file.get("id")
        for file in event.get("files") or ()
        if {PurePath(file.get("name") or "").suffix.lower()[1:], file.get("filetype")} & SPREADSHEETS
    }


def reply_to(tx: Session, typed: Typed, reply: Reply) -> Message | None:
    if typed.slash:
        to = Address(Via.RESPONSE, typed.user, response_url=typed.response_url)
    elif typed.direct:
        to = Address(Via.DM, typed.user, typed.channel or None, typed.thread_ts)
    elif reply.personal:
        # Slack shows a private message in a thread only if that thread already has replies.
        to = Address(Via.EPHEMERAL, typed.user, typed.channel, typed.thread_ts)
    else:
        to = Address(Via.CHANNEL, typed.user, typed.channel, typed.thread_ts or typed.ts)
    inbox.finish(tx, typed, keep_words=isinstance(reply.view, views.Picker))
    return outbox.post(tx, reply.view, to) if reply.view else None


async def answer_next(services: Services, channel: str) -> None:
    if not (typed := await services.database.write(inbox.next_waiting, channel)):
        return
    try:
        await services.database.write(_answer, services.settings, await parse_message(services, typed))
    except Refusal as refusal:
        await services.database.write(_refuse, typed, refusal)
    except (RateLimited, OperationalError):
        raise
    except Unavailable:
        # An outage is waited out. A message that alone keeps failing must not hold up its channel.
        since = typed.late_from
        if not (since and clock.now() - since >= TRIED_FOR and await services.slack.is_up()):
            raise
        await services.database.write(_refuse, typed, Refusal(NOT_LOOKED_UP))
    except Exception:
        await services.database.write(_refuse, typed, apology())


def _answer(tx: Session, settings: Settings, parsed: ParsedMessage) -> None:
    reply_to(tx, parsed.typed, answer(tx, settings, parsed))


def _refuse(tx: Session, typed: Typed, refusal: Refusal) -> None:
    # Someone who may not use Pulse, and is only chatting in a goal's thread, is left in peace. A bot
    # could answer back for ever; but what a member sends through another app has a bot_id too.
    asked = (typed.direct or typed.mentioned) and not typed.through_an_app
    if asked or person(tx, typed.user).membership is Membership.MEMBER:
        reply_to(tx, typed, Reply(refusal_as_view(refusal), personal=True))
    else:
        inbox.finish(tx, typed, keep_words=False)
