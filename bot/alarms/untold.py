"""What went wrong and interrupted nobody, so that the daily message must say it."""

from collections import defaultdict

from sqlmodel import Session, col, select

from bot.alarms.failure_checks import error_of
from bot.alarms.metric_checks import alarm_for, take_lapses
from bot.alarms.sentences import account, ending, route_name
from bot.lib import clock, phrases
from bot.metrics.readings import bad_readings
from storage.queries import first
from storage.tables import Alarm, Run, Workflow
from storage.tables.runs import IS_FAILURE, FailureState

MOST_LINES = 5


def has_untold_news(tx: Session, workflow: Workflow) -> bool:
    """Whether an alarm came and went without a message of its own, or a bad reading raised none."""
    query = select(Alarm.id).where(Alarm.workflow_id == workflow.id, ~col(Alarm.told))
    return bool(
        first(tx, query.where(col(Alarm.closed_at).is_not(None))) or bad_readings.untold(tx, [workflow.id])
    )


def take_untold(tx: Session, workflow: Workflow) -> list[str]:
    """Gives what is untold, in lines, and counts it as told. The message shows open alarms by itself."""
    lines = [*_take_alarms(tx, workflow), *_take_lapses(tx, workflow), *_take_failures(tx, workflow)]
    workflow.untold_failures = 0
    told = [line for _, line in lines[:MOST_LINES]]
    if rest := list(dict.fromkeys(subject or "unnamed runs" for subject, _ in lines[MOST_LINES:])):
        told.append(f"There was also trouble with {phrases.trimmed(phrases.listed(rest), 1_000)}.")
    return told


def _take_alarms(tx: Session, workflow: Workflow) -> list[tuple[str, str]]:
    query = select(Alarm).where(Alarm.workflow_id == workflow.id, ~col(Alarm.told)).order_by(col(Alarm.id))
    ended = defaultdict(list)
    for alarm in tx.exec(query).all():
        alarm.told = True
        if alarm.closed_at:
            ended[alarm.kind, alarm.subject].append(alarm)
    lines = []
    for *earlier, last in ended.values():
        often = f" This alarm came and went {len(earlier) + 1} times." * bool(earlier)
        lines.append((last.subject, f"{account(workflow, last).rstrip('.')}. {ending(last)}{often}"))
    return lines


def _take_lapses(tx: Session, workflow: Workflow) -> list[tuple[str, str]]:
    lines = []
    for group in bad_readings.untold(tx, [workflow.id])[workflow.id]:
        if facts := take_lapses(tx, workflow, group):
            kind, name = alarm_for(group)
            # It is in no session, and only lends its words.
            stated, now = facts.model_dump_json(), clock.now()
            alarm = Alarm(workflow_id=workflow.id, kind=kind, subject=name, facts=stated, opened_at=now)
            lines.append((name, account(workflow, alarm)))
    return lines


def _take_failures(tx: Session, workflow: Workflow) -> list[tuple[str, str]]:
    tolerated = Run.workflow_id == workflow.id, IS_FAILURE, Run.failure_state == FailureState.TOLERATED
    by_route = defaultdict(list)
    for run in tx.exec(select(Run).where(*tolerated)).all():
        run.failure_state = FailureState.TOLD
        by_route[run.route].append(run)
    lines = []
    for route, runs in by_route.items():
        error = error_of(max(runs, key=lambda run: run.id))
        had = f"{route_name(route)} had {phrases.counted(len(runs), 'failed run')}, too few for an alarm"
        lines.append((route, f"{had}: {phrases.cause(error, 200)}" if error else f"{had}."))
    return lines
