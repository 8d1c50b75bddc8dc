"""Making, changing, handing over and archiving a workflow."""

from collections import defaultdict
from datetime import date
from typing import Any

from sqlmodel import Session, col, delete

from bot.actions.refresh import watch
from bot.alarms import notices
from bot.alarms.ledger import open_alarms, release
from bot.decisions import approvers, cards
from bot.decisions.lifecycle import withdraw
from bot.lib import clock
from bot.memory import memory
from bot.messages import outbox
from bot.messages.people import person
from bot.messages.views import Alarms, Handover, Say
from bot.metrics.status.rules import judge
from bot.metrics.status.sides import beyond
from bot.policy import holds, schedules, shared_goals
from bot.runs import after_run, launches, polls
from bot.spec import Direction, MetricSpec, WorkflowSpec
from bot.spec.plan import Plan
from bot.spec.workflow import MOST_METRICS
from bot.wakeups import agent_queue
from bot.workflows import former_credentials, log, stand_ins, success_criteria, targets, tokens
from bot.workflows.change_text import changed_parts, changes
from bot.workflows.names import as_slug, bare_words
from bot.workflows.queries import by_slug, metric_named, spec_of
from bot.workflows.revisions import add_revision, keep_revision
from bot.workflows.targets import Opening
from pulse.errors import PERSON, Conflict, Refusal
from storage.queries import insert
from storage.tables import Author, Membership, Workflow, WorkflowUser
from storage.tables.alarms import Pause


def create(tx: Session, spec: WorkflowSpec, soul: str, by: str | None) -> Workflow:
    if taken := by_slug(tx, spec.slug):
        revive = f", or have an admin say `/pulse unarchive {spec.slug}`" * bool(taken.archived_at)
        which = "An archived goal" if taken.archived_at else "A goal"
        raise Conflict(f"{which} is already called {spec.slug}; choose another name{revive}.", field="name")
    now = clock.now()
    workflow = Workflow(
        slug=spec.slug, soul=soul, created_at=now, goal_set_at=now, told_at=now, **columns_for(tx, spec)
    )
    _require_members(tx, spec, known=[])
    seat(tx, insert(tx, workflow))
    tokens.replace_ping_key(tx, workflow)
    tokens.replace_signing_secret(tx, workflow)
    log.record(tx, workflow, "Set the goal" if by else "The goal was set from its folder", person=by)
    launches.fetch_changed(tx, workflow, None)
    _take_effect(tx, workflow)
    shared_goals.notice_new_neighbours(tx, workflow, None)
    return workflow


def update(tx: Session, workflow: Workflow, spec: WorkflowSpec, soul: str, by: str | None) -> list[str]:
    """Stores and logs new settings and a new soul. Gives the parts that changed."""
    before, soul = spec_of(workflow), success_criteria.follow(workflow, spec, soul)
    if parts := changed_parts(before, spec) + ["soul"] * (soul != workflow.soul):
        entry = log.record(tx, workflow, changes(tx, workflow, spec, soul, by_operator=not by), person=by)
        workflow.soul, revision = soul, workflow.plan_revision
        revise(tx, workflow, spec, by or Author.OPERATOR, None)
        # What the operator wrote is taken back in the folder, where its commands are.
        if by and revision != workflow.plan_revision and spec.primary == before.primary:
            entry.revision = workflow.plan_revision
    return parts


def revise(
    tx: Session, workflow: Workflow, spec: WorkflowSpec, author: Author | str, reason: str | None
) -> None:
    """Stores new settings. A change to the plan is a revision, with its author and reason."""
    before, now = spec_of(workflow), clock.now()
    keep_revision(tx, workflow, Plan.of(spec), author, reason)
    targets.keep_starts(workflow)
    if spec.metrics != before.metrics or spec.primary != before.primary:
        targets.keep_past(tx, workflow)
    if spec.primary != before.primary:
        workflow.goal_set_at, workflow.verdict = now, None
    if spec.metrics != before.metrics:
        workflow.metrics_changed_at = now
    times_before = _times_by_route(workflow)
    pinned = before.schedules and spec.schedules and not spec.timezone
    workflow.sqlmodel_update(columns_for(tx, spec) | ({"timezone": workflow.timezone} if pinned else {}))
    _note_rescheduled(workflow, times_before)
    _require_members(tx, spec, known=[before.owner, *before.collaborators])
    was_on_duty = workflow.stand_in or before.owner
    seat(tx, workflow)
    _note_openings(tx, workflow, before)
    launches.fetch_changed(tx, workflow, before)
    _take_effect(tx, workflow)
    if spec.private and not before.private:
        after_run.withdraw_page(tx, workflow)
    shared_goals.notice_new_neighbours(tx, workflow, before)
    if spec.owner != before.owner:
        _hand_over(tx, workflow, before.owner)
    elif workflow.on_duty != was_on_duty:
        brief(tx, workflow)


