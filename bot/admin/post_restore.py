"""Settles what was unfinished in a backup, by each queue's restore policy, and tells the owners."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlmodel import Session

from bot.lib import clock, phrases
from bot.workflows import log, uptime
from bot.workflows.queries import active
from storage.tables import Outage, Workflow

RESTORED = "I was restored from a backup"


@dataclass
class Undone:
    """What the policies so far have left undone."""

    # The decisions that were answered and not yet applied.
    answers: set[int] = field(default_factory=set)
    # For each goal whose owner must be told: how many of its actions were unfinished, if any.
    actions: Counter[int] = field(default_factory=Counter)

    def add(self, workflow: Workflow, approved_by: int | None) -> None:
        """Counts a run or a task. One that was approved is already counted with its answer."""
        self.actions[workflow.id] += approved_by not in self.answers


RestorePolicy = Callable[[Session, Undone], None]


def settle(tx: Session, policies: Iterable[RestorePolicy]) -> int:
    """Applies the policies in order. Gives how many runs, answers and tasks were unfinished."""
    undone, last_known = Undone(), uptime.last_sign(tx, uptime.RUNNING) or clock.now()
    for policy in policies:
        policy(tx, undone)
    # A move to another database forgets nothing, and gets no message.
    forgot = clock.now() - last_known >= uptime.WORTH_TELLING
    news = {
        workflow.id: _forgotten(workflow, last_known, left_undone=workflow.id in undone.actions)
        for workflow in tx.exec(active())
        if forgot or workflow.id in undone.actions
    }
    log.tell_each_daily(tx, news)
    _excuse_the_gap(tx, last_known)
    return undone.actions.total()


def _excuse_the_gap(tx: Session, last_known: datetime) -> None:
    """Records the time since the backup as an outage, untold, so that lost reports are nobody's fault."""
    if clock.now() - last_known >= uptime.SHORTEST_OUTAGE:
        tx.add(Outage(began_at=last_known, ended_at=clock.now()))
        uptime.sign(tx, uptime.RUNNING)
    uptime.sign(tx, uptime.RESTORED)


def _forgotten(workflow: Workflow, last_known: datetime, *, left_undone: bool) -> str:
    """Says what the restore forgot."""
    local = last_known.astimezone(ZoneInfo(workflow.timezone))
    when = f"{phrases.day(local.date(), clock.today(workflow.timezone))} at {local:%H:%M}"
    news = f"{RESTORED}, and know of no reading, answer, hold or pause after {when}."
    if left_undone:
        news += " What was unfinished or fell due since then, I have not run again."
    return news
