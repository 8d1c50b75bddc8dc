"""How much work is due in each queue, and how long the oldest of it has waited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Mapped
from sqlmodel import Session, col, select

from bot.lib import clock
from bot.wakeups.model_availability import HEAD_START, TURNS
from bot.workflows import uptime
from jobs.queue import Job
from storage.tables import Conversation, Launch, LaunchState, Message
from storage.tables.messages import Mail

LONG_OVERDUE = 15 * clock.MINUTE
# In these queues each failed try moves the deadline on. For each: which items are held, and since when.
HELD: dict[str, tuple[ColumnElement[bool], Mapped[Any]]] = {
    "outbox": (col(Message.held_since).is_not(None), col(Message.held_since)),
    "mail": (col(Mail.attempts) > 0, col(Mail.created_at)),
    TURNS: (
        (col(Conversation.failures) > 0) & col(Conversation.held_since).is_not(None),
        col(Conversation.held_since),
    ),
}


@dataclass(frozen=True)
class Backlog:
    due: int
    longest_wait: timedelta


def backlogs(tx: Session, jobs: Sequence[Job]) -> dict[str, Backlog]:
    """What fell due while Pulse was down has waited only since it came back."""
    now, back_at = clock.now(), uptime.last_came_back(tx)
    found = {}
    for topic, job in {job.topic: job for job in jobs}.items():
        waits = [now - clock.latest(since, back_at) for since in _due_since(tx, job)]
        found[topic] = Backlog(len(waits), max(waits, default=timedelta(0)))
    return found


def _due_since(tx: Session, job: Job) -> Iterator[datetime]:
    query = select(job.deadline).where(job.deadline <= clock.now(), job.key.is_not(None))
    if job.topic == "launches":
        # A run is due until it ends, and so are those behind it. It has a time limit of its own.
        running = select(Launch.workflow_id).where(Launch.state == LaunchState.RUNNING)
        query = query.where(job.key.not_in(running))
    if job.topic in HELD:
        is_held, since = HELD[job.topic]
        yield from tx.exec(select(since).where(job.deadline.is_not(None), is_held))
        query = query.where(~is_held)
    for deadline in tx.exec(query):
        dated_back = job.topic == TURNS and clock.now() - deadline >= HEAD_START
        yield deadline + HEAD_START if dated_back else deadline
