"""What an action needs before it may be carried out, and which of that the owner has not given."""

import re
from collections.abc import Iterable
from datetime import timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from sqlmodel import Session

from bot.metrics.status.freshness import freshness
from bot.spec import Effect, StepSpec, WorkflowSpec
from bot.spec.actions import Action, EditPlan, Fix, StartRun
from bot.spec.plan import fingerprint, steps_of
from bot.spec.schedules import longest_gap
from bot.spec.source_steps import is_source
from bot.workflows.budget import past_budget
from bot.workflows.queries import spec_of
from bot.workflows.team import quorum_for
from storage.tables import Workflow


class Need(StrEnum):
    """What an action may need. The first three can be auto. Each value ends "I am asking because it…"."""

    RUN = "starts a run"
    OUTWARD = "does something that other people see"
    CHANGE = "changes the workflow"
    BUILDER = "needs someone to make the fix"
    HELD = "would be done while the workflow is on hold"
    DRAFT = "publishes words of mine"
    OFTEN = "would be one too many for me to start unasked today"
    SPEND = "spends money"
    IRREVERSIBLE = "cannot be undone"
    BUDGET = "runs past this month’s budget"
    DELETION = "deletes something"
    LOOSENING = "loosens an alarm"
    GRAVE_FIX = "may touch the goal itself, delete something or migrate data"
    OWNERS = "is the owner’s to decide"


OWNERS_ALONE = {
    Need.SPEND,
    Need.IRREVERSIBLE,
    Need.BUDGET,
    Need.DELETION,
    Need.LOOSENING,
    Need.GRAVE_FIX,
    Need.OWNERS,
}
SPENDING = {Need.SPEND, Need.BUDGET}
# Code cannot tell what a fix will do, so a request that so much as mentions these goes to the owner.
GRAVE_FIX = re.compile(
    r"(?i)\b(soul|delet|remov|drop|eras|purg|wip(e|ing)|truncat|destroy|unlink|rm\b|migrat|alter table)"
)
BY_EFFECT = {
    Effect.RUN: Need.RUN,
    Effect.OUTWARD: Need.OUTWARD,
    Effect.SPEND: Need.SPEND,
    Effect.IRREVERSIBLE: Need.IRREVERSIBLE,
}


def needs_of(tx: Session, workflow: Workflow, action: Action) -> set[Need]:
    spec = spec_of(workflow)
    match action:
        case StartRun():
            needs = of_steps(step for _, step in steps_of(spec, action.name))
            needs |= {Need.DRAFT} if action.draft else set()
            # A fetch costs nothing, and a goal past its budget must still be measured.
            is_over = not is_source(action.name) and past_budget(tx, workflow)
            return needs | {Need.BUDGET} if is_over else needs
        case EditPlan():
            return _of_edit(spec, action.after.within(spec), ZoneInfo(workflow.timezone))
        case Fix():
            return _of_fix(tx, workflow, action)
    return {Need.OWNERS}


def of_steps(steps: Iterable[StepSpec]) -> set[Need]:
    return {BY_EFFECT[step.effect] for step in steps}


def quorum_of(tx: Session, needs: set[Need]) -> int:
    return quorum_for(tx, (effect for effect, need in BY_EFFECT.items() if need in needs))


def joint(tx: Session, needs: set[Need]) -> set[Need]:
    """Those for which the operator requires several people. No autonomy, schedule or owner suffices."""
    return {need for need in needs if quorum_of(tx, {need}) > 1}


def unmet(tx: Session, workflow: Workflow, needs: set[Need]) -> set[Need]:
    autonomy = spec_of(workflow).autonomy
    levels = {Need.RUN: autonomy.run, Need.OUTWARD: autonomy.outward, Need.CHANGE: autonomy.change}
    return {need for need in needs if levels.get(need) != "auto"} | joint(tx, needs)


def _of_fix(tx: Session, workflow: Workflow, fix: Fix) -> set[Need]:
    applies = {
        Need.CHANGE: True,
        Need.HELD: fix.to_builder and workflow.held_at,
        Need.BUILDER: not fix.to_builder,
        Need.GRAVE_FIX: GRAVE_FIX.search(fix.request),
        Need.BUDGET: fix.to_builder and spec_of(workflow).builder and past_budget(tx, workflow),
    }
    return {need for need, it_does in applies.items() if it_does}


def _of_edit(before: WorkflowSpec, after: WorkflowSpec, zone: ZoneInfo) -> set[Need]:
    needs = {Need.CHANGE} | of_steps(_steps_touched(before, after))
    if _deletes(before, after):
        needs.add(Need.DELETION)
    if _loosens(before, after, zone):
        needs.add(Need.LOOSENING)
    if after.primary != before.primary:
        needs.add(Need.OWNERS)
    return needs


def _steps_touched(before: WorkflowSpec, after: WorkflowSpec) -> list[StepSpec]:
    """The steps that an edit affects. A changed route counts whole: dropping a check changes the rest."""
    touched = [
        name for name in (*after.routes, *after.steps) if _as_run(before, name) != _as_run(after, name)
    ]
    return [after.steps.get(step, StepSpec()) for name in touched for step in after.routes.get(name, [name])]


def _deletes(before: WorkflowSpec, after: WorkflowSpec) -> bool:
    return bool(
        before.routes.keys() - after.routes.keys()
        or before.steps.keys() - after.steps.keys()
        or before.metrics.keys() - after.metrics.keys()
        or len(after.schedules) < len(before.schedules)
    )


def _loosens(before: WorkflowSpec, after: WorkflowSpec, zone: ZoneInfo) -> bool:
    # The first schedule takes the place of the alarm for any silence.
    if after.schedules and not before.schedules:
        return True
    scheduled = {each.route for each in before.schedules}
    if any(_longest_wait(after, route, zone) > _longest_wait(before, route, zone) for route in scheduled):
        return True
    routes = {"", *(each.route for each in (*before.schedules, *after.schedules))}
    limits = {(before.fail_after_of(route), after.fail_after_of(route)) for route in routes}
    # Left unset, it is 1, or 2 for a frequent route, so each side is taken at its worst.
    if any(old != new and (new or 2) > (old or 1) for old, new in limits):
        return True
    return any(
        after.metrics[name] != before.metrics[name]
        or freshness(after, name, zone) > freshness(before, name, zone)
        for name in before.metrics.keys() & after.metrics.keys()
    )


def _as_run(spec: WorkflowSpec, name: str) -> object:
    return fingerprint(spec, name), [each for each in spec.schedules if each.route == name]


def _longest_wait(spec: WorkflowSpec, route: str, zone: ZoneInfo) -> timedelta:
    its = [each for each in spec.schedules if each.route == route]
    return longest_gap(its, zone) if its else timedelta.max
