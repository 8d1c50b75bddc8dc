"""The owner's message about a run: how it went, how long it took, what it measured and what it cost."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import Session, col, select

from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.views import Say
from bot.runs import measured, run_warnings
from bot.runs.after_run import Outcome, done_with, finish
from bot.runs.launch_end import HOW_IT_WENT, verdict
from bot.workflows.queries import spec_of
from storage.queries import first
from storage.tables import Launch, Run, RunStatus, Workflow
from storage.tables.after_run import Chore, ChoreState

# Said only once a report is so late that its reader would take it for the wrong run.
LATE = 10 * clock.MINUTE


def send(tx: Session, chore: Chore) -> None:
    """Sends the message and ends its chore in one transaction, so that a crash sends no second one."""
    workflow = tx.get_one(Workflow, chore.workflow_id)
    owed = select(Run).join(Chore).where(done_with(chore))
    runs = tx.exec(owed.order_by(col(Run.ended_at), col(Run.id))).all()
    if reason := _why_not(tx, workflow, runs):
        finish(tx, chore, Outcome(ChoreState.SKIPPED, reason))
        return
    outbox.tell(tx, workflow.on_duty, Say(text=_words(tx, workflow, runs), goal=workflow.id))
    finish(tx, chore, Outcome())


def how_it_went(run: Run) -> str:
    """Words a run's end, such as "failed after 3 minutes". One with no reported start has no length."""
    if run.ended_at is None:
        return "has not ended"
    length = run.ended_at - run.started_at
    if length < timedelta(seconds=1):
        return verdict(run)
    return f"{verdict(run)} {'in' if _went_well(run) else 'after'} {phrases.span(length)}"


def _why_not(tx: Session, workflow: Workflow, runs: Sequence[Run]) -> str | None:
    if workflow.paused_at or workflow.archived_at:
        return f"the goal was {'archived' if workflow.archived_at else 'paused'}"
    asked = select(Launch).where(Launch.person == workflow.on_duty, col(Launch.address).is_not(None))
    if all(first(tx, asked.where(Launch.run_id == run.id)) for run in runs):
        return "the owner started it, and was answered there"
    return None


def _words(tx: Session, workflow: Workflow, runs: Sequence[Run]) -> str:
    *earlier, run = runs
    which = f"The {'latest ' * bool(earlier)}run" + (f" of {run.route}" if run.route else "")
    because = f": {phrases.cause(run.error, 400).rstrip('.')}" if run.error and not _went_well(run) else ""
    ended = run.ended_at
    sentences = [
        f"{which} {how_it_went(run)}{because}.",
        f"It ended {phrases.ago(ended)}." if ended and clock.now() - ended > LATE else "",
        _measured(tx, workflow, run),
        run_warnings.in_brief(run.warnings or ()),
        "" if run.cost_usd is None else f"It cost {_dollars(run.cost_usd)}.",
    ]
    latest = " ".join(filter(None, sentences))
    return f"{_tally(runs)}\n{latest}" if earlier else latest


def _tally(runs: Sequence[Run]) -> str:
    by_status = Counter(run.status for run in runs)
    parts = [
        f"{by_status[status]:,} {went}"
        for status, went in (HOW_IT_WENT | {RunStatus.INTERRUPTED: "cut short"}).items()
        if by_status[status]
    ]
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    cost = f" They reported {_dollars(sum(costs))} in all." if costs else ""
    return f"{len(runs):,} runs were reported together: {phrases.listed(parts)}.{cost}"


def _measured(tx: Session, workflow: Workflow, run: Run) -> str:
    return measured.in_words(tx, workflow, run) or "It measured nothing." * bool(spec_of(workflow).metrics)


def _went_well(run: Run) -> bool:
    return run.status is RunStatus.SUCCEEDED


def _dollars(cost: float) -> str:
    return "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"
