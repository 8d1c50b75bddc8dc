"""The runs and routes that a batch of reports is about, read in a few queries and written in a few."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy
from sqlalchemy import bindparam, insert, update
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from bot.lib import clock
from storage.queries import rows
from storage.tables import Route, Run, RunStatus
from storage.tables.runs import FailureState, RunOrigin

# A workflow's id, and a run's key or a route's name.
Name = tuple[int, str]

LATEST_FIRST = col(Run.started_at).desc(), col(Run.id).desc()

_LATEST = aliased(Run)
_LATEST_OF = (
    select(col(Run.key), col(Run.started_at), col(Run.ended_at).is_(None))
    .where(Run.workflow_id == bindparam("workflow"), Run.route == bindparam("route"))
    .order_by(*LATEST_FIRST)
    .limit(1)
)
_LATEST_ID = (
    select(Run.id)
    .where(Run.workflow_id == Route.workflow_id, Run.route == Route.name)
    .order_by(*LATEST_FIRST)
    .limit(1)
    .correlate(Route)
)
_ROUTES = (
    sqlalchemy.select(col(Route.workflow_id), col(Route.name), col(Route.id), col(Route.heard_at))
    .add_columns(col(_LATEST.key), col(_LATEST.started_at), col(_LATEST.ended_at).is_(None))
    .outerjoin(_LATEST, col(_LATEST.id) == _LATEST_ID.scalar_subquery())
    .where(col(Route.workflow_id).in_(bindparam("workflows")), col(Route.name).in_(bindparam("names")))
)
_RUNS = select(Run).where(
    col(Run.workflow_id).in_(bindparam("workflows")), col(Run.key).in_(bindparam("names"))
)
_ADD = insert(Run).returning(Run).execution_options(render_nulls=True)
_HEAR = update(Route).where(col(Route.id).in_(bindparam("routes")))


@dataclass
class NewRun:
    """A run that is about to be stored, at a hundredth of the cost of a `Run`. The fields are `Run`'s."""

    workflow_id: int
    key: str
    origin: RunOrigin
    route: str
    started_at: datetime
    status: RunStatus = RunStatus.STARTED
    ended_at: datetime | None = None
    stopped: bool = False
    failure_state: FailureState = FailureState.NEW
    error: str | None = None
    log: str | None = None
    cost_usd: float | None = None
    steps: list[dict[str, Any]] = field(default_factory=list)


@dataclass(slots=True)
class _Route:
    # None until it is stored.
    id: int | None = None
    heard_at: datetime | None = None
    # Of the run that started last.
    key: str | None = None
    started_at: datetime | None = None
    may_be_open: bool = False


class RunBatch:
    """Shows its own changes at once. Other queries see them after `save`."""

    def __init__(self, tx: Session) -> None:
        self.tx = tx
        self._runs: dict[Name, Run | None] = {}
        self._new: dict[Name, NewRun] = {}
        self._routes: dict[Name, _Route] = {}
        self._heard: dict[Name, datetime] = {}

    def read_ahead(self, runs: Collection[Name], routes: Collection[Name]) -> None:
        """Only saves queries: whatever else is asked for is read then."""
        self._read_routes(routes)
        under_way = [
            (id, each.key) for (id, _), each in self._routes.items() if each.key and each.may_be_open
        ]
        self._read_runs([*runs, *under_way])

    def run(self, name: Name) -> Run | NewRun | None:
        return self._new.get(name) or self.stored(name)

    def stored(self, name: Name) -> Run | None:
        if name not in self._runs:
            self._read_runs([name])
        return self._runs[name]

    def knows(self, route: Name) -> bool:
        return self._route(route).heard_at is not None

    def latest(self, route: Name) -> str | None:
        """The key of the route's run that started last."""
        return self._route(route).key

    def under_way(self, route: Name) -> Run | NewRun | None:
        """That run, unless it has ended."""
        known = self._route(route)
        run = self.run((route[0], known.key)) if known.key and known.may_be_open else None
        return run if run and run.ended_at is None else None

    def add(self, run: NewRun) -> None:
        self._new[run.workflow_id, run.key] = run
        known = self._route((run.workflow_id, run.route))
        if known.started_at is None or known.started_at <= run.started_at:
            known.key, known.started_at, known.may_be_open = run.key, run.started_at, True

    def hear(self, route: Name, at: datetime) -> None:
        known = self._route(route)
        if known.heard_at is None or known.heard_at < at:
            known.heard_at = self._heard[route] = at

    def save(self) -> None:
        """Also forgets which runs started last, so call it after a run's start or route has changed."""
        if self._new:
            added = self.tx.scalars(_ADD, [vars(each) for each in self._new.values()])
            self._runs |= {(run.workflow_id, run.key): run for run in added}
        heard = defaultdict(list)
        for (workflow_id, name), at in self._heard.items():
            if id := self._routes[workflow_id, name].id:
                heard[at].append(id)
            else:
                self.tx.add(Route(workflow_id=workflow_id, name=name, heard_at=at, added_at=clock.now()))
        for at, ids in heard.items():
            self.tx.connection().execute(_HEAR, {"routes": ids, "heard_at": at})
        self._new, self._routes, self._heard = {}, {}, {}

    def _route(self, name: Name) -> _Route:
        if name not in self._routes:
            self._read_routes([name])
        return self._routes[name]

    def _read_routes(self, names: Collection[Name]) -> None:
        found = {row[:2]: row[2:] for row in rows(self.tx, _ROUTES, **_among(names))} if names else {}
        for id, name in set(names) - found.keys():
            # A route that is no longer expected keeps its runs.
            for latest in rows(self.tx, _LATEST_OF, workflow=id, route=name):
                found[id, name] = None, None, *latest
        self._routes = {name: _Route(*found.get(name, ())) for name in names} | self._routes

    def _read_runs(self, names: Collection[Name]) -> None:
        found = self.tx.exec(_RUNS, params=_among(names)) if names else ()
        self._runs |= dict.fromkeys(names) | {(run.workflow_id, run.key): run for run in found}


def _among(names: Collection[Name]) -> dict[str, object]:
    return {"workflows": list({id for id, _ in names}), "names": list({name for _, name in names})}
