"""Starts what the schedules say is due. After downtime only the newest missed occurrence runs."""

from datetime import datetime
from zoneinfo import ZoneInfo

from sqlmodel import Session

from bot import clock, log, phrases
from bot.actions.models import StartRun
from bot.actions.needs import Need, needs_of, unmet
from bot.actions.proposing import Proposal, propose
from bot.cron import next_occurrence
from bot.errors import Refusal
from bot.goals.lookup import spec_of
from bot.spec import ScheduleSpec
from bot.workflows import launches
from bot.workflows.holds import require_free
from bot.workflows.plan import fingerprint, own_schedules
from storage.tables import Author, Authority, LaunchState, Workflow

MOST_RECORDED = 200


def plan_ahead(workflow: Workflow) -> None:
    zone = ZoneInfo(workflow.timezone)
    upcoming = [next_occurrence(each.cron, clock.now(), zone) for each in own_schedules(spec_of(workflow))]
    # One that has just come due is not lost to an edit made in the same second.
    due = [workflow.fire_at] if workflow.fire_at and workflow.fire_at <= clock.now() else []
    workflow.fire_at = min(upcoming + due) if upcoming and not workflow.archived_at else None


def fire(tx: Session, workflow_id: int) -> None:
    workflow = tx.get_one(Workflow, workflow_id)
    since = workflow.fire_at
    if since is None or since > clock.now():
        return
    workflow.fire_at = None
    plan_ahead(workflow)
    due = sorted(
        (
            (at, schedule)
            for schedule in own_schedules(spec_of(workflow))
            for at in _occurrences(workflow, schedule, since)
        ),
        key=lambda each: each[0],
    )
    newest = {schedule.route: (at, schedule) for at, schedule in due}
    missed = [(at, schedule) for at, schedule in due if at != newest[schedule.route][0]]
    for at, schedule in missed[-MOST_RECORDED:]:
        _skip(tx, workflow, schedule, at, "Pulse was down, and only the newest missed run is made up")
    if missed and not workflow.paused_at:
        log.note(
            tx,
            workflow,
            f"I skipped {phrases.counted(len(missed), 'scheduled run')} that fell due while I was down.",
            quiet=True,
        )
    for at, schedule in sorted(newest.values(), key=lambda each: each[0]):
        try:
            _start(tx, workflow, schedule)
        except Refusal as refusal:
            _skip(tx, workflow, schedule, at, str(refusal))


def _start(tx: Session, workflow: Workflow, schedule: ScheduleSpec) -> None:
    require_free(workflow)
    action = StartRun(name=schedule.route)
    needs = needs_of(tx, workflow, action)
    standing = fingerprint(spec_of(workflow), schedule.route, schedule.cron) in workflow.sanctioned
    if missing := needs & {Need.BUDGET} if standing else unmet(workflow, needs):
        propose(tx, workflow, Proposal(action, missing, Author.RULE, None, "its scheduled run"))
        raise Refusal("It waits for approval.")
    launches.queue(tx, workflow, schedule.route, Authority.SCHEDULE if standing else Authority.AUTONOMY)


def _occurrences(workflow: Workflow, schedule: ScheduleSpec, since: datetime) -> list[datetime]:
    times, at = [], since - clock.MINUTE / 60
    while (at := next_occurrence(schedule.cron, at, ZoneInfo(workflow.timezone))) <= clock.now():
        times.append(at)
    return times


def _skip(tx: Session, workflow: Workflow, schedule: ScheduleSpec, at: datetime, reason: str) -> None:
    skipped = launches.draft(workflow, schedule.route, Authority.SCHEDULE)
    tx.add(skipped.sqlmodel_update({"at": at, "state": LaunchState.SKIPPED, "reason": reason}))
