"""The edits that come from outside: the shape of a plan that runs elsewhere, and a proposed soul."""

from typing import Annotated, Self

from pydantic import Field, model_validator
from sqlmodel import Session, col, select

from bot.actions.gate import Actor, attempt
from bot.decisions.cards import open_decisions
from bot.decisions.lifecycle import withdraw
from bot.decisions.models import Aside, answer_of, basis, chosen_action, options_of, recommendation_of
from bot.lib.calendar_events import zone_named
from bot.lib.durations import Duration
from bot.policy.proposals import new_soul
from bot.spec import ScheduleSpec, StepSpec, WorkflowSpec
from bot.spec.actions import Action, EditPlan
from bot.spec.bodies import Body
from bot.spec.names import Name
from bot.spec.plan import Plan, own_schedules
from bot.spec.schedules import CalendarEvent, CronLine, Every, check_one_way
from bot.spec.soul import LONGEST_SOUL
from bot.spec.steps import Lines, Names
from bot.spec.values import Text
from bot.spec.workflow import MOST_SCHEDULES
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed, Refusal
from storage.tables import Author, Decision, DecisionState, Workflow

MOST_PARTS = 200


class StepShape(Body):
    measures: Names = Field(default=[], max_length=MOST_PARTS)
    produces: Lines = Field(default=[], max_length=MOST_PARTS)
    needs: Lines = Field(default=[], max_length=MOST_PARTS)
    learn: Text = Field(default="", description="the how-to that it should get better at")
    knowledge: Text = Field(default="", description="the facts that it contributes")


class ScheduleShape(Body):
    cron: CronLine | None = None
    every: Every | None = None
    oncalendar: CalendarEvent | None = None
    route: Name | None = None
    grace: Duration | None = None

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        check_one_way(self)
        return self


class PlanShape(Body):
    steps: dict[Name, StepShape] = Field(default={}, max_length=MOST_PARTS)
    routes: dict[Name, Annotated[Names, Field(max_length=MOST_PARTS)]] = Field(
        default={}, max_length=MOST_PARTS
    )
    schedules: list[ScheduleShape] = Field(default=[], max_length=MOST_SCHEDULES)
    why: Aside | None = Field(default=None, description="the reason, for the owner")


class SoulEdit(Body):
    soul: str = Field(max_length=LONGEST_SOUL, description="the whole of it, in Markdown")
    why: Aside = Field(description="the reason, for the owner")


def put_plan(tx: Session, workflow: Workflow, shape: PlanShape, author: Author) -> Decision | str:
    spec = spec_of(workflow)
    if spec.members and shape.steps:
        raise Refusal("A shared goal has no steps; send them with the token of one of its members.")
    edit = EditPlan(before=Plan.of(spec), after=_with_shape(spec, shape))
    if edit.before == edit.after:
        _withdraw_others(tx, workflow, edit, author)
        return "The plan is like that already."
    why = shape.why or "This is how the workflow says it now runs."
    return _propose(tx, workflow, edit, author, why)


def propose_soul(tx: Session, workflow: Workflow, edit: SoulEdit) -> Decision | str:
    return _propose(tx, workflow, new_soul(workflow, edit.soul), Author.BUILDER, edit.why)


def _propose(tx: Session, workflow: Workflow, action: Action, author: Author, why: str) -> Decision | str:
    """Proposes an edit once, though a workflow may send it on every run. A newer one takes its place."""
    _withdraw_others(tx, workflow, action, author)
    asked = select(Decision).where(
        Decision.workflow_id == workflow.id, Decision.basis == basis(workflow, action)
    )
    for earlier in tx.exec(asked.order_by(col(Decision.id).desc())).all():
        declined = answer_of(earlier) is not None and chosen_action(earlier) is None
        if _offered_by(author, earlier) == action and (earlier.state is DecisionState.OPEN or declined):
            return earlier
    return attempt(tx, workflow, action, Actor(author=author), why)


def _withdraw_others(tx: Session, workflow: Workflow, action: Action, author: Author) -> None:
    for earlier in open_decisions(tx, workflow):
        offered = _offered_by(author, earlier)
        if isinstance(offered, type(action)) and offered != action:
            withdraw(tx, workflow, earlier, "A newer proposal has taken its place.")


def _offered_by(author: Author, decision: Decision) -> Action | None:
    advice = recommendation_of(decision)
    return options_of(decision)[0].action if advice and advice.author is author else None


def _with_shape(spec: WorkflowSpec, shape: PlanShape) -> Plan:
    """The plan with the shape in place of all that runs elsewhere. What Pulse starts stays as it is."""
    own = _what_pulse_starts(spec)
    named = {*shape.steps, *shape.routes, *(each.route for each in shape.schedules if each.route)}
    if touched := own & named.union(*shape.routes.values()):
        mend = "leave it out, or change it in workflow.yml"
        raise NotAllowed(f"{min(touched)} is part of what Pulse starts; {mend}.")
    steps = {name: step for name, step in spec.steps.items() if name in own}
    own_routes = {name: route for name, route in spec.routes.items() if name in own}
    for name, step in shape.steps.items():
        steps[name] = spec.steps.get(name, StepSpec()).model_copy(update=step.model_dump())
    schedules = [each for each in spec.schedules if each.route in own]
    # What a Builder cannot state stays as the operator set it.
    kept = {
        each.route: each.model_dump(include={"after", "fail_after", "timezone"}) for each in spec.schedules
    }
    for each in shape.schedules:
        route = each.route or ""
        stated = each.model_dump(exclude_none=True) | kept.get(route, {})
        if zone_named(each.oncalendar or ""):
            stated.pop("timezone", None)
        schedules.append(ScheduleSpec.model_validate(stated | {"external": True}))
    if len(schedules) > MOST_SCHEDULES:
        raise Refusal(f"schedules would make more than {MOST_SCHEDULES} in all; send fewer.")
    parts = {"steps": steps, "routes": own_routes | shape.routes, "schedules": schedules}
    return Plan.of(spec).model_copy(update=parts)


def _what_pulse_starts(spec: WorkflowSpec) -> set[str]:
    """Steps and routes, with every step that such a route names: defining a misspelt one would stop it."""
    started = {name for name, step in spec.steps.items() if step.startable}
    scheduled = {each.route for each in own_schedules(spec)}
    routes = {name: route for name, route in spec.routes.items() if name in scheduled or started & set(route)}
    return started.union(routes, *routes.values())
