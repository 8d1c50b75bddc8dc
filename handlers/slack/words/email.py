"""The word `email`, with which a person turns their own email on and off."""

import re
from dataclasses import dataclass
from typing import Literal

from bot.config.smtp import is_address
from bot.lib.validation import shown
from bot.messages import mailboxes
from bot.messages.views import Say, View
from bot.reports import digest
from bot.workflows.queries import in_the_care_of, owned_by
from handlers.slack.arguments import DigestOrder, Tokens, digest_order
from handlers.slack.words import digests
from handlers.slack.words.word import Call
from pulse.errors import Conflict, Refusal

USAGE = "Write `email you@example.com`, `email digest 08:00`, `email daily off` or `email off`."
NO_SERVER = "This Pulse sends no email; ask whoever runs it to set PULSE_SMTP_URL."
IS_OFF = (
    "Email is off. For your daily message or the digest by email, say `/pulse email you@example.com`; "
    "I mail a code there first."
)


@dataclass(frozen=True)
class MailOrder:
    verb: Literal["show", "address", "code", "off", "daily"]
    value: str = ""


def order(tokens: Tokens) -> MailOrder | DigestOrder:
    words = [token.lower() for token in tokens]
    match words:
        case []:
            return MailOrder("show")
        case ["off" | "stop"]:
            return MailOrder("off")
        case ["on"] | ["daily"] | ["daily", "on" | "off"]:
            return MailOrder("daily", words[-1])
        case ["digest", "now" | "off"]:
            return digest_order(words[1:])
        case ["digest", *rest]:
            return digest_order(["here", *(rest[1:] if rest[:1] == ["on"] else rest)])
        case [address] | ["on" | "to", address] if "@" in address:
            if not is_address(tokens[-1]):
                raise Refusal(f"I cannot mail {shown(tokens[-1])}; give an address like you@example.com.")
            return MailOrder("address", tokens[-1])
    if re.fullmatch(r"[0-9]+", code := "".join(words)):
        return MailOrder("code", code)
    raise Refusal(USAGE)


def email(call: Call) -> View:
    tx, user_id, asked = call.tx, call.who.id, call.argument
    if asked == MailOrder("off"):
        mailboxes.turn_off(tx, user_id)
        return Say(text="Email is off. I have forgotten your address, and earlier links no longer work.")
    if call.settings.mail_server is None:
        raise Conflict(NO_SERVER)
    if isinstance(asked, DigestOrder):
        return _digest(call, digests.order_of(call))
    if asked.verb == "address":
        mailboxes.claim(tx, user_id, asked.value)
    elif asked.verb == "code":
        mailboxes.confirm(tx, user_id, asked.value)
    elif asked.verb == "daily":
        mailboxes.require_confirmed(tx, user_id).daily = asked.value != "off"
    return _state(call)


def _digest(call: Call, asked: DigestOrder) -> View:
    tx, user_id = call.tx, call.who.id
    address = mailboxes.require_confirmed(tx, user_id).address
    if asked.verb == "now":
        digests.send_now(call, user_id)
        return Say(text=f"The digest is on its way to `{address}`.")
    if asked.verb == "here":
        digests.schedule(call, user_id, asked)
    elif digest.in_channel(tx, user_id):
        digest.cancel(tx, user_id)
    return _state(call)


def _state(call: Call) -> Say:
    lines = []
    if claimed := mailboxes.awaited(call.tx, call.who.id):
        lines.append(f"A code is on its way to `{claimed}`. Within the hour, say `/pulse email CODE`.")
    if mailbox := mailboxes.confirmed(call.tx, call.who.id):
        lines += [
            f"{'Until then, email' if claimed else 'Email'} goes to `{mailbox.address}`.",
            f"• Your daily message: {_daily_state(call, wanted=mailbox.daily)}",
            f"• The digest: {_digest_state(call)}",
            "`email off` stops it all.",
        ]
    return Say(text="\n".join(lines) or IS_OFF)


def _daily_state(call: Call, *, wanted: bool) -> str:
    if not wanted:
        return "off. `email daily on` starts it."
    if not (owned_by(call.tx, call.who.id) or in_the_care_of(call.tx, call.who.id)):
        return "on, but it goes to a goal’s owner, and you own none yet."
    return "on, whenever Slack gets one. `email daily off` stops it."


def _digest_state(call: Call) -> str:
    if not (theirs := digest.in_channel(call.tx, call.who.id)):
        return "off. `email digest 08:00` starts it."
    which = digest.scope(call.tx, theirs)
    return f"every {digest.times(theirs)}, of {which}. `email digest off` stops it."
