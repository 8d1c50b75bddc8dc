"""The last that was heard of a metric, for many goals at once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, ScalarSelect, bindparam, select
from sqlmodel import Session, col

from bot.lib import clock
from storage.queries import rows
from storage.tables import Reading, ReadingState, Workflow


class BriefReading(NamedTuple):
    """The few columns of a reading that freshness needs."""

    id: int
    value: float | None
    unavailable: str | None
    at: datetime
    day: date
    whole_day: bool
    received_at: datetime
    import_id: int | None
    typed_by: str | None
    # With labels, its value is only a part of the metric's.
    labels: str | None

    def fresh_from(self, workflow: Workflow) -> datetime:
        """When its freshness starts: at its time or its day's end, but never after its arrival."""
        taken = clock.start_of(self.day + clock.DAY, workflow.timezone) if self.whole_day else self.at
        return min(taken, self.received_at)


@dataclass(frozen=True)
class Latest:
    counted: BriefReading | None
    unavailable: BriefReading | None
    suspect: BriefReading | None
    # The first of those that are dated a little ahead, and do not count yet.
    ahead: BriefReading | None

    def heard(self, workflow: Workflow) -> BriefReading | None:
        """The newest that says anything of the metric: its value, or that it cannot be measured."""
        if self.counted and self.unavailable:
            return max(self.counted, self.unavailable, key=lambda each: (each.fresh_from(workflow), each.id))
        return self.counted or self.unavailable

    @property
    def doubted(self) -> float | None:
        """The value of the newest reading that is in doubt."""
        return self.suspect.value if self.suspect else None

    @property
    def next_to_count(self) -> datetime | None:
        return self.ahead.at - clock.SKEW if self.ahead else None


def _id_of_first(state: ReadingState, *more: ColumnElement[bool], order: Sequence[Any]) -> ScalarSelect[int]:
    its = col(Reading.workflow_id) == Workflow.id, col(Reading.metric) == bindparam("metric")
    in_state = select(col(Reading.id)).where(*its, col(Reading.state) == state, *more)
    return in_state.order_by(*order).limit(1).scalar_subquery()


_DUE = col(Reading.at) <= bindparam("due")
_NEWEST = col(Reading.at).desc(), col(Reading.id).desc()
_IDS = select(
    col(Workflow.id),
    _id_of_first(ReadingState.COUNTED, _DUE, order=_NEWEST),
    _id_of_first(ReadingState.UNAVAILABLE, _DUE, order=_NEWEST),
    _id_of_first(ReadingState.SUSPECT, order=_NEWEST),
    _id_of_first(ReadingState.COUNTED, ~_DUE, order=[col(Reading.at)]),
).where(col(Workflow.id).in_(bindparam("workflows")))
_HEARD = select(*(getattr(Reading, name) for name in BriefReading._fields)).where(
    col(Reading.id).in_(bindparam("ids"))
)


def latest_of_all(tx: Session, metric: str, workflow_ids: Collection[int]) -> dict[int, Latest]:
    found = rows(tx, _IDS, metric=metric, workflows=list(workflow_ids), due=clock.now() + clock.SKEW)
    wanted = [id for _, *ids in found for id in ids if id]
    heard = {row[0]: BriefReading(*row) for row in rows(tx, _HEARD, ids=wanted)}
    return {workflow_id: Latest(*map(heard.get, ids)) for workflow_id, *ids in found}


def latest_of(tx: Session, workflow: Workflow, metric: str) -> Latest:
    return latest_of_all(tx, metric, [workflow.id])[workflow.id]
