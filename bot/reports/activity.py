"""What has happened to a workflow: its runs, edits and reviews. What was decided is in the log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col, select

from bot.decisions.models import recommendation_of
from bot.lib import phrases
from bot.messages.outbox import Address
from bot.runs.after_run import TROUBLES
from bot.spec.plan import starts_any
from bot.workflows.queries import spec_of
from pulse.errors import PERSON
from storage.queries import first
from storage.tables import (
    Author,
    Authority,
    BuilderTask,
    BuilderTaskState,
    Decision,
    Launch,
    LaunchState,
    LogEntry,
    PlanReview,
    Review,
    Revision,
    Run,
    RunStatus,
    Workflow,
)
from storage.tables.after_run import Chore, ChoreKind, ChoreState

CHORES = {ChoreKind.BACKUP: "Backup", ChoreKind.PUBLISH: "Dashboard", ChoreKind.NOTIFY: "Run message"}
DONE = {ChoreKind.BACKUP: "made", ChoreKind.PUBLISH: "published", ChoreKind.NOTIFY: "sent"}
REVISERS: dict[str, str] = {
    Author.PERSON: f"By {PERSON}",
    Author.OPERATOR: "Applied from its folder",
    Author.BUILDER: "By the Builder",
    Author.WORKFLOW: "Sent by the workflow",
}
STARTERS = {
    Authority.OWNER: f"Started by {PERSON}",
    Authority.APPROVAL: f"Approved by {PERSON}",
    Authority.AUTONOMY: f"Started for {PERSON}",
}


@dataclass(frozen=True)
class Event:
    at: datetime
    what: str
    # Pulse's own words, in which PERSON stands for `person`.
    who: str | None = None
    person: str | None = None
    why: str | None = None
    afterwards: Sequence[str] = ()
    troubled: bool = False


def activity_of(tx: Session, workflow: Workflow, most: int) -> list[Event]:
    """The workflow's newest `most` events, newest first."""
    sources = (_runs, _skipped_runs, _edits, _reviews, _plan_reviews, _tasks)
    events = [event for source in sources for event in source(tx, workflow, most)]
    return sorted(events, key=lambda each: each.at, reverse=True)[:most]


def _runs(tx: Session, workflow: Workflow, most: int) -> Iterator[Event]:
    runs = select(Run, Launch).outerjoin(Launch).where(Run.workflow_id == workflow.id)
    newest = runs.order_by(col(Run.started_at).desc(), col(Run.id).desc()).limit(most)
    # Where Pulse starts nothing, that goes for every run.
    reported = "Reported by the workflow" if starts_any(spec_of(workflow)) else None
    for run, launch in tx.exec(newest).all():
        which = f"A run of {run.route}" if run.route else "A run"
        ended = "was interrupted" if run.status is RunStatus.INTERRUPTED else run.status
        error = f" ({phrases.cause(run.error, 100)})" if run.error else ""
        chores = tx.exec(select(Chore).where(Chore.run_id == run.id).order_by(col(Chore.id))).all()
        yield Event(
            at=run.started_at,
            what=f"{which} {ended}{error}",
            who=_starter(launch) if launch else reported,
            person=launch.person if launch else None,
            why=_why_started(tx, launch) if launch else None,
            afterwards=[*(run.warnings or ()), *map(_what_became_of, chores)],
            troubled=bool(run.warnings) or any(chore.state in TROUBLES for chore in chores),
        )


def _skipped_runs(tx: Session, workflow: Workflow, most: int) -> Iterator[Event]:
    skipped = select(Launch).where(Launch.workflow_id == workflow.id, Launch.state == LaunchState.SKIPPED)
    for launch in tx.exec(skipped.order_by(col(Launch.at).desc()).limit(most)).all():
        yield Event(launch.at, f"A run of {launch.name} was skipped ({(launch.reason or '').rstrip('.')})")


def _edits(tx: Session, workflow: Workflow, most: int) -> Iterator[Event]:
    revisions = select(Revision).where(Revision.workflow_id == workflow.id)
    for revision in tx.exec(revisions.order_by(col(Revision.number).desc()).limit(most)).all():
        what = f"Revision {revision.number}: {revision.what.rstrip('.')}"
        who = REVISERS.get(revision.author, "By Pulse")
        yield Event(revision.at, what, who, revision.person, revision.reason)


def _reviews(tx: Session, workflow: Workflow, most: int) -> Iterator[Event]:
    ended = select(Review).where(Review.workflow_id == workflow.id, col(Review.ended_at).is_not(None))
    for review in tx.exec(ended.order_by(col(Review.began_at).desc()).limit(most)).all():
        asker = Address.read(review.address).user_id if review.address else None
        yield Event(
            at=review.began_at,
            what="A partial review" if review.partial else "A full review",
            who=f"Asked for by {PERSON}" if asker else "By Pulse",
            person=asker,
            afterwards=[review.summary] if review.summary else [],
        )


def _plan_reviews(tx: Session, workflow: Workflow, most: int) -> Iterator[Event]:
    its = select(PlanReview).where(PlanReview.workflow_id == workflow.id)
    for review in tx.exec(its.order_by(col(PlanReview.revision).desc()).limit(most)).all():
        if review.ended_at:
            what = f"A Workflow Review of revision {review.revision}"
            yield Event(review.ended_at, what, "By Pulse", afterwards=[review.summary or ""])


def _tasks(tx: Session, workflow: Workflow, most: int) -> Iterator[Event]:
    its = select(BuilderTask).where(BuilderTask.workflow_id == workflow.id)
    for task in tx.exec(its.order_by(col(BuilderTask.at).desc()).limit(most)).all():
        yield Event(
            at=task.at,
            what=f"A {task.kind} for the Builder: {phrases.one_line(task.text, 150)}",
            afterwards=[phrases.one_line(task.reply or "Not answered yet", 200)],
            troubled=task.state in (BuilderTaskState.FAILED, BuilderTaskState.UNKNOWN),
        )


def _starter(launch: Launch) -> str:
    if launch.authority is Authority.SCHEDULE:
        return "Started by its schedule"
    return STARTERS[launch.authority] if launch.person else "Started by Pulse"


def _why_started(tx: Session, launch: Launch) -> str | None:
    """The reason that the log has for it, or else the one on the card that was approved."""
    entries = select(LogEntry).where(LogEntry.workflow_id == launch.workflow_id)
    if launch.decision_id:
        entries = entries.where(LogEntry.decision_id == launch.decision_id)
    elif launch.log_entry_id:
        entries = entries.where(LogEntry.id == launch.log_entry_id)
    else:
        return None
    entry = first(tx, entries.order_by(col(LogEntry.at), col(LogEntry.id)))
    decision = tx.get(Decision, launch.decision_id) if launch.decision_id else None
    advice = recommendation_of(decision) if decision else None
    return (entry.why if entry else None) or (advice.why if advice else None)


def _what_became_of(chore: Chore) -> str:
    states = {ChoreState.DONE: DONE[chore.kind], ChoreState.PARTIAL: "incomplete"}
    because = f" ({chore.reason})" if chore.reason else ""
    return f"{CHORES[chore.kind]} {states.get(chore.state, chore.state)}{because}"
