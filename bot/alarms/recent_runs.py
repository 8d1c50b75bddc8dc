"""The last runs of the routes that need a closer look, for many workflows in one query."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, bindparam, case, func, select, union_all
from sqlalchemy.orm import Mapped
from sqlmodel import Session, col

from storage.queries import rows
from storage.tables import Route, Run, RunStatus
from storage.tables.runs import FailureState, RunOrigin

EVER = datetime.fromtimestamp(0, UTC)
# A run that has started, of which no survey has yet made anything.
IS_AWAITED = (
    col(Run.ended_at).is_(None) & (Run.status == RunStatus.STARTED) & (Run.failure_state == FailureState.NEW)
)


@dataclass(slots=True)
class BriefRun:
    """The columns of a run that the checks need."""

    id: int
    origin: RunOrigin
    status: RunStatus
    failure_state: FailureState
    started_at: datetime
    ended_at: datetime | None
    error: str | None
    # Only of a run that went badly.
    log: str | None

    @property
    def is_awaited(self) -> bool:
        return self.status is RunStatus.STARTED and self.failure_state is FailureState.NEW


@dataclass
class RecentRuns:
    # The last to end comes first.
    ended: list[BriefRun] = field(default_factory=list)
    # Those that are awaited, or began no earlier than the ended ones. The first to start comes first.
    unended: list[BriefRun] = field(default_factory=list)


_HAS_ENDED = col(Run.ended_at).is_not(None) & ~col(Run.stopped)


def _of_the_earliest(time: Mapped[datetime] | Mapped[datetime | None]) -> ColumnElement[datetime]:
    its = select(time).where(
        col(Run.workflow_id) == Route.workflow_id, col(Run.route) == Route.name, _HAS_ENDED
    )
    last_first = its.order_by(col(Run.ended_at).desc(), col(Run.id).desc())
    return func.coalesce(last_first.offset(bindparam("skipped")).limit(1).scalar_subquery(), EVER)


_SINCE = (
    select(col(Route.id), col(Route.workflow_id), col(Route.name))
    .add_columns(_of_the_earliest(col(Run.ended_at)).label("ended"))
    .add_columns(_of_the_earliest(col(Run.started_at)).label("started"))
    .where(col(Route.id).in_(bindparam("routes")))
    .cte()
    # Or the times would be looked up again for each run.
    .prefix_with("MATERIALIZED")
)
_RUNS = (
    select(_SINCE.c.id, *(getattr(Run, name) for name in BriefRun.__slots__[:-1]))
    .add_columns(case((col(Run.status) != RunStatus.SUCCEEDED, col(Run.log))))
    .where(col(Run.workflow_id) == _SINCE.c.workflow_id, col(Run.route) == _SINCE.c.name)
)
_RECENT = union_all(
    _RUNS.where(col(Run.ended_at) >= _SINCE.c.ended, ~col(Run.stopped)),
    _RUNS.where(col(Run.ended_at).is_(None), IS_AWAITED | (col(Run.started_at) >= _SINCE.c.started)),
)


def of_routes(tx: Session, route_ids: Collection[int], most: int) -> defaultdict[int, RecentRuns]:
    """By route. Each has its last `most` ended runs, and any that ended at the same moment as those."""
    found = defaultdict[int, RecentRuns](RecentRuns)
    for route_id, *columns in (
        rows(tx, _RECENT, routes=list(route_ids), skipped=most - 1) if route_ids else ()
    ):
        run = BriefRun(*columns)
        (found[route_id].ended if run.ended_at else found[route_id].unended).append(run)
    for each in found.values():
        each.ended.sort(key=lambda run: (run.ended_at, run.id), reverse=True)
        each.unended.sort(key=lambda run: (run.started_at, run.id))
    return found
