"""Finds the runs that succeeded, but were far shorter, longer or dearer than their route's usual.

Each run is compared once, and keeps the verdict. A spell is the odd runs since the last usual one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from sqlalchemy import bindparam, select
from sqlmodel import col

from bot.alarms.failure_checks import is_frequent
from bot.alarms.kinds import KINDS
from bot.alarms.survey import EVER, Facts, Survey, facts_of
from bot.lib import clock
from bot.runs.usual_runs import FEWEST_RUNS, USUAL_OF, GoodRun, Oddity, far_from, is_habit, oddities
from bot.workflows import log
from storage.queries import rows
from storage.tables import AlarmKind, Author, Decision, Run, RunStatus
from storage.tables.runs import FailureState

# Enough to hold an hourly job's weekly full run.
REMEMBERED = 200

_GOOD = (
    select(col(Run.id), col(Run.started_at), col(Run.ended_at), col(Run.cost_usd), col(Run.failure_state))
    .where(col(Run.workflow_id) == bindparam("workflow"), col(Run.route) == bindparam("route"))
    .where(col(Run.ended_at) >= bindparam("since"), col(Run.status) == RunStatus.SUCCEEDED)
    .order_by(col(Run.ended_at).desc(), col(Run.id).desc())
    .limit(bindparam("runs"))
)
_WAITS = select(col(Decision.created_at), col(Decision.closed_at)).where(
    col(Decision.workflow_id) == bindparam("workflow"),
    col(Decision.blocking),
    col(Decision.asker).not_in([Author.RULE, Author.BUILDER]),
    col(Decision.closed_at).is_(None) | (col(Decision.closed_at) >= bindparam("since")),
)


@dataclass
class _Spell:
    runs: list[GoodRun] = field(default_factory=list)
    # Of its last run.
    oddities: list[Oddity] = field(default_factory=list)
    # What its alarm says, unless it has raised none or that was answered.
    alarm: Facts | None = None

    @property
    def is_told(self) -> bool:
        return any(run.state is FailureState.ODD_TOLD for run in self.runs)


def survey_odd_runs(survey: Survey, route: str) -> None:
    key = AlarmKind.UNUSUAL_RUN, route
    alarm = survey.open.get(key)
    ringing = facts_of(alarm) if alarm and not alarm.dropped else None
    if survey.is_silenced:
        # Its runs are compared when the goal is back.
        found, past = ringing, None
    else:
        found, past = _compare(survey, route, ringing)
    if found:
        survey.found[key] = found
    elif past and not alarm:
        survey.past[key] = past


def _compare(survey: Survey, route: str, ringing: Facts | None) -> tuple[Facts | None, Facts | None]:
    """Gives the alarm that stands after the route's new runs, and one that they raised and ended."""
    runs = _good_runs(survey, route, USUAL_OF + 2)
    new = [run for run in runs if run.state is FailureState.NEW]
    if not new:
        return (ringing if _stands(survey, route, runs) else None), None
    if not ringing and _is_routine(runs, new):
        survey.compared |= {run.id: FailureState.USUAL for run in new}
        return None, None
    runs = _good_runs(survey, route, REMEMBERED)
    _note_waits(survey, runs)
    earlier = [run for run in runs if run.state is not FailureState.NEW]
    new = [run for run in runs if run.state is FailureState.NEW]
    spell, past = _take_spell(earlier, ringing), None
    for run in new:
        # An old run that others have followed is history, as after a backlog or a pause.
        is_news = run is runs[-1] or run.ended_at > clock.now() - clock.DAY
        if odd := _oddities(run, earlier, spell) if is_news or spell.alarm else []:
            _extend(survey, route, spell, run, odd, earlier)
        else:
            run.state, past = FailureState.USUAL, spell.alarm or past
            if spell.is_told and spell.oddities and not spell.alarm:
                _note_end(survey, route)
            earlier += [*spell.runs, run]
            spell = _Spell()
        survey.compared[run.id] = run.state
    return spell.alarm, past


def _good_runs(survey: Survey, route: str, most: int) -> list[GoodRun]:
    """Those of the last that have a length or a cost, oldest first."""
    since = survey.routes[route].usual_from or EVER
    found = rows(survey.tx, _GOOD, workflow=survey.workflow.id, route=route, since=since, runs=most)
    return [run for row in reversed(found) if (run := GoodRun(*row)).elapsed or run.cost_usd is not None]


