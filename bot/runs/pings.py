"""Stores pings. Most only say that a known route has started or succeeded, and those share a write."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import sqlalchemy
from sqlalchemy import bindparam, exists, insert, update
from sqlmodel import Session, and_, col, select

from bot.lib import clock
from bot.runs import run_readings, run_warnings, runs
from bot.runs.after_run import has_chores
from bot.runs.run_outcomes import BAD
from bot.runs.run_reports import RunReport
from bot.workflows.queries import active, look_at_alarms, spec_of
from pulse.labels import Labels, identity
from storage.queries import for_each, rows
from storage.tables import Launch, Route, Run, RunStatus, Workflow
from storage.tables.runs import RunOrigin

# With no alarm open, such a ping can neither raise nor end one. It only moves deadlines.
DEADLINES_MOVED_WITHIN = timedelta(seconds=5)

_PINGED = active().where(col(Workflow.ping_key).in_(bindparam("keys")))
_LATEST = select(Run.id).where(Run.workflow_id == Route.workflow_id, Run.route == Route.name)
_ROUTES = select(
    col(Route.workflow_id),
    col(Route.name),
    col(Route.id),
    _LATEST.order_by(*runs.LATEST_FIRST).limit(1).scalar_subquery(),
).where(col(Route.workflow_id).in_(bindparam("workflows")), col(Route.name).in_(bindparam("names")))
_IS_OPEN = col(Run.ended_at).is_(None)
_IS_BARE = and_(
    _IS_OPEN,
    col(Run.started_at) <= bindparam("now"),
    col(Run.log).is_(None),
    ~exists().where(col(Launch.run_id) == Run.id),
)
_RUNS = sqlalchemy.select(col(Run.workflow_id), col(Run.key), col(Run.id), col(Run.route), _IS_BARE)
_NAMED = _RUNS.where(col(Run.workflow_id).in_(bindparam("workflows")), col(Run.key).in_(bindparam("keys")))
_UNDER_WAY = _RUNS.where(col(Run.id).in_(bindparam("ids")), _IS_OPEN, col(Run.origin) == RunOrigin.UNPAIRED)
_END_RUNS = update(Run).where(col(Run.id) == bindparam("run"))
_ADD_RUNS = insert(Run)
_HEAR = (
    update(Route)
    .where(col(Route.id).in_(bindparam("routes")), col(Route.heard_at) < bindparam("now"))
    .values(heard_at=bindparam("now"))
)


@dataclass(frozen=True)
class Ping:
    key: str
    # None for a line of log, which changes no state.
    status: RunStatus | None
    error: str | None
    rid: str | None
    route: str | None
    values: list[tuple[str, float, Labels]]
    # The date or time of the values.
    at: str | None
    body: str
    warnings: list[str]

    @property
    def may_be_routine(self) -> bool:
        return self.status in (RunStatus.STARTED, RunStatus.SUCCEEDED) and not (self.values or self.warnings)


@dataclass(frozen=True)
class Reply:
    # What was left out, replaced or not counted.
    lines: Sequence[str] = ()
    # All that the ping brought was left out.
    in_vain: bool = False


def has_route(tx: Session, workflow_id: int, name: str) -> bool:
    """Whether a route of that name is planned, or has run."""
    if not (workflow := tx.get(Workflow, workflow_id)):
        return False
    spec = spec_of(workflow)
    planned = {*spec.routes, *(each.route for each in spec.schedules), *spec.watched_routes}
    return name in planned or any(rows(tx, _ROUTES, workflows=[workflow_id], names=[name]))


def record(tx: Session, workflow: Workflow, ping: Ping) -> Reply:
    """Stores whatever is sound in a ping."""
    run: Run | None
    if ping.status:
        report = RunReport(id="ping", status=ping.status, route=ping.route, error=ping.error, log=ping.body)
        # Its id is set after the checks, since a ping with none earns no warning.
        run = runs.record(tx, workflow, report.model_copy(update={"id": ping.rid}))
    elif run := runs.by_key(tx, workflow, ping.rid) if ping.rid else runs.latest(tx, workflow, ping.route):
        runs.add_to_log(run, ping.body)
    logged = bool(run and ping.body)
    # A run that is over did not take this ping's readings, unless the ping names it.
    if run and run.ended_at and not (ping.status or ping.rid):
        run = None
    receipt = run_readings.store(tx, workflow, _readings(ping, run))
    warnings = run_warnings.presentable([*ping.warnings, *receipt.left_out])
    if run:
        run_warnings.warn(tx, workflow, run, warnings)
    else:
        run_warnings.tell_owner(tx, workflow, None, "A ping was not stored in full.", warnings)
    of_the_run = run.warnings if run and ping.status else None
    in_vain = bool(warnings) and not (ping.status or logged or receipt.stored)
    return Reply([*(of_the_run or warnings), *receipt.remarks], in_vain)


def _readings(ping: Ping, run: Run | None) -> Iterator[dict[str, object]]:
    """With a rid, a retried ping adds nothing to a count. Lines of one run's log each add their own."""
    is_named = ping.rid and not ping.at and (ping.status or not run)
    # The ends of one run are one report, whatever outcome each gives.
    moment = RunStatus.SUCCEEDED if ping.status in BAD else ping.status
    seen = Counter[str]()
    for metric, value, labels in ping.values:
        name = metric + identity(labels)
        key = f"{ping.rid}:{moment}:{name}" + f":{seen[name]}" * bool(seen[name])
        seen[name] += 1
        yield {
            "metric": metric,
            "labels": labels,
            "value": value,
            "at": ping.at,
            "id": key if is_named else None,
            "run": run.key if run else None,
        }


