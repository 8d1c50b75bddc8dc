"""Finds the runs that were killed: they never ended, and a later run of their route has."""

from datetime import datetime, timedelta

from sqlmodel import col, select

from bot.alarms.survey import Failure, Survey
from bot.lib import clock
from storage.queries import first
from storage.tables import AlarmKind, Launch, Run, RunStatus
from storage.tables.runs import FailureState, RunOrigin

# Longer than curl waits between two tries.
RETRIED_WITHIN = timedelta(seconds=40)
# Each takes a few queries, so a backlog is spread over several surveys.
MOST_AT_ONCE = 100


def survey_overtaken(survey: Survey, route: str, before: datetime, allowed: timedelta) -> None:
    """Counts as interrupted those that are past their time. They get no end, so a late one still stands."""
    runs = [run for run in survey.runs[route].unended if run.is_awaited and run.started_at < before]
    stuck = survey.open.get((AlarmKind.STUCK, route))
    for brief in runs[:MOST_AT_ONCE]:
        if not survey.silent_for(allowed, brief.started_at):
            continue
        run = survey.tx.get_one(Run, brief.id)
        if _is_excused(survey, run, allowed):
            run.failure_state = FailureState.TOLD
        elif survey.silent_for(allowed, survey.last_busy(brief)):
            run.status = brief.status = RunStatus.INTERRUPTED
            if stuck and not stuck.suspended:
                run.failure_state = FailureState.TOLD
            else:
                survey.failures.append(Failure(run.id, route, FailureState.NEW))
    if len(runs) > MOST_AT_ONCE:
        survey.passed(clock.now() + clock.MINUTE)


def _is_excused(survey: Survey, run: Run, allowed: timedelta) -> bool:
    """Pulse ends its own runs itself, and blames none whose end may have come while it was down."""
    end = run.started_at + allowed
    if survey.came_back_at(run.started_at, end) or first(
        survey.tx, select(Launch.id).where(Launch.run_id == run.id)
    ):
        return True
    return run.origin is RunOrigin.UNPAIRED and _is_stray_start(survey, run, end)


def _is_stray_start(survey: Survey, run: Run, end: datetime) -> bool:
    """With no run id, a start may be a retried ping, or its end may have been stored as a run of its own."""
    query = select(Run.started_at, Run.ended_at).where(
        Run.workflow_id == run.workflow_id,
        Run.route == run.route,
        col(Run.started_at).between(run.started_at, end),
        Run.id > run.id,
        Run.origin == RunOrigin.UNPAIRED,
    )
    later = survey.tx.exec(query.order_by(col(Run.started_at)).limit(MOST_AT_ONCE)).all()
    is_retry = any(started_at - run.started_at <= RETRIED_WITHIN for started_at, _ in later)
    # Where runs overlap, some ends follow a start and some follow none.
    return is_retry or len({started_at == ended_at for started_at, ended_at in later if ended_at}) > 1
