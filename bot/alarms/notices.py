"""Sends alarms to people."""

from collections.abc import Sequence

from sqlmodel import Session

from bot import clock, outbox
from bot.shows import Alarms

JOINED_WITHIN = 5 * clock.MINUTE


def send(tx: Session, notices: Sequence[tuple[str, Alarms]]) -> set[int]:
    """Gives the batches that only joined a message that was already sent."""
    outbox.tell_all(tx, notices)
    return set()
