"""Checks that the work is running. Each route is judged alone, so that a healthy one hides no dead one."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import bindparam
from sqlmodel import col, select

from bot.alarms.failure_checks import survey_failures, survey_lone_failures
from bot.alarms.kinds import RUN_ALARMS
from bot.alarms.odd_runs import survey_odd_runs
from bot.alarms.overtaken_runs import survey_overtaken
from bot.alarms.recent_runs import BriefRun
from bot.alarms.shifted_schedules import as_it_arrives, routes_meeting, survey_shifts
from bot.alarms.survey import EVER, RUNS_COMPARED, Facts, Survey, facts_of
from bot.lib import clock
from bot.runs import launches, polls, remote_waits
from bot.spec import ScheduleSpec
from bot.spec.plan import own_schedules
from bot.spec.source_steps import has_only_sources, sources_of
from bot.workflows.queries import rescheduled_at
from storage.queries import first, rows
from storage.tables import (
    AlarmKind,
    Launch,
    LaunchState,
    Reading,
    RunStatus,
)
from storage.tables.connectors import RemoteStep
from storage.tables.runs import FailureState, RunOrigin

STUCK_AT_TIMES_THE_LONGEST = 3

_LAST_SENT = (
    select(Reading.received_at)
    .where(col(Reading.workflow_id) == bindparam("workflow"), col(Reading.typed_by).is_(None))
    .where(col(Reading.import_id).is_(None), col(Reading.metric).not_in(bindparam("fetched")))
    .order_by(col(Reading.id).desc())
    .limit(1)
)


def survey_runs(survey: Survey) -> None:
    spec = survey.spec
    heard = {name: route.heard_at for name, route in survey.routes.items()}
    # A paused job's failures stay new, to be told when it is resumed.
    paused = set(survey.workflow.paused_routes or ())
    failed = {each.route for each in survey.failures if each.state is FailureState.NEW} - paused
    for name, each in survey.routes.items():
        if name in paused:
            continue
        if name in survey.runs:
            _look_closely(survey, name)
        if spec.unusual_runs and (each.to_compare or (AlarmKind.UNUSUAL_RUN, name) in survey.open):
            survey_odd_runs(survey, name)
    for name in sorted(failed - heard.keys()):
        survey_lone_failures(survey, name)
    scheduled = {schedule.route for schedule in spec.schedules}
    starting = _about_to_start(survey)
    survey_shifts(survey)
    for stated in spec.schedules:
        schedule = as_it_arrives(survey, stated)
        meeting = routes_meeting(survey, schedule.route)
        if schedule.route in starting or paused.issuperset(meeting or [schedule.route]):
            continue
        last_run = max((heard[route] for route in meeting), default=None)
        _missed(survey, schedule, last_run if heard or len(scheduled) > 1 else _last_sent_reading(survey))
    for route, since in _unscheduled(survey, heard):
        if route not in paused and (allowed := spec.silence_allowed(route)):
            key = AlarmKind.NO_RUN, route
            begins = clock.latest(since or survey.workflow.created_at, survey.resumed.get(route))
            if survey.silent_for(allowed, begins, key):
                survey.found[key] = Facts(since=since, allowed=allowed)
    _excuse_unseen(survey)
    for (kind, route), facts in survey.found.items():
        is_one_of_several = route not in scheduled and len(heard.keys() | scheduled) > 1
        facts.retirable = kind in RUN_ALARMS and is_one_of_several and not facts.oddities


def _unscheduled(survey: Survey, heard: dict[str, datetime]) -> Iterable[tuple[str, datetime | None]]:
    """The routes that may be expected for having run, and when each last did."""
    # A shared goal has no runs of its own: its members raise their own alarms.
    if heard or survey.spec.members or not survey.spec.silence_allowed(""):
        return heard.items()
    since = _last_sent_reading(survey)
    return [("", since)] if since or not has_only_sources(survey.spec) else []


def _look_closely(survey: Survey, route: str) -> None:
    ended = survey.runs[route].ended[: survey.runs_compared(route)]
    allowed = _longest_expected(survey, route, ended)
    _stuck(survey, route, ended, allowed)
    if ended:
        survey_overtaken(survey, route, max(run.started_at for run in ended), allowed)
    if _given_up(survey, route, ended) and (AlarmKind.FAILING, route) not in survey.open:
        # That it is stuck says all there is to say of this failure.
        survey.failure_states[route] = FailureState.TOLD
    else:
        survey_failures(survey, route, _with_the_killed(survey, route, ended))


def _with_the_killed(survey: Survey, route: str, ended: Sequence[BriefRun]) -> list[BriefRun]:
    """A route's last runs, newest first, with those that count as interrupted since they never ended."""
    if not ended:
        return []
    since = (
        min(run.started_at for run in ended) if len(ended) >= RUNS_COMPARED else survey.workflow.created_at
    )
    unended = survey.runs[route].unended
    killed = [run for run in unended if run.status is RunStatus.INTERRUPTED and run.started_at >= since]
    return sorted([*ended, *killed], key=lambda run: run.ended_at or run.started_at, reverse=True)


def _excuse_unseen(survey: Survey) -> None:
    """Pulse looks again once it has caught up with the service, or has told the owner that it cannot."""
    for route in polls.unseen_routes(survey.tx, survey.workflow):
        for alarm in {(AlarmKind.NO_RUN, route), (AlarmKind.STUCK, route)} - survey.open.keys():
            survey.found.pop(alarm, None)