def record_fix(tx: Session, workflow: Workflow, what: str, reason: str) -> None:
    """Records a fix to the workflow's files as a revision of the plan, so that it is reviewed like any."""
    plan = Plan.of(spec_of(workflow))
    add_revision(tx, workflow, plan, what, Author.BUILDER, reason)
    workflow.plan_review_at = clock.now()


def set_metrics(tx: Session, workflow: Workflow, metrics: dict[str, MetricSpec], by: str | None) -> None:
    """Replaces the metrics, of which the first is the primary. One that is left out keeps its readings."""
    if len(metrics) > MOST_METRICS:
        raise Refusal(f"A goal has at most {MOST_METRICS} metrics; remove one first.")
    update(tx, workflow, spec_of(workflow).model_copy(update={"metrics": metrics}), workflow.soul, by)


def count_from(tx: Session, workflow: Workflow, name: str, start: date, by: str | None) -> None:
    """Moves the day from which a count adds up towards its dated target. `by` is None for the operator."""
    name, metric = metric_named(workflow, name)
    if metric.by is None or start >= metric.by:
        raise Conflict(f"{name} has no target with a date after {start}, so nothing was changed.")
    moved = metric.model_copy(update={"start": start})
    set_metrics(tx, workflow, spec_of(workflow).metrics | {name: moved}, by)


def set_direction(tx: Session, workflow: Workflow, name: str, direction: Direction, by: str) -> str:
    """Stores which way the owner says is better, which settles it for this target. Says what was done."""
    name, metric = metric_named(workflow, name)
    turned = metric.model_copy(update={"direction": direction})
    set_metrics(tx, workflow, spec_of(workflow).metrics | {name: turned}, by)
    targets.set_opening(workflow, name, Opening.SOUND)
    return "The target stays as it is." if turned == metric else "The direction is turned round."


def transfer(tx: Session, workflow: Workflow, new_owner: str, by: str) -> None:
    spec = spec_of(workflow)
    if new_owner == spec.owner:
        raise Conflict(f"{PERSON} already owns {workflow.name}.", people=[new_owner])
    collaborators = [each for each in spec.collaborators if each != new_owner]
    handed_over = spec.model_copy(update={"owner": new_owner, "collaborators": collaborators})
    update(tx, workflow, handed_over, workflow.soul, by)
    if by != spec.owner and person(tx, spec.owner).membership is Membership.MEMBER:
        news = f"{PERSON} handed {workflow.name} over to {PERSON}, so you no longer hear about it."
        outbox.tell(tx, spec.owner, Say(text=news, people=[by, new_owner]))


def archive(tx: Session, workflow: Workflow, by: str) -> None:
    """Stops watching the goal, and keeps everything. Applying the goal's folder again brings it back."""
    shelve(tx, workflow)
    log.record(tx, workflow, "Archived the goal", person=by)
    if by != workflow.owner:
        news = f"{PERSON} archived {workflow.name}, so I no longer watch it."
        outbox.tell(tx, workflow.owner, Say(text=news, people=[by]))


def shelve(tx: Session, workflow: Workflow) -> None:
    """Archives the goal without logging that or telling anyone."""
    for decision in cards.open_decisions(tx, workflow):
        withdraw(tx, workflow, decision, "The goal was archived.")
    workflow.archived_at = clock.now()
    launches.stop(tx, workflow, "the goal was archived")
    after_run.withdraw_page(tx, workflow)
    _take_effect(tx, workflow)


def restore(tx: Session, workflow: Workflow, by: str | None) -> None:
    if workflow.archived_at:
        tx.add(Pause(workflow_id=workflow.id, began_at=workflow.archived_at, ended_at=clock.now()))
    workflow.archived_at = None
    log.record(tx, workflow, "Brought the goal back from the archive", person=by)
    if workflow.held_at:
        holds.ask_to_lift(tx, workflow, "It was on hold when it was archived.", Author.RULE)
    _take_effect(tx, workflow)
    if by and by != workflow.owner:
        news = f"{PERSON} brought {workflow.name} back from the archive, so I am watching it again."
        outbox.tell(tx, workflow.owner, Say(text=news, people=[by], goal=workflow.id))


def follow_time_zone(tx: Session, workflow: Workflow, *, first_known: bool) -> None:
    """Moves a goal that names no zone into its owner's. One with schedules does not travel with them."""
    zone = columns_for(tx, spec_of(workflow))["timezone"]
    if zone != workflow.timezone and (first_known or not spec_of(workflow).schedules):
        if not first_known:
            targets.keep_starts(workflow)
            log.record(tx, workflow, f"The time zone followed the owner from {workflow.timezone} to {zone}")
        workflow.timezone = zone
        _take_effect(tx, workflow)


def _times_by_route(workflow: Workflow) -> dict[str, set[object]]:
    times: dict[str, set[object]] = defaultdict(set)
    for each in spec_of(workflow).schedules:
        times[each.route].add((each.expression, each.zone(workflow.timezone), each.external))
    return times


