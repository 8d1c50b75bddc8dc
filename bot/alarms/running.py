"""Is the work running? Each route is judged alone, so that a healthy one cannot hide a dead one."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam
from sqlmodel import col, select

from bot import clock, uptime
from bot.alarms.survey import Facts, Survey
from bot.connectors import polls, waiting
from bot.cron import next_occurrence
from bot.decisions.waits import waited_until
from bot.spec import ScheduleSpec
from bot.workflows import launches
from bot.workflows.plan import own_schedules
from storage.queries import first, rows
from storage.tables import (
    AlarmKind,
    Launch,
    LaunchState,
    Reading,
    Run,
    RunStatus,
)

RUN_ALARMS = (AlarmKind.NO_RUN, AlarmKind.FAILING, AlarmKind.STUCK)
RUNS_COMPARED = 20
STUCK_AT_TIMES_THE_LONGEST = 3


_ENDED = (
    select(Run)
    .where(col(Run.workflow_id) == bindparam("workflow"), col(Run.route) == bindparam("route"))
    .where(col(Run.ended_at).is_not(None))
    .order_by(col(Run.ended_at).desc(), col(Run.id).desc())
    .limit(RUNS_COMPARED)
)
_LAST_SENT = (
    select(Reading.received_at)
    .where(col(Reading.workflow_id) == bindparam("workflow"), col(Reading.typed_by).is_(None))
    .order_by(col(Reading.id).desc())
    .limit(1)
)


def survey_runs(survey: Survey) -> None:
    spec = survey.spec
    heard = {name: route.heard_at for name, route in survey.routes.items()}
    for route in (name for name, each in survey.routes.items() if not each.calm):
        ended = list(survey.tx.exec(_ENDED, params={"workflow": survey.workflow.id, "route": route}))
        _failing(survey, route, [run for run in ended if not run.stopped])
        _stuck(survey, route, ended)
        _given_up(survey, route, [run for run in ended if not run.stopped])
    scheduled = {schedule.route for schedule in spec.schedules}
    starting = _about_to_start(survey)
    for schedule in spec.schedules:
        if schedule.route in starting:
            continue
        # A schedule that names no route is met by any run that no other schedule claims.
        own = [schedule.route] if schedule.route else heard.keys() - (scheduled - {""})
        last_run = max((heard[route] for route in own if route in heard), default=None)
        _missed(survey, schedule, last_run if heard or len(scheduled) > 1 else _last_sent_reading(survey))
    # A shared goal has no runs of its own: its members raise their own alarms.
    if spec.no_run_after and not spec.schedules and (heard or not spec.members):
        for route, since in heard.items() or [("", _last_sent_reading(survey))]:
            if survey.silent_for(spec.no_run_after, since or survey.workflow.created_at):
                survey.found[AlarmKind.NO_RUN, route] = Facts(since=since, allowed=spec.no_run_after)
    if spec.github:
        _excuse_unseen(survey)
    for (kind, route), facts in survey.found.items():
        facts.retirable = kind in RUN_ALARMS and route not in scheduled and len(heard.keys() | scheduled) > 1


def _excuse_unseen(survey: Survey) -> None:
    """Pulse looks again once it has caught up with GitHub, or has told the owner that it cannot."""
    for route in polls.unseen_routes(survey.tx, survey.workflow):
        for alarm in {(AlarmKind.NO_RUN, route), (AlarmKind.STUCK, route)} - survey.open.keys():
            survey.found.pop(alarm, None)


def _about_to_start(survey: Survey) -> set[str]:
    """Routes that are late only because Pulse has not yet got to them, as after its machine slept."""
    workflow = survey.workflow
    overdue = workflow.fire_at is not None and workflow.fire_at <= clock.now()
    routes = {schedule.route for schedule in own_schedules(survey.spec)} if overdue else set()
    in_line = launches.unfinished(survey.tx, workflow) if survey.spec.steps else []
    routes |= {launch.name for launch in in_line[:1] if launch.state is LaunchState.QUEUED}
    routes -= {route for kind, route in survey.open if kind is AlarmKind.NO_RUN}
    if routes:
        survey.passed(clock.now() + clock.MINUTE)
    return routes


def _last_sent_reading(survey: Survey) -> datetime | None:
    """A workflow that only ever sends readings has run whenever one arrives."""
    return next((at for (at,) in rows(survey.tx, _LAST_SENT, workflow=survey.workflow.id)), None)


def _missed(survey: Survey, schedule: ScheduleSpec, last_run: datetime | None) -> None:
    workflow, zone = survey.workflow, ZoneInfo(survey.workflow.timezone)
    # A run a moment before its time, by a clock that is ahead, is that time's run.
    covered = last_run + min(clock.SKEW, schedule.grace) if last_run else workflow.created_at
    passed_over = None if schedule.external else _last_passed_over(survey, schedule)
    expected = next_occurrence(
        schedule.cron,
        clock.latest(covered, passed_over, workflow.schedules_changed_at, workflow.resumed_at),
        zone,
    )
    for outage in survey.outages_since(expected):
        if outage.began_at < expected + schedule.grace:
            expected = uptime.next_heard(outage, [schedule], workflow.timezone) or expected
    if survey.passed(expected + schedule.grace):
        survey.found.setdefault((AlarmKind.NO_RUN, schedule.route), Facts(since=last_run, expected=expected))


def _last_passed_over(survey: Survey, schedule: ScheduleSpec) -> datetime | None:
    """Pulse skipped that run itself, and the hold or the card that made it do so is on show."""
    its = col(Launch.workflow_id) == survey.workflow.id, col(Launch.name) == schedule.route
    skipped = select(Launch.at).where(*its, Launch.state == LaunchState.SKIPPED)
    return first(survey.tx, skipped.order_by(col(Launch.at).desc()))


def _failing(survey: Survey, route: str, ended: list[Run]) -> None:
    failures = next(
        (place for place, run in enumerate(ended) if run.status is RunStatus.SUCCEEDED), len(ended)
    )
    if failures >= 2 and not survey.before_resuming(ended[0].ended_at or ended[0].started_at):
        last = ended[0]
        detail = last.error or (last.log or "").rpartition("\n")[2] or None
        survey.found[AlarmKind.FAILING, route] = Facts(since=last.ended_at, count=failures, detail=detail)


def _stuck(survey: Survey, route: str, ended: list[Run]) -> None:
    tx, workflow = survey.tx, survey.workflow
    query = select(Run).where(Run.workflow_id == workflow.id, Run.route == route, col(Run.ended_at).is_(None))
    # Once a later run has ended, the route works again, whatever became of this one.
    later = [col(Run.started_at) >= max(run.started_at for run in ended)] if ended else []
    allowed = _longest_expected(survey, route, ended)
    for run in tx.exec(query.where(*later).order_by(col(Run.started_at))).all():
        if survey.before_resuming(run.started_at):
            continue
        # A step on another service has a time limit of its own.
        if waiting.unended(tx, run) and not survey.spec.stuck_after:
            continue
        # A run that waits for its owner is not stuck: the card already says what it needs.
        deadline = clock.latest(run.started_at, waited_until(tx, run)) + allowed
        # Its end may have been reported while Pulse was down.
        if any(outage.began_at < deadline for outage in survey.outages_since(run.started_at)):
            continue
        if survey.passed(deadline):
            survey.found[AlarmKind.STUCK, route] = Facts(since=run.started_at, allowed=allowed)
        return


def _given_up(survey: Survey, route: str, ended: list[Run]) -> None:
    """The last run ended only because Pulse stopped waiting for another service."""
    handoff = waiting.unended(survey.tx, ended[0]) if ended else None
    if not handoff or survey.before_resuming(handoff.sent_at):
        return
    given_up_at = ended[0].ended_at or handoff.sent_at
    if not any(each.began_at < given_up_at for each in survey.outages_since(handoff.sent_at)):
        survey.found[AlarmKind.STUCK, route] = Facts(since=ended[0].started_at)


def _longest_expected(survey: Survey, route: str, ended: list[Run]) -> timedelta:
    spec = survey.spec
    graces = [schedule.grace for schedule in spec.schedules if schedule.route == route] or [clock.HOUR]
    lengths = [
        run.ended_at - run.started_at for run in ended if run.ended_at and run.status is RunStatus.SUCCEEDED
    ]
    return spec.stuck_after or max(graces + [STUCK_AT_TIMES_THE_LONGEST * length for length in lengths])
