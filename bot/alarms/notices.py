"""Sends alarms to people and channels. When many goals alarm together, each gets a few roundups."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, insert, select
from sqlmodel import Session, col

from bot.lib import clock
from bot.messages import outbox
from bot.messages.views import Alarms, Roundup, View
from storage.queries import for_each, rows
from storage.tables.alarms import Notice

JOINED_WITHIN = 5 * clock.MINUTE
# Within a burst, this many goals get a message of their own.
OWN_MESSAGES = 3
BURST = 15 * clock.MINUTE
GOALS_A_ROUNDUP = 20


class _Sent(NamedTuple):
    """A notice's row."""

    user_id: str
    workflow_id: int
    batch: int
    at: datetime
    roundup: str | None


_RECENT = (
    select(*(getattr(Notice, name) for name in _Sent._fields))
    .where(col(Notice.user_id).in_(bindparam("people")), col(Notice.at) > bindparam("since"))
    .order_by(col(Notice.id))
)
_ADD = insert(Notice)


def send(tx: Session, notices: Sequence[tuple[str, Alarms]]) -> set[int]:
    """Sends each person their alarms. Gives the batches that only joined a roundup that was already sent."""
    if not notices:
        return set()
    now, wanted, recent = clock.now(), defaultdict(list), defaultdict(list)
    for user_id, view in notices:
        wanted[user_id].append(view)
    for row in rows(tx, _RECENT, people=list(wanted), since=now - BURST):
        recent[row.user_id].append(_Sent(*row))
    posts: list[tuple[str, View]] = []
    sent: list[_Sent] = []
    for user_id, shows in wanted.items():
        for view, key in zip(shows, _roundups_for(shows, recent[user_id]), strict=True):
            sent.append(_Sent(user_id, view.goal, view.batch, now, key))
            if key is None:
                posts.append((user_id, view))
    known = {each.roundup for earlier in recent.values() for each in earlier}
    roundups = {each.roundup: each.user_id for each in sent if each.roundup}
    posts += [(user_id, Roundup(key=key)) for key, user_id in roundups.items() if key not in known]
    for_each(tx, _ADD, [each._asdict() for each in sent])
    outbox.tell_all(tx, posts)
    outbox.changed(tx, "roundup", *(key for key in roundups if key in known), news=True)
    return {each.batch for each in sent if each.roundup and each.roundup in known}


def _roundups_for(shows: Sequence[Alarms], recent: Sequence[_Sent]) -> list[str | None]:
    """The key of the roundup that each goes into, or None for a message of its own."""
    if len({each.goal for each in shows} | {each.workflow_id for each in recent}) <= OWN_MESSAGES:
        return [None] * len(shows)
    keys: list[str | None] = []
    last = [each for each in recent if each.roundup and each.roundup == recent[-1].roundup]
    if last and last[0].at > clock.now() - JOINED_WITHIN:
        keys += [last[0].roundup] * (GOALS_A_ROUNDUP - len(last))
    while len(keys) < len(shows):
        keys += [secrets.token_hex(8)] * GOALS_A_ROUNDUP
    return keys[: len(shows)]