def _note_rescheduled(workflow: Workflow, before: dict[str, set[object]]) -> None:
    """New times excuse that route's earlier runs, and no other's."""
    times = _times_by_route(workflow)
    kept = {route: at for route, at in workflow.rescheduled_at.items() if route in times}
    changed = (route for route in times if times[route] != before.get(route))
    workflow.rescheduled_at = kept | dict.fromkeys(changed, clock.now().isoformat())


def _note_openings(tx: Session, workflow: Workflow, before: WorkflowSpec) -> None:
    """Notes whether each new target is met already, since readings from before it cannot show that."""
    for name, metric in spec_of(workflow).metrics.items():
        if name in before.metrics and targets.is_same_aim(before.metrics[name], metric):
            continue
        targets.set_opening(workflow, name, None)
        if metric.by and (value := judge(tx, workflow, name).value) is not None:
            targets.set_opening(workflow, name, Opening.SOUND if beyond(metric, value) else Opening.MET)


def columns_for(tx: Session, spec: WorkflowSpec) -> dict[str, Any]:
    return {
        "spec": spec.model_dump_json(),
        "name": spec.name,
        "name_as_typed": as_slug(bare_words(spec.name)),
        "owner": spec.owner,
        "private": spec.private,
        "timezone": spec.timezone or person(tx, spec.owner).timezone,
    }


def seat(tx: Session, workflow: Workflow) -> None:
    """Stores who steers the goal. Whoever no longer does gives up their agreements and their alarms."""
    spec = spec_of(workflow)
    workflow.stand_in, workflow.stand_in_spends = stand_ins.cover_for(tx, workflow)
    people = dict.fromkeys([spec.owner, workflow.on_duty, *spec.collaborators])
    tx.exec(delete(WorkflowUser).where(col(WorkflowUser.workflow_id) == workflow.id))
    for user_id in people:
        who = person(tx, user_id)
        who.look_up_at = who.look_up_at or clock.now() + clock.DAY
        tx.add(WorkflowUser(workflow_id=workflow.id, user_id=user_id))
    for decision in cards.open_decisions(tx, workflow) if workflow.open_decisions else ():
        approvers.drop_lapsed(workflow, decision)
    # An owner who goes away gives up the alarms too.
    present = people.keys() - ({spec.owner} if workflow.stand_in else set())
    for alarm in open_alarms(tx, workflow) if workflow.open_alarms else ():
        if alarm.taken_by and alarm.taken_by not in present:
            release(workflow, alarm)


def _require_members(tx: Session, spec: WorkflowSpec, known: list[str]) -> None:
    for user_id in dict.fromkeys([spec.owner, *spec.collaborators]):
        who = person(tx, user_id)
        new_to_the_seat = user_id not in (known[:1] if user_id == spec.owner else known)
        if new_to_the_seat and who.membership in (Membership.OUTSIDER, Membership.DEACTIVATED):
            raise Refusal(
                f"{who.name or user_id} is not a full member of this workspace; choose someone who is.",
                field="owner" if user_id == spec.owner else "collaborators",
            )


def _take_effect(tx: Session, workflow: Workflow) -> None:
    due = clock.next_daily(spec_of(workflow).check_at, workflow.timezone, workflow.checked_on)
    workflow.daily_due_at = None if workflow.archived_at else due
    agent_queue.plan_check(workflow)
    schedules.plan_ahead(workflow)
    if spec_of(workflow).steps or workflow.breaks_sent:
        workflow.plan_review_at = clock.now()
    polls.follow_spec(tx, workflow)
    watch(tx, workflow, settings_changed=True)


def _hand_over(tx: Session, workflow: Workflow, former: str) -> None:
    """Revokes the credentials, which the former owner knows, and briefs the new one."""
    aside = former_credentials.to_set_aside(tx, workflow)
    tokens.revoke(tx, workflow)
    workflow.former_ping_key, workflow.former_tokens = aside
    news, spec = f"You now own {workflow.name}, which was {PERSON}’s.", spec_of(workflow)
    if spec.alerts.webhook or any(step.webhook for step in spec.steps.values()):
        news += f" `/pulse connect {workflow.slug}` shows the new secret that signs its webhooks."
    if memory.end_standing_approvals(tx, workflow):
        news += " What they had approved for always, I will ask you again."
    outbox.tell(
        tx, workflow.owner, Handover(handed=workflow.id, goal=workflow.id, text=news, people=[former])
    )
    for decision in cards.open_decisions(tx, workflow):
        decision.agreements = None
    brief(tx, workflow)


def brief(tx: Session, workflow: Workflow) -> None:
    """Sends whoever has just come on duty the alarms and cards that are open."""
    batches = sorted({alarm.batch for alarm in open_alarms(tx, workflow) if alarm.batch})
    notices.send(tx, [(workflow.on_duty, Alarms(goal=workflow.id, batch=batch)) for batch in batches])
    cards.send_again(tx, workflow)
