"""What lies behind a goal's page, and what the model has cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, case, col, func, select

from bot import concerns
from bot.actions.needs import spent_this_month
from bot.agent import meter, reviews
from bot.agent.presence import model_state
from bot.goals.lookup import spec_of
from storage.tables import (
    Concern,
    Finding,
    Launch,
    LaunchState,
    ModelState,
    Review,
    Revision,
    Run,
    Spend,
    Workflow,
)

MOST_FINDINGS = 6
MOST_LISTED = 20


@dataclass(frozen=True)
class Details:
    review: str | None
    findings: Sequence[Finding]
    concerns: Sequence[Concern]
    activity: Sequence[tuple[datetime, str]]
    spend: str


@dataclass(frozen=True)
class Usage:
    model: ModelState | None
    month: float
    # The dearest goals: each one's name, and its cost this month and today.
    goals: Sequence[tuple[str, float, float]]


def details_of(tx: Session, workflow: Workflow) -> Details:
    review, budget = reviews.latest(tx, workflow), spec_of(workflow).budget.monthly_usd
    findings = select(Finding).where(Finding.workflow_id == workflow.id).order_by(col(Finding.id).desc())
    runs = f"Its runs: ${spent_this_month(tx, workflow):.2f}" + (
        f" of ${budget:g}" if budget is not None else ""
    )
    return Details(
        review=(review.summary or "A review is under way.") if review else None,
        findings=tx.exec(findings.limit(MOST_FINDINGS)).all(),
        concerns=concerns.unresolved(tx, workflow)[:MOST_LISTED],
        activity=sorted(_activity(tx, workflow), key=lambda each: each[0], reverse=True)[:MOST_LISTED],
        spend=f"{runs}. My use of the model: ${meter.spent(tx, meter.this_month(), workflow):.2f}.",
    )


def usage(tx: Session) -> Usage:
    month, today = func.sum(Spend.usd), func.sum(case((col(Spend.day) == meter.today(), Spend.usd), else_=0))
    by_goal = select(Workflow.name, month, today).join(Spend).where(Spend.day >= meter.this_month())
    rows = tx.exec(by_goal.group_by(col(Workflow.id)).order_by(month.desc()).limit(2 * MOST_LISTED)).all()
    return Usage(model_state(tx), meter.spent(tx, meter.this_month()), rows)


def _activity(tx: Session, workflow: Workflow) -> list[tuple[datetime, str]]:
    runs = select(Run).where(Run.workflow_id == workflow.id).order_by(col(Run.started_at).desc())
    skipped = select(Launch).where(Launch.workflow_id == workflow.id, Launch.state == LaunchState.SKIPPED)
    revisions = (
        select(Revision).where(Revision.workflow_id == workflow.id).order_by(col(Revision.number).desc())
    )
    reviewed = select(Review).where(Review.workflow_id == workflow.id).order_by(col(Review.began_at).desc())
    return [
        *(
            (run.started_at, f"A run{f' of {run.route}' * bool(run.route)} {run.status}")
            for run in tx.exec(runs.limit(MOST_LISTED))
        ),
        *(
            (each.at, f"A run of {each.name} was skipped ({(each.reason or '').rstrip('.')})")
            for each in tx.exec(skipped.order_by(col(Launch.at).desc()).limit(MOST_LISTED))
        ),
        *(
            (each.at, f"Revision {each.number}: {each.what}")
            for each in tx.exec(revisions.limit(MOST_LISTED))
        ),
        *(
            (each.began_at, f"A {'partial' if each.partial else 'full'} review")
            for each in tx.exec(reviewed.limit(MOST_LISTED))
        ),
    ]
