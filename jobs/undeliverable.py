"""A message that Slack will not take goes another way if there is one. Otherwise an admin is told."""

import logging

from sqlmodel import Session, col, select

from bot import clock, outbox
from bot.errors import PERSON
from bot.outbox import Address
from bot.people import person
from bot.shows import Say, read_show
from jobs import letters
from storage.queries import first
from storage.signals import signal
from storage.tables import Membership, Message, Via

logger = logging.getLogger(__name__)

SHARED = "shared_with_another_organisation"
CHANNEL_MENDS = {
    SHARED: "it is shared with another organisation; move the digest with `/pulse digest here`",
    "not_in_channel": "I am not in it; `/invite @Pulse` there",
    "channel_not_found": "I am not in it, or it is gone; `/invite @Pulse` there",
    "is_archived": "it is archived; move the digest with `/pulse digest here`",
}
# While it goes on failing in the same way, it is told only the once.
SAME_TROUBLE_WITHIN = 2 * clock.DAY


def give_up(tx: Session, message_id: int, error: str) -> None:
    message = tx.get_one(Message, message_id)
    member = message.user_id and person(tx, message.user_id).membership is Membership.MEMBER
    last_resort = message.via is Via.HOME or (message.via is Via.DM and not message.thread_ts)
    if member and message.ts is None and not last_resort:
        letters.readdress(tx, message.id, Address(Via.DM, message.user_id))
        signal(tx, "outbox")
        return
    logger.warning("A message to %s was given up: %s", message.lane, error)
    failed = select(Message.id).where(
        Message.lane == message.lane, Message.failure == error, col(Message.ts).is_(None)
    )
    told = first(tx, failed.where(Message.created_at > clock.now() - SAME_TROUBLE_WITHIN))
    letters.drop(tx, message.id, error)
    # A failed redraw loses nothing new, and a failed word to an admin must not cause another.
    if message.ts is None and not told and not isinstance(read_show(message.show), Say):
        outbox.tell_admins(
            tx, _report(message, error), but=message.user_id if message.via is Via.DM else None
        )


def _report(message: Message, error: str) -> Say:
    if message.via is Via.HOME:
        mend = "In the app’s settings, under App Home, check that the Home tab is on."
        return Say(
            text=f"I cannot show {PERSON} my Home tab: Slack says {error}. {mend}",
            people=[message.user_id or ""],
        )
    if message.user_id:
        mend = "If they have left, give their goals a new owner with `/pulse transfer`."
        return Say(text=f"I cannot reach {PERSON}: Slack says {error}. {mend}", people=[message.user_id])
    why = CHANNEL_MENDS.get(error, f"Slack says {error}")
    return Say(text=f"I could not post the digest in {PERSON}: {why}.", people=[message.channel or ""])
