"""Facts for the agent to judge. Code states them, and draws no conclusion from any."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from statistics import median
from typing import Any

import sqlalchemy
from sqlmodel import Session, col, select

from bot import clock, concerns, phrases
from bot.actions.needs import spent_this_month
from bot.agent.waking import quoted
from bot.goals.lookup import seen_by, spec_of
from bot.readings import history
from bot.spec import Kind
from bot.workflows import launches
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
    Turn,
    TurnKind,
    Workflow,
)

FORTNIGHT = 14 * clock.DAY
MOST_LISTED = 4
_LOCKED_OUT = re.compile(
    r"(?i)\b40[13]\b|unauthori[sz]ed|(token|session|login|cookie|credential)s? (has |have |is )?(expired|invalid)|log ?in required|authentication failed"
)
_OUT_OF_CREDIT = re.compile(
    r"(?i)\b402\b|out of credit|insufficient (credit|funds|quota|balance)|quota exceeded|credit balance|payment required"
)


@dataclass
class Facts:
    tx: Session
    workflow: Workflow

    @cached_property
    def since(self) -> datetime:
        """The last check that finished."""
        checks = select(Turn.began_at).where(
            Turn.workflow_id == self.workflow.id, Turn.kind == TurnKind.CHECK
        )
        done = checks.where(col(Turn.ended_at).is_not(None), col(Turn.failure).is_(None))
        return first(self.tx, done.order_by(col(Turn.began_at).desc())) or clock.now() - clock.WEEK

    @cached_property
    def runs(self) -> Sequence[Any]:
        """The last fortnight's, newest first, without their logs."""
        columns = (
            Run.id,
            Run.key,
            Run.route,
            Run.status,
            Run.started_at,
            Run.ended_at,
            Run.error,
            Run.cost_usd,
        )
        query = sqlalchemy.select(*map(col, columns)).where(
            col(Run.workflow_id) == self.workflow.id, col(Run.started_at) > clock.now() - FORTNIGHT
        )
        return (
            self.tx.connection().execute(query.order_by(col(Run.started_at).desc(), col(Run.id).desc())).all()
        )

    @property
    def new_runs(self) -> list[Any]:
        return [run for run in self.runs if (run.ended_at or run.started_at) >= self.since]


def work_done(facts: Facts) -> Iterator[str]:
    tx, workflow, new = facts.tx, facts.workflow, facts.new_runs
    for launch in launches.unfinished(tx, workflow):
        yield f"A run of {launch.name} is {launch.state}; its result is not known yet."
    if not first(tx, select(Run.id).where(Run.workflow_id == workflow.id)):
        yield "Runs: unknown. None has ever been reported."
        return
    counts = ", ".join(f"{n} {status}" for status, n in Counter(run.status for run in new).items())
    readings = tx.exec(
        select(Reading.run, Reading.received_at).where(
            history.of_metric(workflow, spec_of(workflow).primary or "", ReadingState.COUNTED),
            Reading.at > facts.since - clock.WEEK,
        )
    ).all()
    keys, arrivals = {run for run, _ in readings}, [at for run, at in readings if run is None]
    silent = [
        run
        for run in new
        if run.status is RunStatus.SUCCEEDED
        and run.key not in keys
        and not any(run.started_at - clock.SKEW <= at <= run.ended_at + clock.SKEW for at in arrivals)
    ]
    nothing = f"; {len(silent)} measured nothing" if silent and spec_of(workflow).primary else ""
    yield f"Runs since the last check: {counts or 'none'}{nothing}."
    for run in [run for run in new if run.status in (RunStatus.FAILED, RunStatus.INTERRUPTED)][:MOST_LISTED]:
        yield f"Run {run.id} of {run.route or 'the workflow'} {run.status}: {quoted(run.error, 200)}"


def routes(facts: Facts) -> Iterator[str]:
    spec = spec_of(facts.workflow)
    heard = {
        route.name: route.heard_at
        for route in facts.tx.exec(select(Route).where(Route.workflow_id == facts.workflow.id))
    }
    names = list(dict.fromkeys([*spec.routes, *(each.route for each in spec.schedules), *heard]))
    shares = Counter(run.route for run in facts.runs)
    for name in names[:12] if names != [""] or spec.schedules else ():
        crons = [each.cron for each in spec.schedules if each.route == name]
        last = f"last {phrases.ago(heard[name])}" if name in heard else "never run"
        yield f"Route {name or '(unnamed)'}: {shares[name]} of {len(facts.runs)} runs in 14 days, {last}, {'schedule ' + ' and '.join(crons) if crons else 'no schedule'}."
    skipped = select(Launch.name, Launch.reason).where(
        Launch.workflow_id == facts.workflow.id, Launch.state == LaunchState.SKIPPED, Launch.at >= facts.since
    )
    for (route, reason), times in Counter(map(tuple, facts.tx.exec(skipped))).most_common(MOST_LISTED):
        yield f"{phrases.counted(times, 'run')} of {route} did not start: {reason}"


