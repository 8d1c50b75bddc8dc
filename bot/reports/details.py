"""What lies behind a goal's page, and what the model has cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlmodel import Session, case, col, func, select

from bot.lib import clock, phrases
from bot.memory import concerns, learnings
from bot.policy import shared_goals
from bot.reports.activity import Event, activity_of
from bot.runs import references
from bot.runs.plan_review import is_owed, latest
from bot.wakeups import meter
from bot.wakeups.model_availability import model_state
from bot.workflows.budget import spent_this_month
from bot.workflows.queries import latest_review, spec_of
from storage.tables import Concern, Finding, Learning, ModelState, Spend, Workflow

DEAREST_GOALS = 40


@dataclass(frozen=True)
class Details:
    review: str | None
    plan_review: Sequence[str]
    learned: Sequence[Learning]
    shared: Sequence[str]
    findings: Sequence[Finding]
    concerns: Sequence[Concern]
    activity: Sequence[Event]
    spend: str


@dataclass(frozen=True)
class Usage:
    model: ModelState | None
    month: float
    # The dearest goals: each one's name, and its cost this month and today.
    goals: Sequence[tuple[str, float, float]]


def details_of(tx: Session, workflow: Workflow, most: int) -> Details:
    """Loads a goal's details, with the first `most` of each list."""
    findings = select(Finding).where(Finding.workflow_id == workflow.id).order_by(col(Finding.id).desc())
    shared = [shared_goals.also_used(*each) for each in shared_goals.neighbours(tx, workflow).items()]
    return Details(
        review=_review(tx, workflow),
        plan_review=list(_plan_review(tx, workflow))[:most],
        learned=learnings.readable(tx, workflow, None)[:most],
        shared=shared[:most],
        findings=tx.exec(findings.limit(most)).all(),
        concerns=concerns.unresolved(tx, workflow)[:most],
        activity=activity_of(tx, workflow, most),
        spend=_spend(tx, workflow),
    )


def usage(tx: Session) -> Usage:
    month, today = func.sum(Spend.usd), func.sum(case((col(Spend.day) == meter.today(), Spend.usd), else_=0))
    by_goal = select(Workflow.name, month, today).join(Spend).where(Spend.day >= meter.this_month())
    rows = tx.exec(by_goal.group_by(col(Workflow.id)).order_by(month.desc()).limit(DEAREST_GOALS)).all()
    return Usage(model_state(tx), meter.spent(tx, meter.this_month()), rows)


def _review(tx: Session, workflow: Workflow) -> str | None:
    if not (review := latest_review(tx, workflow)):
        return None
    if not review.summary:
        return "A review is under way."
    if not workflow.review_at or workflow.paused_at:
        return review.summary
    due, today = clock.day_of(workflow.review_at, workflow.timezone), clock.today(workflow.timezone)
    return f"{review.summary.rstrip('.')}. The next is due on {phrases.day(due, today)}."


def _plan_review(tx: Session, workflow: Workflow) -> Iterator[str]:
    if not spec_of(workflow).steps:
        return
    if is_owed(tx, workflow):
        yield f"Revision {workflow.plan_revision} is not reviewed yet."
    if (review := latest(tx, workflow)) and review.summary:
        yield f"The review of revision {review.revision}: {review.summary}"
    breaks = references.all_breaks(spec_of(workflow), workflow.folder)
    yield from [f"Broken: {each}" for each in breaks] or ["Everything that the plan names is there."]


def _spend(tx: Session, workflow: Workflow) -> str:
    spent, budget = spent_this_month(tx, workflow), spec_of(workflow).budget.monthly_usd
    runs = f"Its runs have reported ${spent:.2f}" if spent else "Its runs have reported no cost"
    against = "" if budget is None else f", against a budget of ${budget:g}"
    return f"{runs}{against}. My use of the model: ${meter.spent(tx, meter.this_month(), workflow):.2f}."
