"""The edits that come from outside: the shape of a plan that runs elsewhere, and a proposed soul."""

from typing import Annotated

from pydantic import AfterValidator, Field
from sqlmodel import Session, col, select

from bot import clock
from bot.actions.describing import basis
from bot.actions.gate import Actor, attempt
from bot.actions.models import Action, EditPlan
from bot.actions.proposing import new_soul
from bot.cron import check_cron
from bot.decisions.following import withdraw
from bot.decisions.models import answer_of, options_of, recommendation_of
from bot.durations import Duration
from bot.errors import NotAllowed, Refusal
from bot.goals.lookup import spec_of
from bot.reports import Body, Remark
from bot.soul import LONGEST_SOUL
from bot.spec import ScheduleSpec, StepSpec, WorkflowSpec
from bot.spec.names import Name
from bot.spec.plan import Lines, Names
from bot.spec.values import Text
from bot.spec.workflow import MOST_SCHEDULES
from bot.validation import as_validator
from bot.workflows.plan import Plan
from storage.tables import Author, Decision, DecisionState, Workflow

MOST_PARTS = 200


class StepShape(Body):
    measures: Names = Field(default=[], max_length=MOST_PARTS)
    produces: Lines = Field(default=[], max_length=MOST_PARTS)
    needs: Lines = Field(default=[], max_length=MOST_PARTS)
    learn: Text = Field(default="", description="the how-to that it should get better at")
    knowledge: Text = Field(default="", description="the facts that it contributes")


class ScheduleShape(Body):
    cron: Annotated[str, AfterValidator(as_validator(check_cron))]
    route: Name | None = None
    grace: Duration = clock.HOUR


class PlanShape(Body):
    steps: dict[Name, StepShape] = Field(default={}, max_length=MOST_PARTS)
    routes: dict[Name, Annotated[Names, Field(max_length=MOST_PARTS)]] = Field(
        default={}, max_length=MOST_PARTS
    )
    schedules: list[ScheduleShape] = Field(default=[], max_length=MOST_SCHEDULES)
    why: Remark | None = Field(default=None, description="the reason, for the owner")


class SoulEdit(Body):
    soul: str = Field(max_length=LONGEST_SOUL, description="the whole of it, in Markdown")
    why: Remark = Field(description="the reason, for the owner")


def put_plan(tx: Session, workflow: Workflow, shape: PlanShape, author: Author) -> Decision | str:
    spec = spec_of(workflow)
    before, after = Plan.of(spec), _with_shape(spec, shape)
    if before == after:
        return "The plan is like that already."
    why = shape.why or "This is how the workflow says it now runs."
    return _propose(tx, workflow, EditPlan(before=before, after=after), author, why)


def propose_soul(tx: Session, workflow: Workflow, edit: SoulEdit) -> Decision | str:
    return _propose(tx, workflow, new_soul(workflow, edit.soul), Author.BUILDER, edit.why)


def _propose(tx: Session, workflow: Workflow, action: Action, author: Author, why: str) -> Decision | str:
    """A workflow may send the same thing on every run. It is asked once, and a newer one takes its place."""
    asked = select(Decision).where(
        Decision.workflow_id == workflow.id, Decision.basis == basis(workflow, action)
    )
    for earlier in tx.exec(asked.order_by(col(Decision.id).desc())).all():
        offered, advice = options_of(earlier)[0].action, recommendation_of(earlier)
        if not (isinstance(offered, type(action)) and advice and advice.author is author):
            continue
        if offered == action and (earlier.state is DecisionState.OPEN or answer_of(earlier)):
            return earlier
        if earlier.state is DecisionState.OPEN:
            withdraw(tx, workflow, earlier, "A newer proposal has taken its place.")
    return attempt(tx, workflow, action, Actor(author=author), why)


def _with_shape(spec: WorkflowSpec, shape: PlanShape) -> Plan:
    """It takes the place of all that runs elsewhere, and of nothing that Pulse starts."""
    started = {name: step for name, step in spec.steps.items() if step.command or step.webhook or step.github}
    own_routes = {name: steps for name, steps in spec.routes.items() if started.keys() & steps}
    own = started.keys() | own_routes.keys()
    named = {*shape.steps, *shape.routes, *(each.route for each in shape.schedules if each.route)}
    if touched := own & named.union(*shape.routes.values()):
        mend = "leave it out, or change it in workflow.yml"
        raise NotAllowed(f"{min(touched)} is part of what Pulse starts; {mend}.")
    in_use = {step for steps in own_routes.values() for step in steps}
    steps = {name: step for name, step in spec.steps.items() if name in own or name in in_use}
    for name, step in shape.steps.items():
        steps[name] = spec.steps.get(name, StepSpec()).model_copy(update=step.model_dump())
    schedules = [each for each in spec.schedules if each.route in own]
    after_run = {each.route: each.after for each in spec.schedules}
    for each in shape.schedules:
        route = each.route or ""
        stated = {"cron": each.cron, "route": route, "grace": each.grace, "after": after_run.get(route, [])}
        schedules.append(ScheduleSpec.model_validate(stated | {"external": True}))
    if len(schedules) > MOST_SCHEDULES:
        raise Refusal(f"schedules would make more than {MOST_SCHEDULES} in all; send fewer.")
    parts = {"steps": steps, "routes": own_routes | shape.routes, "schedules": schedules}
    return Plan.of(spec).model_copy(update=parts)