def _stands(survey: Survey, route: str, runs: Sequence[GoodRun]) -> bool:
    """Whether the last run that could be compared is still an odd success. It may since have failed."""
    return runs[-1].is_odd if runs else (AlarmKind.FAILING, route) not in survey.found


def _is_routine(runs: Sequence[GoodRun], new: Sequence[GoodRun]) -> bool:
    """Whether the last few runs show that the new ones are usual, so that no more need be read."""
    known = [run for run in runs if run.state is not FailureState.NEW]
    if any(run.is_odd for run in known) or (len(new) > len(known) and len(runs) > FEWEST_RUNS):
        return False
    return not any(oddities(run, runs[: runs.index(run)]) for run in new)


def _note_waits(survey: Survey, runs: Sequence[GoodRun]) -> None:
    since = min(run.started_at for run in runs)
    waits = rows(survey.tx, _WAITS, workflow=survey.workflow.id, since=since)
    for run in runs:
        start, end = run.started_at, run.ended_at
        its = [each for each in waits if any(at and start <= at <= end for at in each)]
        # With a card that outlasts it, or that it only joined, it may have waited any part of its time.
        is_plain = all(start <= asked and closed and closed <= end for asked, closed in its)
        if is_plain and not survey.came_back_at(start, end):
            run.waited = sum((closed - asked).total_seconds() for asked, closed in its)
        else:
            run.waited = None


def _take_spell(earlier: list[GoodRun], ringing: Facts | None) -> _Spell:
    """Takes the spell under way off the end of `earlier`."""
    runs = list(takewhile(lambda run: run.is_odd, reversed(earlier)))[::-1]
    del earlier[len(earlier) - len(runs) :]
    if ringing:
        return _Spell(runs, ringing.oddities, ringing)
    if not runs:
        return _Spell()
    return _Spell(runs, oddities(runs[-1], earlier, oddities(runs[0], earlier)))


def _oddities(run: GoodRun, earlier: Sequence[GoodRun], spell: _Spell) -> list[Oddity]:
    under_way = {each.way for each in spell.oddities}
    odd = oddities(run, earlier, spell.oddities)
    return [each for each in odd if each.way in under_way or not is_habit(each, run, earlier)]


def _extend(
    survey: Survey, route: str, spell: _Spell, run: GoodRun, odd: list[Oddity], earlier: Sequence[GoodRun]
) -> None:
    """Adds an odd run to the spell, and raises or renews its alarm."""
    last = {each.way: each.figure for each in spell.oddities}
    is_further = any(each.way not in last or far_from(last[each.way], each.figure, each.way) for each in odd)
    starts = [each.started_at for each in reversed(earlier)]
    run.state = FailureState.ODD_TOLD
    if spell.alarm:
        spell.alarm = Facts(since=spell.alarm.since, count=spell.alarm.count + 1, oddities=odd)
    elif spell.is_told:
        spell.alarm = Facts(since=run.ended_at, count=1, oddities=odd) if is_further else None
    elif spell.runs:
        spell.alarm = Facts(since=spell.runs[0].ended_at, count=len(spell.runs) + 1, oddities=odd)
    elif _was_told_as_stuck(survey, route, run) or is_frequent(survey, route, starts):
        run.state = FailureState.ODD
    else:
        spell.alarm = Facts(since=run.ended_at, count=1, oddities=odd)
    spell.runs.append(run)
    spell.oddities = odd


def _was_told_as_stuck(survey: Survey, route: str, run: GoodRun) -> bool:
    stuck = survey.open.get((AlarmKind.STUCK, route))
    return stuck is not None and facts_of(stuck).since == run.started_at


def _note_end(survey: Survey, route: str) -> None:
    """Of a spell whose alarm was answered, and so cannot say that it is over."""
    line = KINDS[AlarmKind.UNUSUAL_RUN].ending.format(of_route=f" of the {route} route" if route else "")
    log.tell_daily(survey.tx, survey.workflow, line, quiet=True, topic=f"{AlarmKind.UNUSUAL_RUN}:{route}")
