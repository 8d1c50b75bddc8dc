"""Starts what the schedules say is due. After downtime only the newest missed occurrence runs."""

from datetime import datetime, timedelta

from sqlmodel import Session, col, select

from bot.decisions.lifecycle import withdraw
from bot.decisions.models import chosen_action
from bot.lib import clock, phrases
from bot.policy.permissions import Need, joint, needs_of, unmet
from bot.policy.proposals import Proposal, offering, propose
from bot.runs import launches
from bot.spec import ScheduleSpec
from bot.spec.actions import StartRun
from bot.spec.plan import Plan, can_start, fingerprint, own_schedules
from bot.spec.source_steps import day_end_schedules, is_source
from bot.workflows import log
from bot.workflows.queries import spec_of
from storage.tables import Author, Authority, LaunchState, Revision, Workflow

MOST_RECORDED = 200


def plan_ahead(workflow: Workflow) -> None:
    upcoming = [each.next_occurrence(clock.now(), workflow.timezone) for each in _fired(workflow)]
    # One that has just come due is not lost to an edit made in the same second.
    due = [workflow.next_run_at] if workflow.next_run_at and workflow.next_run_at <= clock.now() else []
    workflow.next_run_at = min(upcoming + due) if upcoming and not workflow.archived_at else None


def fire(tx: Session, workflow_id: int) -> None:
    workflow = tx.get_one(Workflow, workflow_id)
    since = workflow.next_run_at
    if since is None or since > clock.now():
        return
    workflow.next_run_at = None
    plan_ahead(workflow)
    due = [
        (at, schedule) for schedule in _fired(workflow) for at in _occurrences(tx, workflow, schedule, since)
    ]
    due.sort(key=lambda each: each[0])
    newest = {schedule.route: (at, schedule) for at, schedule in due}
    missed = [(at, schedule) for at, schedule in due if at != newest[schedule.route][0]]
    for at, schedule in missed[-MOST_RECORDED:]:
        _skip(tx, workflow, schedule, at, "I was down, and only the newest missed run is made up")
    if missed and not workflow.paused_at:
        skipped = phrases.counted(len(missed), "scheduled run")
        log.tell_daily(tx, workflow, f"I skipped {skipped} that fell due while I was down.", quiet=True)
    for at, schedule in sorted(newest.values(), key=lambda each: each[0]):
        if reason := _start(tx, workflow, schedule):
            _skip(tx, workflow, schedule, at, reason)


def follow_source(workflow: Workflow, metric: str, *, is_dated: bool) -> None:
    """Notes whether a source gives dates, which only its reply can show."""
    before = set(workflow.undated_sources or ())
    if (undated := before - {metric} if is_dated else before | {metric}) != before:
        workflow.undated_sources = sorted(undated)
        plan_ahead(workflow)


def is_sanctioned(workflow: Workflow, route: str) -> bool:
    """Whether the route is scheduled, and only as it was applied or approved."""
    spec = spec_of(workflow)
    prints = {
        fingerprint(spec, route, each.expression) for each in own_schedules(spec) if each.route == route
    }
    return bool(prints) and prints <= set(workflow.sanctioned)


def _fired(workflow: Workflow) -> list[ScheduleSpec]:
    spec = spec_of(workflow)
    return [*own_schedules(spec), *day_end_schedules(spec, workflow.undated_sources or ())]


def _start(tx: Session, workflow: Workflow, schedule: ScheduleSpec) -> str | None:
    """Starts a scheduled run, or gives the reason why not."""
    if workflow.paused_at or workflow.held_at:
        return "the goal was paused" if workflow.paused_at else "the workflow was on hold"
    if schedule.route in (workflow.paused_routes or ()):
        return "the job was paused"
    # One may wait behind a run that is under way, for that run may be one that a crash has cut off.
    if any(each.state is LaunchState.QUEUED for each in launches.of_name(tx, workflow, schedule.route)):
        return "an earlier one was still waiting to start"
    if is_source(schedule.route):
        # Only a person can set a source, and that is standing permission to fetch it.
        launches.fetch_now(tx, workflow, schedule.route)
        return None
    if not can_start(spec_of(workflow), schedule.route):
        # Workflow Review mends it or stops it. Once mended it is no longer the route that was applied.
        launches.enqueue(tx, launches.draft(workflow, schedule.route, Authority.SCHEDULE))
        return None
    action = StartRun(name=schedule.route)
    needs = needs_of(tx, workflow, action)
    standing = fingerprint(spec_of(workflow), schedule.route, schedule.expression) in workflow.sanctioned
    missing = (needs & {Need.BUDGET}) | joint(tx, needs) if standing else unmet(tx, workflow, needs)
    if missing:
        decision = propose(tx, workflow, Proposal(action, missing, Author.RULE, None, "its scheduled run"))
        return None if chosen_action(decision) else "it needed approval"
    launches.queue(tx, workflow, schedule.route, Authority.SCHEDULE if standing else Authority.AUTONOMY)
    for decision in offering(tx, workflow, action):
        if decision.asker is Author.RULE:
            withdraw(tx, workflow, decision, "Its schedule has started it since.")
    return None


def _occurrences(tx: Session, workflow: Workflow, schedule: ScheduleSpec, since: datetime) -> list[datetime]:
    times = []
    at = _added_at(tx, workflow, schedule, since) or since - timedelta(seconds=1)
    while (at := schedule.next_occurrence(at, workflow.timezone)) <= clock.now():
        times.append(at)
    return times


def _added_at(tx: Session, workflow: Workflow, schedule: ScheduleSpec, since: datetime) -> datetime | None:
    """When the schedule was added, if that was while Pulse was down. It missed nothing before then."""
    revisions = select(Revision).where(Revision.workflow_id == workflow.id, Revision.at >= since)
    for revision in tx.exec(revisions.order_by(col(Revision.number).desc())):
        earlier = Plan.model_validate_json(revision.plan_before).schedules
        started_here = [(each.route, each.expression) for each in earlier if not each.external]
        if (schedule.route, schedule.expression) not in started_here:
            return revision.at
    return None


def _skip(tx: Session, workflow: Workflow, schedule: ScheduleSpec, at: datetime, reason: str) -> None:
    skipped = launches.draft(workflow, schedule.route, Authority.SCHEDULE)
    tx.add(skipped.sqlmodel_update({"at": at, "state": LaunchState.SKIPPED, "reason": reason}))
