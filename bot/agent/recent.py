"""The stretch of time that the agent's facts are about, and the runs in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import sqlalchemy
from sqlmodel import Session, col, select

from bot.lib import clock
from bot.wakeups.agent_queue import last_checked
from storage.queries import first
from storage.tables import Review, Run, Workflow

FORTNIGHT = 14 * clock.DAY
_COLUMNS = (Run.id, Run.key, Run.route, Run.status, Run.started_at, Run.ended_at, Run.error, Run.cost_usd)


@dataclass(frozen=True)
class Period:
    start: datetime
    words: str


@dataclass
class Facts:
    tx: Session
    workflow: Workflow
    for_review: bool

    @cached_property
    def period(self) -> Period:
        """The time since the last check. A review follows that check, so it goes back to the last review."""
        if self.for_review:
            last, words = self._last_review(), "since the last review"
        else:
            last, words = last_checked(self.tx, self.workflow), "since the last check"
        if last is None:
            return Period(clock.now() - clock.WEEK, "in 7 days")
        if last < clock.now() - FORTNIGHT:
            return Period(clock.now() - FORTNIGHT, "in 14 days")
        return Period(last, words)

    @property
    def since(self) -> datetime:
        return self.period.start

    @cached_property
    def runs(self) -> Sequence[Any]:
        """The last fortnight's, newest first, without their logs."""
        query = (
            sqlalchemy.select(*map(col, _COLUMNS))
            .where(col(Run.workflow_id) == self.workflow.id, col(Run.started_at) > clock.now() - FORTNIGHT)
            .order_by(col(Run.started_at).desc(), col(Run.id).desc())
        )
        return self.tx.connection().execute(query).all()

    @cached_property
    def new_runs(self) -> list[Any]:
        """Those that ended in the period, and those that have not ended."""
        return [run for run in self.runs if run.ended_at is None or run.ended_at >= self.since]

    def _last_review(self) -> datetime | None:
        finished = select(Review.began_at).where(
            Review.workflow_id == self.workflow.id, col(Review.ended_at).is_not(None), ~col(Review.partial)
        )
        return first(self.tx, finished.order_by(col(Review.began_at).desc()))
