"""Past targets in words and as a spreadsheet, each with what was decided on the way."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from sqlmodel import Session, col, or_, select

from bot.lib import clock, phrases, spreadsheets
from bot.messages.people import name_of
from bot.messages.views import Results
from bot.metrics.status import sentence
from bot.metrics.status.past_targets import Outcome, Result, results_of
from bot.spec import Period
from bot.spec.metrics import is_ceiling
from bot.workflows.access import Role, role
from bot.workflows.queries import seen_by, spec_of, steered_by, unit_of
from storage.queries import rows
from storage.tables import Decision, LogEntry, PastMetrics, Person, Workflow

COLUMNS = ("goal", "metric", "from", "to", "target", "shape", "result", "outcome", "remark", "decided")


class Told(NamedTuple):
    result: Result
    # Only for those who steer the goal.
    decided: Sequence[str]


def of_goal(
    tx: Session, goal: Workflow, reader: Person | None, first: date | None, last: date | None
) -> list[Told]:
    """Those that ended between the two days, newest first."""
    ended = [each for each in results_of(tx, goal) if (first or date.min) <= each.last <= (last or date.max)]
    entries = _decided(tx, goal) if ended and role(reader, goal) >= Role.COLLABORATOR else []
    return [Told(each, [words for day, words in entries if each.first <= day <= each.last]) for each in ended]


def of_all(
    tx: Session, reader: Person | None, first: date | None, last: date | None
) -> Iterator[tuple[Workflow, list[Told]]]:
    """The goals that have results, the reader's own first."""
    has_a_target = col(Workflow.spec).regexp_match('"target":[-0-9]')
    had_one = col(Workflow.id).in_(select(PastMetrics.workflow_id))
    goals = seen_by(reader.id if reader else None).where(or_(has_a_target, had_one))
    in_order = goals.order_by(~steered_by(reader.id if reader else ""), col(Workflow.name), col(Workflow.id))
    for (goal_id,) in rows(tx, in_order.with_only_columns(col(Workflow.id))):
        goal = tx.get_one(Workflow, goal_id)
        if told := of_goal(tx, goal, reader, first, last):
            yield goal, told


def _decided(tx: Session, goal: Workflow) -> list[tuple[date, str]]:
    """The answers, and what Pulse did that it later judges."""
    acted = col(LogEntry.by_pulse) & or_(
        col(LogEntry.evaluate_at).is_not(None), col(LogEntry.outcome).is_not(None)
    )
    answered = col(Decision.answer).is_not(None) & (
        col(LogEntry.person).is_not(None) | col(LogEntry.by_pulse)
    )
    query = select(LogEntry).outerjoin(Decision).where(LogEntry.workflow_id == goal.id, or_(acted, answered))
    return [
        (
            clock.day_of(each.at, goal.timezone),
            f"{name_of(tx, each.person) if each.person else 'Pulse'}: {each.what}",
        )
        for each in tx.exec(query.order_by(col(LogEntry.id))).all()
    ]


def period(result: Result, today: date) -> str:
    first, last, per = result.first, result.last, result.metric.per
    is_whole = first.day == 1 and (last + clock.DAY).day == 1
    if is_whole and per is Period.QUARTER and last.month - first.month == 2:
        return f"Q{last.month // 3} {last.year}"
    if is_whole and (first.year, first.month) == (last.year, last.month):
        return f"{last:%B %Y}"
    return phrases.days(first, last, today)


def verdict(result: Result) -> str:
    is_limit = result.metric.keep or is_ceiling(result.metric)
    return {
        Outcome.MET: "kept" if is_limit else "met",
        Outcome.MISSED: "broken" if is_limit else "missed",
        Outcome.CHANGED: "changed before its end",
        Outcome.UNKNOWN: "not measured" if result.value is None else "not known",
    }[result.outcome]


def account(result: Result, today: date) -> str:
    aim = sentence.target(result.name, result.metric, today)
    if result.value is None:
        return f"Nothing was reported, against {aim}."
    if result.metric.keep:
        return (
            f"It held to {aim} on {result.value:,.0f} of {phrases.counted(result.measured, 'measured day')}."
        )
    return f"{phrases.amount(result.value, unit_of(result.name, result.metric))}, against {aim}."


def remark(result: Result) -> str:
    earlier = phrases.listed([phrases.amount(each) for each in result.earlier], "and then")
    unreported = result.value is not None and result.unreported
    return " ".join(
        [f"The target was {earlier} earlier in the period."] * bool(earlier)
        + [f"Nothing was reported for {phrases.counted(result.unreported, 'day')}."] * bool(unreported)
    )


def is_supporting(goal: Workflow, result: Result) -> bool:
    return result.name != spec_of(goal).primary


def as_csv(tx: Session, reader: Person, view: Results) -> bytes:
    if view.goal:
        goal = tx.get_one(Workflow, view.goal)
        found = [(goal, of_goal(tx, goal, reader, view.first, view.last))] * (
            role(reader, goal) > Role.NOBODY
        )
    else:
        found = list(of_all(tx, reader, view.first, view.last))
    lines = (_row(goal, each) for goal, told in found for each in reversed(told))
    return spreadsheets.as_csv(COLUMNS, lines, figures=("from", "to", "target", "result"))


def _row(goal: Workflow, told: Told) -> dict[str, str]:
    result, metric = told.result, told.result.metric
    # What a `keep` target comes to is a number of days, which must not stand beside the target as its figure.
    kept = account(result, result.last) if metric.keep else ""
    return {
        "goal": goal.name,
        "metric": result.name,
        "from": str(result.first),
        "to": str(result.last),
        "target": f"{metric.target:.15g}",
        "shape": f"by {metric.by}" if metric.by else f"per {metric.per}" if metric.per else "keep",
        "result": "" if result.value is None or kept else f"{result.value:.15g}",
        "outcome": result.outcome,
        "remark": f"{kept} {remark(result)}".strip(),
        "decided": "\n".join(told.decided),
    }
