"""Offers a schedule for each job that has none and keeps a rhythm. The same one is offered once."""

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot.policy.permissions import needs_of
from bot.policy.proposals import Proposal, propose
from bot.runs.rhythms import MOST_RUNS, rhythm_of
from bot.runs.runs import OTHER_ROUTES
from bot.spec import ScheduleSpec
from bot.spec.actions import ExpectSchedules
from bot.spec.plan import can_start
from bot.spec.workflow import MOST_SCHEDULES
from bot.workflows.queries import spec_of
from storage.queries import rows
from storage.tables import Author, Route, Run, Workflow

MOST_ON_A_CARD = 20
NO_SCHEDULE = "No schedule"
WHY = "Its runs have been keeping to that. With a schedule, I notice a missed run as soon as it is late."

_ROUTES = select(Route).where(col(Route.workflow_id) == bindparam("workflow")).order_by(col(Route.name))
_STARTS = (
    select(col(Run.started_at))
    .where(col(Run.workflow_id) == bindparam("workflow"), col(Run.route) == bindparam("route"))
    .order_by(col(Run.started_at).desc())
    .limit(MOST_RUNS)
)


def offer_schedules(tx: Session, workflow: Workflow) -> None:
    spec = spec_of(workflow)
    # With `no_run_after: off`, its owner has said that no run is expected.
    routes = tx.exec(_ROUTES, params={"workflow": workflow.id}).all() if spec.no_run_after else []
    room, learned = min(MOST_ON_A_CARD, MOST_SCHEDULES - len(spec.schedules)), list[ScheduleSpec]()
    for route in routes:
        # A schedule that names no route would be met by every other job's runs.
        is_a_job = route.name != OTHER_ROUTES and (route.name or len(routes) == 1)
        if not is_a_job or route.paused_at or spec.schedules_of(route.name) or can_start(spec, route.name):
            continue
        starts = [at for (at,) in reversed(rows(tx, _STARTS, workflow=workflow.id, route=route.name))]
        rhythm = rhythm_of(starts, workflow.timezone)
        if rhythm and len(learned) < room and (days := _days_of(rhythm.expression)) != route.offered:
            route.offered = days
            learned.append(rhythm.model_copy(update={"route": route.name, "external": True}))
    if learned:
        action = ExpectSchedules(schedules=learned)
        needs = needs_of(tx, workflow, action)
        propose(tx, workflow, Proposal(action, needs, Author.RULE, WHY, no=NO_SCHEDULE))


def _days_of(expression: str) -> str:
    """A schedule without its time of day. One that has only drifted by some minutes is no new offer."""
    return expression if expression.startswith("every") else expression.split(maxsplit=2)[2]
