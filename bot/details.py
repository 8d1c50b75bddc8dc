"""What lies behind a goal's page, and what the model has cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, case, col, func, select

from bot import clock, concerns, phrases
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
    RunStatus,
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
    findings = select(Finding).where(Finding.workflow_id == workflow.id).order_by(col(Finding.id).desc())
    activity = sorted(_activity(tx, workflow), key=lambda each: each[0], reverse=True)
    return Details(
        review=_review(tx, workflow),
        findings=tx.exec(findings.limit(MOST_FINDINGS)).all(),
        concerns=concerns.unresolved(tx, workflow)[:MOST_LISTED],
        activity=activity[:MOST_LISTED],
        spend=_spend(tx, workflow),
    )


def usage(tx: Session) -> Usage:
    month, today = func.sum(Spend.usd), func.sum(case((col(Spend.day) == meter.today(), Spend.usd), else_=0))
    by_goal = select(Workflow.name, month, today).join(Spend).where(Spend.day >= meter.this_month())
    rows = tx.exec(by_goal.group_by(col(Workflow.id)).order_by(month.desc()).limit(2 * MOST_LISTED)).all()
    return Usage(model_state(tx), meter.spent(tx, meter.this_month()), rows)


def _review(tx: Session, workflow: Workflow) -> str | None:
    if not (review := reviews.latest(tx, workflow)):
        return None
    if not review.summary:
        return "A review is under way."
    summary = review.summary.removeprefix("Review: ")
    if not workflow.review_at or workflow.paused_at:
        return summary
    due, today = clock.day_of(workflow.review_at, workflow.timezone), clock.today(workflow.timezone)
    return f"{summary.rstrip('.')}. The next is due on {phrases.day(due, today)}."


def _spend(tx: Session, workflow: Workflow) -> str:
    spent, budget = spent_this_month(tx, workflow), spec_of(workflow).budget.monthly_usd
    runs = f"Its runs have reported ${spent:.2f}" if spent else "Its runs have reported no cost"
    against = "" if budget is None else f", against a budget of ${budget:g}"
    return f"{runs}{against}. My use of the model: ${meter.spent(tx, meter.this_month(), workflow):.2f}."


def _activity(tx: Session, workflow: Workflow) -> Iterator[tuple[datetime, str]]:
    runs = select(Run).where(Run.workflow_id == workflow.id).order_by(col(Run.started_at).desc())
    for run in tx.exec(runs.limit(MOST_LISTED)).all():
        which = f"A run of {run.route}" if run.route else "A run"
        ended = "was interrupted" if run.status is RunStatus.INTERRUPTED else run.status
        error = f" ({phrases.one_line(run.error, 100)})" if run.error else ""
        yield run.started_at, f"{which} {ended}{error}"
    skipped = select(Launch).where(Launch.workflow_id == workflow.id, Launch.state == LaunchState.SKIPPED)
    for launch in tx.exec(skipped.order_by(col(Launch.at).desc()).limit(MOST_LISTED)).all():
        yield launch.at, f"A run of {launch.name} was skipped ({(launch.reason or '').rstrip('.')})"
    revisions = select(Revision).where(Revision.workflow_id == workflow.id)
    for revision in tx.exec(revisions.order_by(col(Revision.number).desc()).limit(MOST_LISTED)).all():
        yield revision.at, f"Revision {revision.number}: {revision.what.rstrip('.')}"
    ended_reviews = select(Review).where(Review.workflow_id == workflow.id, col(Review.ended_at).is_not(None))
    for review in tx.exec(ended_reviews.order_by(col(Review.began_at).desc()).limit(MOST_LISTED)).all():
        yield review.began_at, "A partial review" if review.partial else "A full review"
