"""Pauses and resumes one job. While it is paused it raises no alarm, and its schedule starts no run."""

from sqlmodel import Session, col, select

from bot.alarms import ledger
from bot.lib import clock
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import Conflict, NotFound
from storage.queries import first, insert
from storage.tables import Person, Route, Workflow
from storage.tables.runs import NEVER_HEARD


def pause(tx: Session, workflow: Workflow, name: str, who: Person) -> None:
    """Its alarms close. If the trouble is still there when it is resumed, that is a new alarm."""
    route = _route(tx, workflow, name)
    if route is None and not any(each.route == name for each in spec_of(workflow).schedules):
        raise NotFound(f"{workflow.name} no longer has that job; `jobs {workflow.slug}` lists those it has.")
    if route and route.paused_at:
        raise Conflict("That job is already paused, so nothing was changed.")
    route = route or insert(tx, Route(workflow_id=workflow.id, name=name, heard_at=NEVER_HEARD))
    for alarm in ledger.of_job(tx, workflow, name):
        alarm.dropped = f"{who.name or 'its owner'} paused the job"
    route.paused_at = clock.now()
    log.record(tx, workflow, f"Paused the job {name or 'with no name'}", person=who.id)


def resume(tx: Session, workflow: Workflow, name: str, who: Person) -> None:
    route = _route(tx, workflow, name)
    if route is None or route.paused_at is None:
        raise Conflict("That job is not paused, so nothing was changed.")
    route.paused_at, route.resumed_at = None, clock.now()
    log.record(tx, workflow, f"Resumed the job {name or 'with no name'}", person=who.id)


def note(tx: Session, workflow: Workflow) -> None:
    """Keeps the workflow's own list of its paused routes in step with them."""
    paused = select(Route.name).where(Route.workflow_id == workflow.id, col(Route.paused_at).is_not(None))
    workflow.paused_routes = list(tx.exec(paused.order_by(col(Route.name)))) or None


def _route(tx: Session, workflow: Workflow, name: str) -> Route | None:
    return first(tx, select(Route).where(Route.workflow_id == workflow.id, Route.name == name))
