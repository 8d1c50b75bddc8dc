"""What a workflow's runs and its Builder have cost this month, against its budget."""

from sqlmodel import Session, func, select

from bot.lib import clock
from bot.lib.numbers import tidy
from bot.workflows.queries import spec_of
from storage.tables import BuilderTask, Run, Workflow


def spent_this_month(tx: Session, workflow: Workflow) -> float:
    first = clock.start_of(clock.today(workflow.timezone).replace(day=1), workflow.timezone)
    costs = select(func.sum(Run.cost_usd)).where(Run.workflow_id == workflow.id, Run.started_at >= first)
    builder = select(func.sum(BuilderTask.cost_usd)).where(
        BuilderTask.workflow_id == workflow.id, BuilderTask.at >= first
    )
    return tidy((tx.exec(costs).one() or 0) + (tx.exec(builder).one() or 0))


def past_budget(tx: Session, workflow: Workflow) -> bool:
    budget = spec_of(workflow).budget.monthly_usd
    if budget is None:
        return False
    spent = spent_this_month(tx, workflow)
    return spent > 0 and spent >= budget