class _Known(NamedTuple):
    """A run that a ping is about. With `is_bare`, it is open, and to end it nothing need be merged."""

    id: int = 0
    route: str = ""
    is_bare: bool = False


def store_routine(tx: Session, pings: Sequence[Ping]) -> list[bool]:
    """Stores the pings from which nothing follows, and says which they were. The rest are untouched."""
    batch = _Batch(tx, pings)
    stored = [batch.takes(ping) for ping in pings]
    batch.store()
    return stored


class _Batch:
    def __init__(self, tx: Session, pings: Sequence[Ping]) -> None:
        self._tx, self._now = tx, clock.now()
        pinged = tx.exec(_PINGED, params={"keys": [ping.key for ping in pings]}).all()
        self._workflows = {each.ping_key: each for each in pinged}
        ids = [each.id for each in pinged]
        names = {ping.route for ping in pings if ping.route} | set(map(runs.only_route, pinged))
        routes = rows(tx, _ROUTES, workflows=ids, names=list(names))
        self._routes = {(workflow_id, name): id for workflow_id, name, id, _ in routes}

        # By workflow, and by run id or, for the pings that give none, by route.
        self._named: dict[tuple[int, str], _Known] = {}
        self._under_way: dict[tuple[int, str], _Known] = {}
        if rids := [ping.rid for ping in pings if ping.rid]:
            found = rows(tx, _NAMED, workflows=ids, keys=rids, now=self._now)
            self._named = {(workflow_id, key): _Known(*run) for workflow_id, key, *run in found}
        if len(rids) < len(pings):
            found = rows(tx, _UNDER_WAY, ids=[latest for *_, latest in routes], now=self._now)
            self._under_way = {(workflow_id, run[1]): _Known(*run) for workflow_id, _, *run in found}

        self._new: list[dict[str, object]] = []
        self._ended: list[dict[str, object]] = []
        self._heard: set[int] = set()

    def takes(self, ping: Ping) -> bool:
        if not (workflow := self._workflows.get(ping.key)):
            return False
        route, ends = ping.route or runs.only_route(workflow), ping.status is RunStatus.SUCCEEDED
        if (workflow.id, route) not in self._routes or (ends and has_chores(workflow)):
            return False
        among, name = (self._named, ping.rid) if ping.rid else (self._under_way, route)
        known = among.get((workflow.id, name)) if ping.rid or ends else None
        log = runs.log_with(None, ping.body) or None
        said: dict[str, object] = {"status": ping.status, "ended_at": self._now if ends else None, "log": log}
        if known is None:
            which = {"workflow_id": workflow.id, "key": ping.rid or runs.unpaired_key(), "route": route}
            origin = RunOrigin.REPORT if ping.rid else RunOrigin.UNPAIRED
            self._new.append(which | said | {"origin": origin, "started_at": self._now})
        elif ends and known.is_bare and known.route == route:
            self._ended.append({"run": known.id} | said)
        else:
            return False
        # Whatever else is said of that run in this batch goes the long way.
        if known or ping.rid or not ends:
            among[workflow.id, name] = _Known()
        self._heard.add(self._routes[workflow.id, route])
        look_at_alarms(self._tx, workflow, timedelta(0) if workflow.open_alarms else DEADLINES_MOVED_WITHIN)
        return True

    def store(self) -> None:
        for_each(self._tx, _ADD_RUNS, self._new)
        for_each(self._tx, _END_RUNS, self._ended)
        if self._heard:
            self._tx.connection().execute(_HEAR, {"routes": list(self._heard), "now": self._now})
