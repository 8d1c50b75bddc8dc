"""A workflow's plan: what a name means in it, and how two edits of it combine."""

import json
from typing import Any, Self

from pydantic import BaseModel

from bot.lib import phrases
from bot.lib.validation import shown
from bot.spec import MetricSpec, ScheduleSpec, StepSpec, WorkflowSpec
from bot.spec.bodies import fingerprint_of
from bot.spec.source_steps import fetched_by, metric_of, source_routes, source_schedules, source_step
from pulse.errors import NotFound, Refusal

Steps = list[tuple[str, StepSpec]]


class Plan(BaseModel):
    steps: dict[str, StepSpec]
    routes: dict[str, list[str]]
    schedules: list[ScheduleSpec]
    supporting: dict[str, MetricSpec]

    @classmethod
    def of(cls, spec: WorkflowSpec) -> Self:
        supporting = {name: metric for name, metric in spec.metrics.items() if name != spec.primary}
        return cls(steps=spec.steps, routes=spec.routes, schedules=spec.schedules, supporting=supporting)

    def within(self, spec: WorkflowSpec) -> WorkflowSpec:
        primary = {name: metric for name, metric in spec.metrics.items() if name == spec.primary}
        metrics = primary | self.supporting | primary
        parts = {"steps": self.steps, "routes": self.routes, "schedules": self.schedules, "metrics": metrics}
        return spec.model_copy(update=parts)


def known_name(spec: WorkflowSpec, typed: str) -> str:
    """Finds the route or step that was typed, in whatever letter case. A source also goes by its metric."""
    names = [*spec.routes, *spec.steps, *source_routes(spec)]
    alike = [name for name in names if typed.casefold() in (name.casefold(), metric_of(name).casefold())]
    if alike:
        return typed if typed in alike else alike[0]
    if not names:
        raise Refusal(
            f"I only watch {spec.name}: it has no steps for me to start. Add them to its workflow.yml."
        )
    raise NotFound(f"{spec.name} has no route or step {shown(typed)}; it has {phrases.listed(names[:30])}.")


def steps_of(spec: WorkflowSpec, name: str) -> Steps:
    """The steps of a route, or one step. A route with one step that cannot be started does not begin."""
    if fetched_by(spec, name):
        return [(name, source_step(name))]
    names = spec.routes.get(name, [name])
    if not names:
        raise Refusal(f"The route {name} has no steps; give it some in workflow.yml.")
    for each in names:
        if each not in spec.steps:
            raise Refusal(f"{name} needs the step {each}, which the plan lacks; add it to workflow.yml.")
        if not spec.steps[each].startable:
            cause = f"The step {each} does not say how it starts, so I cannot start {name}"
            raise Refusal(f"{cause}; do that where it runs.")
    return [(each, _with_token(spec, spec.steps[each])) for each in names]


def _with_token(spec: WorkflowSpec, step: StepSpec) -> StepSpec:
    """Fills in a remote step's token: that of the workflow's watch on the service, or else the usual one."""
    if not (remote := step.remote) or not remote.usual_token or remote.may_name_secrets:
        return step
    key = remote.connector.lower()
    token = (watch := spec.watches.get(key)) and watch.token
    return step.model_copy(update={key: remote.model_copy(update={"token": token or remote.usual_token})})


def starts_any(spec: WorkflowSpec) -> bool:
    return any(step.startable for step in spec.steps.values()) or bool(source_routes(spec))


def can_start(spec: WorkflowSpec, name: str) -> bool:
    try:
        return bool(name and steps_of(spec, name))
    except Refusal:
        return False


def own_schedules(spec: WorkflowSpec) -> list[ScheduleSpec]:
    """The schedules that Pulse starts. One that names no route is only expected: no route is a safe guess."""
    stated = [each for each in spec.schedules if not each.external and _is_ours(spec, each.route)]
    return [*stated, *source_schedules(spec)]


def _is_ours(spec: WorkflowSpec, name: str) -> bool:
    """Whether Pulse starts this route. One with a misspelt step counts, so that the owner hears why not."""
    known = [step for step in spec.routes.get(name, [name]) if step in spec.steps]
    if spec.routes.get(name) and not known:
        known = list(spec.steps)
    return bool(known) and can_start(spec.model_copy(update={"routes": {name: known}}), name)


def starts_elsewhere(spec: WorkflowSpec) -> bool:
    """Whether the plan shows work that Pulse only watches."""
    starts_all = bool(spec.steps) and all(step.startable for step in spec.steps.values())
    own = own_schedules(spec)
    return not starts_all or bool(spec.watched_routes) or any(each not in own for each in spec.schedules)


def fingerprint(spec: WorkflowSpec, name: str, times: str = "") -> str:
    if metric := fetched_by(spec, name):
        return fingerprint_of(name + metric.model_dump_json(include={"kind", "source"}))
    names = spec.routes.get(name, [name])
    steps = [
        (each, spec.steps[each].model_dump(mode="json") if each in spec.steps else None) for each in names
    ]
    return fingerprint_of(json.dumps([name, times, steps]))


def schedule_prints(spec: WorkflowSpec) -> set[str]:
    return {fingerprint(spec, each.route, each.expression) for each in spec.schedules if not each.external}


def rebased(before: Plan, after: Plan, present: Plan) -> Plan:
    """Makes the edit from `before` to `after` on the present plan, unless that part has changed since."""
    merged: dict[str, Any] = {}
    for part in Plan.model_fields:
        was, wanted, now = (_keyed(getattr(plan, part)) for plan in (before, after, present))
        merged[part] = _merged(was, wanted, now)
    merged["schedules"] = [each for group in merged["schedules"].values() for each in group]
    plan = Plan.model_validate(merged)
    if stranded := _stranded(plan) - _stranded(present) - _stranded(after):
        raise Refusal(f"That would leave a schedule of {min(stranded)} with nothing to run.")
    return plan


def _merged(was: dict[str, Any], wanted: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    merged = dict(now)
    for key in was | wanted:
        if was.get(key) == wanted.get(key):
            continue
        if now.get(key) == wanted.get(key):
            raise Refusal("The plan is like that already.")
        if now.get(key) != was.get(key):
            raise Refusal("That part of the plan has been changed since.")
        if key in wanted:
            merged[key] = wanted[key]
        else:
            del merged[key]
    return merged


def _stranded(plan: Plan) -> set[str]:
    """What is scheduled, but is no route or step."""
    return {each.route for each in plan.schedules if not each.external} - {*plan.routes, *plan.steps}


def _keyed(part: dict[str, Any] | list[ScheduleSpec]) -> dict[str, Any]:
    if isinstance(part, dict):
        return part
    return {schedule.route: [each for each in part if each.route == schedule.route] for schedule in part}


def takes_a_draft(spec: WorkflowSpec, name: str) -> bool:
    return any(spec.steps[step].draft for step in spec.routes.get(name, [name]) if step in spec.steps)
