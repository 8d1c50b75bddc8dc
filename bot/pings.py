"""Most pings only say that a known route has started or succeeded once more. Many are stored at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, insert, update
from sqlmodel import Session, col, select

from bot import clock, runs
from bot.goals.lookup import active, look_at_alarms, spec_of
from storage.queries import for_each, rows
from storage.tables import Route, Run, RunStatus, Workflow

# With no alarm open, such a ping can neither raise nor end one. It only moves deadlines.
DEADLINES_MOVED_WITHIN = timedelta(seconds=5)

_PINGED = active().where(col(Workflow.ping_key).in_(bindparam("keys")))
_UNDER_WAY = (
    select(col(Run.ended_at).is_(None))
    .where(Run.workflow_id == Route.workflow_id, Run.route == Route.name)
    .order_by(*runs.LATEST_FIRST)
    .limit(1)
)
_ROUTES = select(col(Route.workflow_id), col(Route.name), col(Route.id), _UNDER_WAY.scalar_subquery()).where(
    col(Route.workflow_id).in_(bindparam("workflows")), col(Route.name).in_(bindparam("names"))
)
_KNOWN_RUNS = select(col(Run.workflow_id), col(Run.key)).where(
    col(Run.workflow_id).in_(bindparam("workflows")), col(Run.key).in_(bindparam("keys"))
)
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
    values: list[tuple[str, float]]
    body: str

    @property
    def may_be_routine(self) -> bool:
        return self.status in (RunStatus.STARTED, RunStatus.SUCCEEDED) and not self.values


def store_routine(tx: Session, pings: Sequence[Ping]) -> list[bool]:
    """Stores each that makes a new run from which nothing follows, and says which. The rest are untouched."""
    pinged = {each.ping_key: each for each in tx.exec(_PINGED, params={"keys": [each.key for each in pings]})}
    usual = {key: runs.only_route(workflow) for key, workflow in pinged.items()}
    ids = [workflow.id for workflow in pinged.values()]
    names = list({ping.route or usual.get(ping.key, "") for ping in pings})
    found = rows(tx, _ROUTES, workflows=ids, names=names)
    routes = {(workflow_id, name): id for workflow_id, name, id, _ in found}
    under_way = {id for _, _, id, is_under_way in found if is_under_way}
    rids = [ping.rid for ping in pings if ping.rid]
    known = set(map(tuple, rows(tx, _KNOWN_RUNS, workflows=ids, keys=rids) if rids else ()))

    now, stored, new_runs, heard = clock.now(), [], [], set()
    for ping in pings:
        workflow, name = pinged.get(ping.key), ping.route or usual.get(ping.key, "")
        route = routes.get((workflow.id, name)) if workflow else None
        ends = ping.status is RunStatus.SUCCEEDED
        if workflow is None or route is None or (ends and _has_chores(workflow)):
            stored.append(False)
            continue
        is_new = (workflow.id, ping.rid) not in known if ping.rid else not (ends and route in under_way)
        stored.append(is_new)
        if is_new:
            key, log = ping.rid or runs.unpaired_key(), runs.log_with(None, ping.body) or None
            run = {"workflow_id": workflow.id, "key": key, "route": name, "status": ping.status, "log": log}
            new_runs.append(run | {"started_at": now, "ended_at": now if ends else None})
            known.add((workflow.id, key))
            heard.add(route)
            under_way |= set() if ends else {route}
            look_at_alarms(tx, workflow, timedelta(0) if workflow.open_alarms else DEADLINES_MOVED_WITHIN)
    if new_runs:
        for_each(tx, _ADD_RUNS, new_runs)
        tx.connection().execute(_HEAR, {"routes": list(heard), "now": now})
    return stored


def _has_chores(workflow: Workflow) -> bool:
    return any(schedule.after for schedule in spec_of(workflow).schedules)
