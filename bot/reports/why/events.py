"""What happened around some days: failed and missing runs, plan changes, decisions and notes."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from sqlmodel import Session, col, func, select

from bot.alarms.survey import facts_of
from bot.lib import clock, phrases
from bot.metrics import notes
from storage.tables import Alarm, AlarmKind, Launch, LaunchState, LogEntry, Revision, Run, Workflow
from storage.tables.runs import IS_FAILURE

LEAD_IN = 2 * clock.DAY
MOST_OF_A_KIND = 3


class Event(NamedTuple):
    day: date
    # The words before its day, and those after.
    what: str
    detail: str = ""


def happened(tx: Session, workflow: Workflow, first: date, last: date) -> str:
    """One sentence on these days and the two before, or nothing if nothing happened."""
    days, today = _Days(tx, workflow, first - LEAD_IN, last), clock.today(workflow.timezone)
    kinds = [
        sorted(each, key=lambda event: abs(event.day - first))
        for each in (days.failures(), days.missing_runs(), days.revisions(), days.decisions(), days.noted())
    ]
    events = sorted((event for each in kinds for event in each[:MOST_OF_A_KIND]), key=lambda each: each.day)
    clauses = []
    for before, event in zip([None, *events], events, strict=False):
        is_same_day = before and before.day == event.day != today
        clauses.append(
            f"{event.what} {'that day' if is_same_day else phrases.on(event.day, today)}{event.detail}"
        )
    if not clauses:
        return ""
    said = ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
    more = " More happened than I list here." * any(len(each) > MOST_OF_A_KIND for each in kinds)
    return f"{said[0].upper()}{said[1:]}.{more}"


class _Days:
    def __init__(self, tx: Session, workflow: Workflow, first: date, last: date) -> None:
        self._tx, self._workflow, self._first, self._last = tx, workflow, first, last
        self._start, self._end = (
            clock.start_of(each, workflow.timezone) for each in (first, last + clock.DAY)
        )

    def failures(self) -> Iterator[Event]:
        failed = select(Run.route, func.count(), func.min(Run.started_at)).where(
            Run.workflow_id == self._workflow.id, Run.started_at >= self._start, Run.started_at < self._end
        )
        for route, times, at in self._tx.exec(
            failed.where(IS_FAILURE).group_by(Run.route).order_by(Run.route)
        ):
            yield Event(self._day(at), f"{_route(route)} failed{_first_of(times)}")

    def missing_runs(self) -> Iterator[Event]:
        """Going by the alarms, which know of pauses and downtime, and by the runs that Pulse skipped."""
        ours = (
            Alarm.workflow_id == self._workflow.id,
            col(Alarm.kind).in_([AlarmKind.NO_RUN, AlarmKind.STUCK]),
        )
        lasted = col(Alarm.closed_at).is_(None) | (col(Alarm.closed_at) >= self._start)
        for alarm in self._tx.exec(select(Alarm).where(*ours, lasted).order_by(col(Alarm.id))):
            facts, route = facts_of(alarm), _route(alarm.subject)
            at = facts.expected or facts.since or alarm.opened_at
            if facts.down or alarm.ran_at or at >= self._end:
                continue
            if alarm.kind is AlarmKind.STUCK:
                yield Event(self._day(at), f"{route} got stuck")
            elif facts.expected:
                yield Event(
                    self._day(at), f"{route} {'missed a run' if at >= self._start else 'stopped running'}"
                )
            elif facts.since:
                yield Event(self._day(at), f"{route} went silent after its run")
        skipped = select(Launch.name, func.count(), func.min(Launch.at)).where(
            Launch.workflow_id == self._workflow.id,
            Launch.state == LaunchState.SKIPPED,
            Launch.at >= self._start,
            Launch.at < self._end,
        )
        for route, times, at in self._tx.exec(skipped.group_by(Launch.name).order_by(Launch.name)):
            yield Event(self._day(at), f"{_route(route)} was skipped{_first_of(times)}")

    def revisions(self) -> Iterator[Event]:
        revised = select(Revision.at, Revision.what).where(
            Revision.workflow_id == self._workflow.id, Revision.at >= self._start, Revision.at < self._end
        )
        for at, what in self._tx.exec(revised.order_by(col(Revision.number))):
            yield Event(self._day(at), "the plan was changed", _in_brackets(what[:1].lower() + what[1:]))

    def decisions(self) -> Iterator[Event]:
        logged = select(LogEntry.at, LogEntry.what).where(
            LogEntry.workflow_id == self._workflow.id,
            LogEntry.at >= self._start,
            LogEntry.at < self._end,
            col(LogEntry.decision_id).is_not(None),
        )
        for at, what in self._tx.exec(logged.order_by(col(LogEntry.id))):
            yield Event(self._day(at), "a decision was settled", _in_brackets(what))

    def noted(self) -> Iterator[Event]:
        most = 4 * notes.MOST_A_DAY
        for note in reversed(notes.between(self._tx, self._workflow, self._first, self._last, most)):
            yield Event(note.day, f"“{phrases.one_line(note.text, 150)}” was noted")

    def _day(self, moment: datetime) -> date:
        return clock.day_of(moment, self._workflow.timezone)


def _route(name: str) -> str:
    return f"the {name} route" if name else "the workflow"


def _first_of(times: int) -> str:
    return {1: "", 2: " twice, starting"}.get(times, f" {times:,} times, starting")


def _in_brackets(text: str) -> str:
    return f" ({phrases.one_line(text, 150).rstrip('.')})"
