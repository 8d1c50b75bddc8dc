"""Facts for the agent to judge. Code states them, and draws no conclusion from any."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import Any

from sqlmodel import col, select

from bot.actions import builder_tasks
from bot.agent.recent import FORTNIGHT, Facts
from bot.alarms.ledger import open_alarms
from bot.lib import clock, phrases
from bot.memory import concerns
from bot.metrics import notes
from bot.metrics.readings import time_series
from bot.policy import shared_goals
from bot.reports.why import explanation
from bot.runs import launches, plan_review, references
from bot.runs.usual_runs import Way, far_from, usual_of
from bot.spec import Kind
from bot.wakeups.agent_queue import quoted
from bot.workflows.budget import spent_this_month
from bot.workflows.queries import spec_of
from storage.queries import first
from storage.tables import (
    Launch,
    LaunchState,
    LogEntry,
    Reading,
    ReadingState,
    Revision,
    Route,
    Run,
    RunStatus,
)
from storage.tables.runs import NEVER_HEARD

MOST_LISTED = 4
MOST_ROUTES = 12
GRAVEST_FIRST = ("high", "medium", "low")
HINTS = {
    "an expired login": re.compile(
        r"(?i)\b40[13]\b|unauthori[sz]ed|log ?in required|authentication failed"
        r"|(token|session|login|cookie|credential)s? (has |have |is )?(expired|invalid)"
        r"|(expired|invalid)[ _](token|session|credential|api[ _]key|grant)"
    ),
    "spent credit": re.compile(
        r"(?i)\b402\b|out of credit|insufficient[ _](credit|funds|quota|balance)"
        r"|quota exceeded|credit balance|payment required"
    ),
}

Lines = Iterator[str]


def work_done(facts: Facts) -> Lines:
    tx, workflow = facts.tx, facts.workflow
    for launch in launches.all_unfinished(tx, workflow):
        if not launch.builder_task_id:
            yield f"A run of {launch.name} is {launch.state}; its result is not known yet."
    for task in builder_tasks.unanswered(tx, workflow)[:MOST_LISTED]:
        sent = f"{task.kind} from {phrases.ago(task.at)}"
        yield f"The Builder has not yet answered a {sent}: {quoted(task.text, 150)}"
    if not first(tx, select(Run.id).where(Run.workflow_id == workflow.id)):
        yield "Runs: unknown. None has ever been reported."
        return
    by_status = Counter(run.status if run.ended_at else "not ended" for run in facts.new_runs)
    counts = ", ".join(f"{number} {status}" for status, number in by_status.items()) or "none"
    silent = _measured_nothing(facts)
    nothing = f"; {silent} of the good ones measured nothing" if silent else ""
    yield f"Runs {facts.period.words}: {counts}{nothing}."
    failed = [run for run in facts.new_runs if run.status in (RunStatus.FAILED, RunStatus.INTERRUPTED)]
    yield from _capped([_failure(run) for run in failed], "failed runs", "runs")


def routes(facts: Facts) -> Lines:
    spec = spec_of(facts.workflow)
    known = select(Route.name, Route.heard_at).where(Route.workflow_id == facts.workflow.id)
    heard = dict(facts.tx.exec(known.where(Route.heard_at != NEVER_HEARD)).all())
    shares = Counter(run.route for run in facts.runs)

    def line(name: str) -> str:
        its = [each for each in spec.schedules if each.route == name]
        crons = " and ".join(each.expression + " (starts elsewhere)" * each.external for each in its)
        ran = f"ran {phrases.counted(shares[name], 'time')} in 14 days (all routes: {len(facts.runs)}), "
        share = ran if facts.runs else ""
        last = f"last {phrases.ago(heard[name])}" if name in heard else "never run"
        schedule = f"schedule {crons}" if crons else "no schedule"
        paused = ", paused by its owner" * (name in (facts.workflow.paused_routes or ()))
        return f"Route {name or '(unnamed)'}: {share}{last}, {schedule}{paused}."

    names = list(dict.fromkeys([*spec.routes, *(each.route for each in spec.schedules), *heard]))
    if names != [""] or spec.schedules:
        yield from _capped([line(name) for name in names], "routes", "plan", MOST_ROUTES)
    skipped = select(Launch.name, Launch.reason).where(
        Launch.workflow_id == facts.workflow.id, Launch.state == LaunchState.SKIPPED, Launch.at >= facts.since
    )
    for (route, reason), times in Counter(map(tuple, facts.tx.exec(skipped))).most_common(MOST_LISTED):
        yield f"{phrases.counted(times, 'run')} of {route} did not start: {reason}"


def failures(facts: Facts) -> Lines:
    by_days_ago: defaultdict[int, list[bool]] = defaultdict(list)
    for run in facts.runs:
        if run.ended_at:
            by_days_ago[(clock.now() - run.ended_at).days].append(run.status is not RunStatus.SUCCEEDED)
    shares = {ago: sum(failed) / len(failed) for ago, failed in by_days_ago.items()}
    if last_day := shares.pop(0, 0):
        usual = f"{median(shares.values()):.0%}" if shares else "unknown"
        yield f"Failure share: {last_day:.0%} in the last day; the 14-day median is {usual}."
    reasons = select(Reading.unavailable).where(
        Reading.workflow_id == facts.workflow.id,
        col(Reading.metric).in_(spec_of(facts.workflow).metrics),
        Reading.state == ReadingState.UNAVAILABLE,
        Reading.at >= facts.since,
    )
    errors = "\n".join(filter(None, [*(run.error for run in facts.new_runs), *facts.tx.exec(reasons)]))
    for hint, pattern in HINTS.items():
        if found := pattern.search(errors):
            yield f"An error hints at {hint}: {quoted(found[0])}"


def spend(facts: Facts) -> Lines:
    costed = [run for run in facts.runs if run.cost_usd is not None]
    week_ago = clock.now() - clock.WEEK
    if costed:
        this_week = _dollars([run for run in costed if run.started_at > week_ago])
        week_before = _dollars([run for run in costed if run.started_at <= week_ago])
        yield f"Spend: {this_week} in 7 days, {week_before} in the 7 before."
    if (budget := spec_of(facts.workflow).budget.monthly_usd) is not None:
        yield f"Budget: ${spent_this_month(facts.tx, facts.workflow):.2f} of ${budget:g} reported this month."
    by_route: defaultdict[str, list[float]] = defaultdict(list)
    for run in costed:
        by_route[run.route].append(run.cost_usd)
    usual = {route: usual_of(costs) for route, costs in by_route.items()}
    dear = [
        run
        for run in facts.new_runs
        if far_from(usual.get(run.route), run.cost_usd, Way.COSTLY, staying=True)
    ]
    lines = [
        f"Run {run.id} cost ${run.cost_usd:.2f}; its route’s 14-day median is ${usual[run.route]:.2f}."
        for run in sorted(dear, key=lambda run: -run.cost_usd)
    ]
    yield from _capped(lines, "costly runs", "runs")


def changes(facts: Facts) -> Lines:
    tx, workflow = facts.tx, facts.workflow
    revised = select(Revision).where(Revision.workflow_id == workflow.id, Revision.at >= facts.since)
    revisions = tx.exec(revised.order_by(col(Revision.number).desc()))
    lines = [f"Plan revision {each.number}: {phrases.one_line(each.what)}" for each in revisions]
    yield from _capped(lines, "revisions", "log")

    review = plan_review.latest(tx, workflow)
    if review and review.summary and review.ended_at and review.ended_at >= facts.since:
        yield f"Workflow Review of revision {review.revision}: {quoted(review.summary, 200)}"
    breaks = references.all_breaks(spec_of(workflow), workflow.folder)
    yield from _capped([f"Broken: {quoted(each)}" for each in breaks], "breaks", "plan")
    answered = select(LogEntry.what).where(
        LogEntry.workflow_id == workflow.id,
        LogEntry.at >= facts.since,
        col(LogEntry.person).is_not(None),
        col(LogEntry.decision_id).is_not(None),
    )
    answers = tx.exec(answered.order_by(col(LogEntry.id).desc()))
    yield from _capped([f"Answered: {quoted(each, 400)}" for each in answers], "answers", "log")


def explanations(facts: Facts) -> Lines:
    tx, workflow, today = facts.tx, facts.workflow, clock.today(facts.workflow.timezone)
    for alarm in open_alarms(tx, workflow):
        if said := explanation.of_alarm(tx, workflow, alarm):
            yield f"Beside the unusual {alarm.subject}: {quoted(' '.join(said), 800)}"
    for note in notes.between(tx, workflow, today - FORTNIGHT, today + clock.DAY, MOST_LISTED):
        yield f"Noted for {phrases.day(note.day, today)}: {quoted(note.text, 200)}"


def open_concerns(facts: Facts) -> Lines:
    unresolved = concerns.unresolved(facts.tx, facts.workflow)
    lines = [
        f"Concern {each.id} ({each.severity}, {each.state}, {phrases.counted(each.count, 'time')}): "
        + quoted(each.summary, 200)
        for each in sorted(unresolved, key=lambda each: GRAVEST_FIRST.index(each.severity))
    ]
    yield from _capped(lines, "concerns", "concerns")


def attribution(facts: Facts) -> Lines:
    spec = spec_of(facts.workflow)
    if not spec.primary:
        return
    counted = time_series.of_metric(facts.workflow, spec.primary, ReadingState.COUNTED)
    lately = Reading.at > clock.now() - 2 * FORTNIGHT
    recent = select(Reading.value, Reading.action, Reading.labels).where(counted, lately)
    is_an_amount = spec.metrics[spec.primary].kind is Kind.COUNT
    moves: defaultdict[str, list[float]] = defaultdict(list)
    previous: dict[str | None, float | None] = {}
    for value, action, labels in facts.tx.exec(recent.order_by(col(Reading.at), col(Reading.id))):
        start = 0 if is_an_amount else previous.get(labels)
        if action and value is not None and start is not None:
            moves[action].append(value - start)
        previous[labels] = value
    largest = sorted(moves, key=lambda action: -abs(sum(moves[action])))
    for action in largest[:MOST_LISTED]:
        change, readings = phrases.signed(sum(moves[action])), phrases.counted(len(moves[action]), "reading")
        yield f"Attributed to {quoted(action, 80)} in 28 days: {change} over {readings}."


def neighbours(facts: Facts) -> Lines:
    """Names the goals that share a resource, but none that is private or kept from the model."""
    for resource, others in shared_goals.neighbours(facts.tx, facts.workflow).items():
        if names := [quoted(each.name, 80) for each in others if spec_of(each).model]:
            yield f"{quoted(resource, 80)} is also used by {phrases.listed(names[:MOST_LISTED])}."


def _measured_nothing(facts: Facts) -> int:
    """Counts good runs with no reading. One that names no run belongs to that during which it arrived."""
    if not (primary := spec_of(facts.workflow).primary):
        return 0
    counted = time_series.of_metric(facts.workflow, primary, ReadingState.COUNTED)
    recent = select(Reading.run, Reading.received_at).where(counted, Reading.at > facts.since - clock.WEEK)
    readings = facts.tx.exec(recent).all()
    named = {run for run, _ in readings}
    arrivals = sorted(at for run, at in readings if run is None)

    def measured(run: Any) -> bool:
        place = bisect_left(arrivals, run.started_at - clock.SKEW)
        return run.key in named or (place < len(arrivals) and arrivals[place] <= run.ended_at + clock.SKEW)

    return sum(run.status is RunStatus.SUCCEEDED and not measured(run) for run in facts.new_runs)


def _failure(run: Any) -> str:
    error = quoted(run.error, 200) if run.error else "it gave no error."
    return f"Run {run.id} of {run.route or 'the workflow'} {run.status}: {error}"


def _dollars(runs: Sequence[Any]) -> str:
    return f"${sum(run.cost_usd for run in runs):.2f}" if runs else "none reported"


def _capped(lines: Sequence[str], what: str, page: str, most: int = MOST_LISTED) -> Lines:
    """Gives the first lines, and says if there are more, so that they cannot pass for the whole."""
    yield from lines[:most]
    if len(lines) > most:
        yield f"That is {most} of {len(lines)} {what}; read `{page}` for more."


FACTS: dict[str, Callable[[Facts], Lines]] = {
    "Runs": work_done,
    "Routes": routes,
    "Failures": failures,
    "Spend": spend,
    "Changes": changes,
    "Explanations": explanations,
    "Concerns": open_concerns,
    "Attribution": attribution,
    "Shared resources": neighbours,
}
