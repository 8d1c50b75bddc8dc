"""Which failed runs raise an alarm. Those that raise none are kept for the daily message."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import groupby, pairwise, takewhile
from statistics import median_high
from typing import NamedTuple

from sqlmodel import col, select

from bot.alarms.recent_runs import BriefRun
from bot.alarms.survey import Facts, Survey, facts_of
from bot.lib import clock, cron
from bot.messages.outbox import Address
from bot.spec import ScheduleSpec
from storage.queries import first
from storage.tables import AlarmKind, Launch, Run, RunStatus, Via
from storage.tables.runs import FailureState

LAST_RUNS = 10
FAILURES_AMONG_THEM = 3
# An hourly job's runs are never quite an hour apart.
FREQUENT_UNDER = clock.HOUR - clock.SKEW
# Runs that are reported all at once are a backlog, and show no rhythm.
SHORTEST_RHYTHM = timedelta(seconds=1)
FEWEST_GAPS = 3


class _Threshold(NamedTuple):
    in_a_row: int
    # The route runs more often than hourly, and its owner has stated no threshold.
    frequent: bool = False


def survey_failures(survey: Survey, route: str, ended: Sequence[BriefRun]) -> None:
    """Finds whether a route's failures raise an alarm. `ended` are its last runs, newest first."""
    key, new = (AlarmKind.FAILING, route), survey.failures_of(route, FailureState.NEW)
    if not (new or any(map(_failed, ended[:LAST_RUNS]))):
        return
    threshold = _threshold(survey, route, ended)
    if facts := _trouble(ended, threshold) or _unmended(survey, route, ended, threshold):
        facts.replied = _was_replied(survey, route)
        survey.found[key] = facts
    elif new and not (key in survey.open and not survey.open[key].suspended):
        if not (facts := _past_trouble(survey, ended, new, threshold)):
            survey.failure_states[route] = FailureState.TOLERATED
            return
        survey.past[key] = facts
    elif not new:
        return
    survey.failure_states[route] = FailureState.TOLD


def survey_lone_failures(survey: Survey, name: str) -> None:
    """Tells once of the failure of a step that was run alone, since nothing would end an alarm over it."""
    new = survey.failures_of(name, FailureState.NEW)
    survey.failure_states[name] = FailureState.TOLD
    # Whoever starts a run by hand is told how it ended.
    by_owner = select(Launch.id).where(Launch.person == survey.workflow.on_duty)
    if untold := [id for id in new if not first(survey.tx, by_owner.where(Launch.run_id == id))]:
        facts = _facts(survey.tx.get_one(Run, max(untold)), len(untold))
        survey.past[AlarmKind.FAILING, name] = facts.model_copy(update={"alone": True})


def error_of(run: Run | BriefRun) -> str | None:
    if run.ended_at is None:
        return "a run started, and never reported its end."
    return run.error or (run.log or "").rpartition("\n")[2] or None


def is_frequent(survey: Survey, route: str, starts: Sequence[datetime]) -> bool:
    """Whether it runs more often than hourly, by its schedules or else by its `starts`, newest first."""
    zone, schedules = survey.workflow.timezone, survey.spec.schedules_of(route)
    # Most jobs run once a day at most, and listing their next times would double a survey's cost.
    if len(schedules) == 1 and schedules[0].cron and len(cron.timetable(schedules[0].cron).times) == 1:
        return False
    due = {at for each in schedules for at in _next_times(each, zone)}
    times = sorted(due or starts[: LAST_RUNS + 1])[: LAST_RUNS + 1]
    gaps = [later - earlier for earlier, later in pairwise(times)]
    return len(gaps) >= FEWEST_GAPS and SHORTEST_RHYTHM <= median_high(gaps) < FREQUENT_UNDER


def _was_replied(survey: Survey, route: str) -> bool:
    """Whether the owner has had the route's one untold failure as the reply to their own `run`."""
    if alarm := survey.open.get((AlarmKind.FAILING, route)):
        return facts_of(alarm).replied
    untold = [each.run_id for each in survey.failures if each.route == route]
    if len(untold) != 1 or not survey.spec.steps:
        return False
    # After a card, the reply goes to whoever asked for the run, and not to whoever approved it.
    typed = Launch.person == survey.workflow.on_duty, col(Launch.decision_id).is_(None)
    failed = Launch.run_id == untold[0], col(Launch.reason).is_not(None)
    address = survey.tx.exec(select(Launch.address).where(*typed, *failed)).first()
    # A reply that only they can see is gone when Slack reloads, and notifies nobody.
    return address is not None and Address.read(address).via in (Via.DM, Via.CHANNEL)


def _threshold(survey: Survey, route: str, ended: Sequence[BriefRun]) -> _Threshold:
    if stated := survey.spec.fail_after_of(route):
        return _Threshold(stated)
    frequent = is_frequent(survey, route, [run.started_at for run in ended])
    return _Threshold(2, frequent=True) if frequent else _Threshold(1)


def _next_times(schedule: ScheduleSpec, zone: str) -> Iterable[datetime]:
    moment = clock.now()
    for _ in range(LAST_RUNS + 1):
        moment = schedule.next_occurrence(moment, zone)
        yield moment


def _trouble(ended: Sequence[BriefRun], threshold: _Threshold) -> Facts | None:
    in_a_row = len(list(takewhile(_failed, ended)))
    if in_a_row >= threshold.in_a_row:
        return _facts(ended[0], in_a_row)
    last = ended[:LAST_RUNS]
    failures = list(filter(_failed, last))
    # One unbroken spell of failures is over at the first good run. Failures that come and go are not.
    spells = sum(failed for failed, _ in groupby(last, _failed))
    if threshold.frequent and len(failures) >= FAILURES_AMONG_THEM and spells > 1:
        return _facts(failures[0], len(failures), among=len(last))
    return None


def _unmended(survey: Survey, route: str, ended: Sequence[BriefRun], threshold: _Threshold) -> Facts | None:
    """A failure below the threshold still counts if its alarm is open, or the expected next run is late."""
    if not (facts := _trouble(ended, _Threshold(1))):
        return None
    is_open = (AlarmKind.FAILING, route) in survey.open
    waited = threshold.frequent and facts.since and survey.passed(facts.since + clock.HOUR)
    return facts if is_open or waited else None


def _past_trouble(
    survey: Survey, ended: Sequence[BriefRun], new: Sequence[int], threshold: _Threshold
) -> Facts | None:
    """What a survey would have found after each new failure, had one been made then."""
    troubles = (_trouble(ended[place:], threshold) for place, run in enumerate(ended) if run.id in new)
    if facts := next(filter(None, troubles), None):
        return facts
    earlier = set(new) - {run.id for run in ended}
    if len(earlier) < threshold.in_a_row:
        return None
    return _facts(survey.tx.get_one(Run, max(earlier)), 1)


def _facts(run: Run | BriefRun, count: int, among: int = 0) -> Facts:
    return Facts(since=run.ended_at or run.started_at, count=count, among=among, detail=error_of(run))


def _failed(run: BriefRun) -> bool:
    return run.status is not RunStatus.SUCCEEDED
