"""The owner's message about a run: how it went, how long it took, what it measured and what it cost."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, or_, select

from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.views import Say
from bot.metrics.readings.ingest import STANDING
from bot.metrics.readings.receipts import NOT_COUNTED
from bot.metrics.readings.sums import Sum
from bot.metrics.readings.time_series import of_metric
from bot.runs import run_warnings
from bot.runs.after_run import Outcome, done_with, finish
from bot.runs.launch_end import HOW_IT_WENT, verdict
from bot.spec import MetricSpec
from bot.workflows.queries import spec_of, unit_of
from storage.queries import first
from storage.tables import Launch, Reading, ReadingState, Run, RunStatus, Workflow
from storage.tables.after_run import Chore, ChoreState

# Said only once a report is so late that its reader would take it for the wrong run.
LATE = 10 * clock.MINUTE
MOST_METRICS_NAMED = 8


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
    metrics, its_own = spec_of(workflow).metrics, _taken_by(tx, run)
    values, doubts = [], []
    for name, metric in metrics.items():
        query = select(Reading).where(of_metric(workflow, name, *STANDING), its_own)
        readings = tx.exec(query.order_by(col(Reading.at), col(Reading.id))).all()
        if not readings:
            continue
        words = name.replace("_", " ")
        if readings[-1].state is ReadingState.COUNTED:
            values.append(_value(name, metric, readings))
        elif reason := readings[-1].unavailable:
            doubts.append(f"It could not measure {words} ({phrases.one_line(reason).rstrip('.')}).")
        else:
            doubts.append(f"Its reading of {words} {NOT_COUNTED[readings[-1].state]}.")
    if len(values) > MOST_METRICS_NAMED:
        values[MOST_METRICS_NAMED:] = [f"{len(values) - MOST_METRICS_NAMED} more"]
    measured = [f"It measured {phrases.listed(values)}."] if values else []
    return " ".join(measured + doubts[:MOST_METRICS_NAMED]) or "It measured nothing." * bool(metrics)


def _taken_by(tx: Session, run: Run) -> ColumnElement[bool]:
    """Selects a run's readings: those that name it, and those around it with no run that nobody typed."""
    earlier = select(Run).where(Run.workflow_id == run.workflow_id, Run.started_at < run.started_at)
    previous = first(tx, earlier.order_by(col(Run.started_at).desc()))
    previous_end = previous.ended_at if previous else None
    since = min(run.started_at, clock.latest(run.started_at - clock.SKEW, previous_end))
    unnamed = and_(
        col(Reading.run).is_(None),
        col(Reading.typed_by).is_(None),
        Reading.received_at > since,
        Reading.at <= (run.ended_at or run.started_at) + clock.SKEW,
    )
    # The bound on time keeps the search to the end of an index.
    return and_(Reading.at > run.started_at - clock.WEEK, or_(col(Reading.run) == run.key, unnamed))


def _value(name: str, metric: MetricSpec, readings: Sequence[Reading]) -> str:
    """Words the metric's value on the newest day that these readings cover."""
    last_day = Sum()
    for each in readings:
        if each.day == readings[-1].day and each.state is ReadingState.COUNTED:
            last_day.add(each.value or 0, each.at, each.labels)
    last_day.close()
    words, unit = name.replace("_", " "), unit_of(name, metric)
    amount = phrases.amount(last_day.figure(metric.kind), unit)
    return amount if unit == words else f"{words} at {amount}"


def _went_well(run: Run) -> bool:
    return run.status is RunStatus.SUCCEEDED


def _dollars(cost: float) -> str:
    return "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"
