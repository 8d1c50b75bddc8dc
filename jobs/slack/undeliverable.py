"""A message that Slack will not take goes another way if there is one. Otherwise an admin is told."""

import logging

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.lib.retry import RetryPolicy
from bot.messages import outbox
from bot.messages.outbox import Address
from bot.messages.people import person
from bot.messages.views import DigestPage, Say, goal_of, read_view
from jobs.slack import outgoing
from pulse.errors import PERSON
from storage.queries import first
from storage.tables import Membership, Message, Via

logger = logging.getLogger(__name__)

SHARED = "shared_with_another_organisation"
FAULT = "a fault in Pulse"
UNDRAWN = (
    "I have a message for you that a fault of mine keeps me from showing, and it may be bad news. "
    "`status` says where things stand."
)
CHANNEL_MENDS = {
    SHARED: "it is shared with another organisation; {move}",
    "not_in_channel": "I am not in it; `/invite @Pulse` there",
    "channel_not_found": "I am not in it, or it is gone; `/invite @Pulse` there",
    "is_archived": "it is archived; {move}",
}
# While it goes on failing in the same way, it is told only the once.
SAME_TROUBLE_WITHIN = 2 * clock.DAY
REFUSED_DM_RETRY = RetryPolicy(first_wait=5 * clock.MINUTE, give_up_after=outgoing.KEPT_FOR)


def give_up(tx: Session, message_id: int, error: str) -> None:
    """Gives up this way of delivering it. A member's DM has no other, so it is kept and tried again."""
    message = tx.get_one(Message, message_id)
    member = message.user_id and person(tx, message.user_id).membership is Membership.MEMBER
    in_their_dm = message.via is Via.DM and not message.thread_ts
    if message.ts and message.news:
        outgoing.post_afresh(message)
    elif message.ts:
        logger.warning("A message to %s can no longer be edited: %s", message.lane, error)
        outgoing.drop(tx, message.id, error)
    elif member and not in_their_dm and message.via is not Via.HOME:
        outgoing.readdress(tx, message.id, Address(Via.DM, message.user_id))
    else:
        logger.warning("A message to %s cannot be delivered: %s", message.lane, error)
        _tell(tx, message, error)
        if member and in_their_dm and outgoing.held_for(message) < REFUSED_DM_RETRY.give_up_after:
            message.stuck, message.failure = True, error
            outgoing.put_off(message, REFUSED_DM_RETRY.wait(message.attempts + 1))
        else:
            outgoing.drop(tx, message.id, error)


def _tell(tx: Session, message: Message, error: str) -> None:
    # A failed word to an admin must not cause another.
    if message.failure == error or isinstance(view := read_view(message.view), Say):
        return
    reader = message.user_id if message.via is Via.DM else None
    if reader and error == FAULT:
        outbox.tell(tx, reader, Say(text=UNDRAWN, goal=goal_of(view)))
    failed = select(Message.id).where(
        Message.lane == message.lane, Message.failure == error, col(Message.ts).is_(None)
    )
    if not first(tx, failed.where(Message.created_at > clock.now() - SAME_TROUBLE_WITHIN)):
        outbox.tell_admins(tx, _report(message, error), but=reader)


def _report(message: Message, error: str) -> Say:
    if error == FAULT:
        reader = (message.channel if message.via is Via.CHANNEL else message.user_id) or ""
        return Say(text=f"I could not draw a message for {PERSON}; my log has the fault.", people=[reader])
    if message.via is Via.HOME:
        mend = "In the app’s settings, under App Home, check that the Home tab is on."
        text = f"I cannot show {PERSON} my Home tab: Slack says {error}. {mend}"
        return Say(text=text, people=[message.user_id or ""])
    if message.user_id:
        mend = "If they have left, give their goals a new owner with `/pulse transfer`."
        return Say(text=f"I cannot reach {PERSON}: Slack says {error}. {mend}", people=[message.user_id])
    is_digest = isinstance(read_view(message.view), DigestPage)
    what, word = ("the digest", "digest here") if is_digest else ("alarms", "alerts here GOAL")
    why = CHANNEL_MENDS.get(error, "Slack says {error}").format(
        error=error, move=f"move {what} with `/pulse {word}`"
    )
    return Say(text=f"I could not post {what} in {PERSON}: {why}.", people=[message.channel or ""])