def _about_to_start(survey: Survey) -> set[str]:
    """Routes that are late only because Pulse has not yet got to them, as after its machine slept."""
    workflow = survey.workflow
    overdue = workflow.next_run_at is not None and workflow.next_run_at <= clock.now()
    routes = {schedule.route for schedule in own_schedules(survey.spec)} if overdue else set()
    in_line = launches.unfinished(survey.tx, workflow) if survey.spec.steps else []
    routes |= {launch.name for launch in in_line[:1] if launch.state is LaunchState.QUEUED}
    routes -= {route for kind, route in survey.open if kind is AlarmKind.NO_RUN}
    if routes:
        survey.passed(clock.now() + clock.MINUTE)
    return routes


def _last_sent_reading(survey: Survey) -> datetime | None:
    """A workflow that only ever sends readings has run whenever one arrives, unless Pulse fetched it."""
    if len(fetched := list(sources_of(survey.spec))) == len(survey.spec.metrics) > 0:
        return None
    sent = rows(survey.tx, _LAST_SENT, workflow=survey.workflow.id, fetched=fetched)
    return next((at for (at,) in sent), None)


def _missed(survey: Survey, schedule: ScheduleSpec, last_run: datetime | None) -> None:
    workflow, zone = survey.workflow, survey.workflow.timezone
    key = AlarmKind.NO_RUN, schedule.route
    vouched_for = [each.ran_at for each in survey.alarms if (each.kind, each.subject) == key]
    last_run = max(filter(None, [last_run, *vouched_for]), default=None)
    is_period = schedule.every and schedule not in own_schedules(survey.spec)
    covered = last_run or workflow.created_at
    if is_period:
        schedule = schedule.counted_from(
            last_run or clock.latest(covered, rescheduled_at(workflow, schedule.route))
        )
    elif last_run:
        # A run a moment before its time, by a clock that is ahead, is that time's run.
        covered += min(clock.SKEW, schedule.grace)
    expected = schedule.next_occurrence(covered, zone)
    if survey.is_unmended(last_run, key):
        deadline = expected + schedule.grace
    else:
        # A pause excuses only the runs that fell due in it.
        for began_at, ended_at in _excuses(survey, schedule):
            if began_at <= expected <= ended_at:
                covered, schedule = ended_at, schedule.counted_from(ended_at) if is_period else schedule
                expected = schedule.next_occurrence(covered, zone)
        deadline = survey.deadline(expected, schedule.grace, [schedule])
    if survey.passed(deadline):
        # A route that had already gone quiet is not Pulse's fault for going down later.
        may_be_lost = key not in survey.open or facts_of(survey.open[key]).down
        lost_at = survey.lost_run(schedule, covered) if may_be_lost else None
        facts = Facts(since=last_run, expected=expected, down=bool(lost_at), lost_at=lost_at)
        survey.found.setdefault(key, facts)


def _excuses(survey: Survey, schedule: ScheduleSpec) -> list[tuple[datetime, datetime]]:
    """The times in which no run was expected, in order."""
    passed_over = None if schedule.external else _last_passed_over(survey, schedule)
    resumed = map(survey.resumed.get, [schedule.route, *routes_meeting(survey, schedule.route)])
    until = clock.latest(EVER, passed_over, rescheduled_at(survey.workflow, schedule.route), *resumed)
    return [(EVER, until), *((pause.began_at, pause.ended_at) for pause in survey.pauses)]


def _last_passed_over(survey: Survey, schedule: ScheduleSpec) -> datetime | None:
    """Pulse skipped that run itself, and the hold or the card that made it do so is on show."""
    its = col(Launch.workflow_id) == survey.workflow.id, col(Launch.name) == schedule.route
    skipped = select(Launch.at).where(*its, Launch.state == LaunchState.SKIPPED)
    return first(survey.tx, skipped.order_by(col(Launch.at).desc()))


def _stuck(survey: Survey, route: str, ended: Sequence[BriefRun], allowed: timedelta) -> None:
    key = AlarmKind.STUCK, route
    # Once a later run has ended, the route works again, and this one is for `survey_overtaken`.
    since = max((run.started_at for run in ended), default=EVER)
    for run in (each for each in survey.runs[route].unended if each.started_at >= since):
        remote_step = _remote_step(survey, run)
        # A step on another service has a time limit of its own.
        if remote_step and not survey.spec.stuck_after:
            continue
        # A run that waits for its owner is not stuck: the card already says what it needs.
        busy_at = run.started_at if survey.is_unmended(run.started_at, key) else survey.last_busy(run)
        if survey.silent_for(allowed, busy_at, key):
            back_at = survey.came_back_at(run.started_at, run.started_at + allowed)
            lost_at = None if remote_step else back_at
            survey.found[key] = Facts(
                since=run.started_at, allowed=allowed, down=bool(back_at), lost_at=lost_at
            )
        return


def _remote_step(survey: Survey, run: BriefRun) -> RemoteStep | None:
    return remote_waits.unended(survey.tx, run.id) if run.origin is RunOrigin.LAUNCH else None


def _given_up(survey: Survey, route: str, ended: Sequence[BriefRun]) -> bool:
    """Whether the last run ended only because Pulse stopped waiting for another service."""
    if remote_step := _remote_step(survey, ended[0]) if ended else None:
        down = survey.came_back_at(remote_step.sent_at, ended[0].ended_at or remote_step.sent_at)
        survey.found[AlarmKind.STUCK, route] = Facts(since=ended[0].started_at, down=bool(down))
    return remote_step is not None


def _longest_expected(survey: Survey, route: str, ended: Sequence[BriefRun]) -> timedelta:
    spec = survey.spec
    graces = [schedule.grace for schedule in spec.schedules if schedule.route == route] or [clock.HOUR]
    lengths = [
        run.ended_at - run.started_at for run in ended if run.ended_at and run.status is RunStatus.SUCCEEDED
    ]
    return spec.stuck_after or max(graces + [STUCK_AT_TIMES_THE_LONGEST * length for length in lengths])