def failures(facts: Facts) -> Iterator[str]:
    by_day: defaultdict[int, list[bool]] = defaultdict(list)
    for run in facts.runs:
        if run.ended_at:
            by_day[(clock.now() - run.started_at).days].append(run.status is not RunStatus.SUCCEEDED)
    shares = {day: sum(failed) / len(failed) for day, failed in by_day.items()}
    if shares.get(0):
        yield f"Failure share: {shares[0]:.0%} in the last day; the 14-day median is {median(shares.values()):.0%}."
    unavailable = history.of_metric(
        facts.workflow, spec_of(facts.workflow).primary or "", ReadingState.UNAVAILABLE
    )
    said = " ".join(
        filter(
            None,
            [
                *(run.error for run in facts.new_runs),
                *facts.tx.exec(select(Reading.unavailable).where(unavailable, Reading.at >= facts.since)),
            ],
        )
    )
    for pattern, hint in ((_LOCKED_OUT, "an expired login"), (_OUT_OF_CREDIT, "spent credit")):
        if found := pattern.search(said):
            yield f"An error hints at {hint}: {quoted(found[0])}"


def spend(facts: Facts) -> Iterator[str]:
    costed, budget = (
        [run for run in facts.runs if run.cost_usd is not None],
        spec_of(facts.workflow).budget.monthly_usd,
    )
    if costed:
        week = sum(run.cost_usd for run in costed if clock.now() - run.started_at < clock.WEEK)
        yield f"Spend: ${week:.2f} in 7 days, ${sum(run.cost_usd for run in costed) - week:.2f} in the 7 before."
    if budget is not None:
        yield f"Budget: ${spent_this_month(facts.tx, facts.workflow):.2f} of ${budget:g} reported this month."
    usual = {
        route: median(run.cost_usd for run in costed if run.route == route)
        for route in {run.route for run in costed}
    }
    dear = [
        run
        for run in facts.new_runs
        if run.cost_usd and usual[run.route] and run.cost_usd >= 2 * usual[run.route]
    ]
    for run in dear[:MOST_LISTED]:
        yield f"Run {run.id} cost ${run.cost_usd:.2f}; its route’s 14-day median is ${usual[run.route]:.2f}."


def changes(facts: Facts) -> Iterator[str]:
    tx, workflow = facts.tx, facts.workflow
    for revision in tx.exec(
        select(Revision)
        .where(Revision.workflow_id == workflow.id, Revision.at >= facts.since)
        .limit(MOST_LISTED)
    ):
        yield f"Plan revision {revision.number}: {phrases.one_line(revision.what)}"
    answers = select(LogEntry).where(
        LogEntry.workflow_id == workflow.id, LogEntry.at >= facts.since, col(LogEntry.person).is_not(None)
    )
    for entry in tx.exec(
        answers.where(col(LogEntry.decision_id).is_not(None))
        .order_by(col(LogEntry.id).desc())
        .limit(MOST_LISTED)
    ):
        yield f"Answered: {quoted(entry.what, 200)}"
    for concern in concerns.unresolved(tx, workflow)[:MOST_LISTED]:
        yield f"Concern {concern.id} ({concern.severity}, {concern.state}, {concern.count} times): {quoted(concern.summary, 200)}"


def attribution(facts: Facts) -> Iterator[str]:
    spec = spec_of(facts.workflow)
    if not spec.primary:
        return
    counted = history.of_metric(facts.workflow, spec.primary, ReadingState.COUNTED)
    recent = select(Reading.value, Reading.action).where(counted, Reading.at > clock.now() - 2 * FORTNIGHT)
    moves: defaultdict[str, list[float]] = defaultdict(list)
    previous = None
    for value, action in facts.tx.exec(recent.order_by(col(Reading.at))):
        start = 0 if spec.metrics[spec.primary].kind is Kind.COUNT else previous
        if action and value is not None and start is not None:
            moves[action].append(value - start)
        previous = value
    for action, each in sorted(moves.items(), key=lambda item: -abs(sum(item[1])))[:MOST_LISTED]:
        yield f"Attributed to {quoted(action, 80)} in 28 days: {phrases.signed(sum(each))} over {phrases.counted(len(each), 'reading')}."


def neighbours(facts: Facts) -> Iterator[str]:
    """Only a name, and never that of a goal that is private or kept from the model."""
    for resource in spec_of(facts.workflow).resources:
        others = facts.tx.exec(
            seen_by(None).where(
                Workflow.id != facts.workflow.id, col(Workflow.spec).contains('"resources":["')
            )
        )
        if names := [
            each.name for each in others if resource in spec_of(each).resources and spec_of(each).model
        ]:
            yield f"{quoted(resource, 80)} is also used by {phrases.listed(names[:MOST_LISTED])}."


FACTS: dict[str, Callable[[Facts], Iterator[str]]] = {
    "Runs": work_done,
    "Routes": routes,
    "Failures": failures,
    "Spend": spend,
    "Changes": changes,
    "Attribution": attribution,
    "Shared resources": neighbours,
}
