"""The tools that act. Each prepares an action and hands it to the gate."""

from typing import Any

from pydantic import Field, ValidationError

from bot import clock
from bot.actions.gate import attempt
from bot.actions.models import Action, EditPlan, Fix, SetSoul, SetTarget, StartRun
from bot.agent import waking
from bot.agent.scene import Scene
from bot.agent.tools.kit import WORKING, Arguments, Tool, Words, outcome
from bot.errors import Refusal
from bot.goals.lookup import metric_named, spec_of
from bot.reports import cleaned
from bot.soul import parse_soul
from bot.spec import MetricSpec
from bot.validation import explain
from bot.workflows import holds
from bot.workflows.edits import Edit, edited
from bot.workflows.plan import Plan, known_name
from storage.tables import TurnKind

# QA's report wakes the agent, which could otherwise ask again for ever.
QA_A_DAY = 5


class Run(Arguments):
    """Start one run of a route or step. Its result wakes you later."""

    name: str = Field(max_length=200)
    why: Words


class Hold(Arguments):
    """Stop the runs that Pulse starts, at once, when going on looks dangerous: a cost spike, bad output, an
    account at risk. Always allowed. It interrupts the owner, who alone can lift it."""

    why: Words


class ChangePlan(Arguments):
    """Edit the plan. `value`, by edit: route: its steps, comma-separated; schedule (name is the route): a cron
    line; step: timeout=30m, or KEY=VALUE for a variable it has; metric (supporting): level, count or rate.
    With no value, the route, schedule or metric is removed."""

    edit: Edit
    name: str = Field(max_length=200)
    value: str | None = Field(default=None, max_length=1_000)
    why: Words


class RequestFix(Arguments):
    """Ask for a change to the workflow's code or prompts. Say what is wrong, the evidence, and what done looks
    like. It becomes a decision for the owner."""

    request: Words
    why: Words


class ProposeGoal(Arguments):
    """Propose a new soul (its whole Markdown), or a new target or date for the primary metric. The owner decides."""

    soul: str | None = Field(default=None, max_length=10_000)
    target: float | None = Field(default=None, allow_inf_nan=False)
    by: str | None = Field(default=None, max_length=40, description="YYYY-MM-DD")
    why: Words


class AskQa(Arguments):
    """Have QA, a sub-agent, find why something fails or is wrong. It reads logs, and may re-run. Its report wakes you."""

    task: Words


def run(scene: Scene, asked: Run) -> str:
    result = attempt(
        scene.tx,
        scene.workflow,
        StartRun(name=known_name(spec_of(scene.workflow), asked.name)),
        scene.actor,
        asked.why,
    )
    return (
        f"{result} It is not done yet: its result will wake you."
        if isinstance(result, str)
        else outcome(result)
    )


def hold(scene: Scene, asked: Hold) -> str:
    holds.hold(scene.tx, scene.workflow, None, asked.why)
    return "It is on hold, and the owner has a card. Whatever starts elsewhere goes on."


def change_plan(scene: Scene, asked: ChangePlan) -> str:
    spec = spec_of(scene.workflow)
    action = EditPlan(before=Plan.of(spec), after=edited(spec, asked.edit, asked.name, asked.value))
    return _through_the_gate(scene, action, asked.why)


def request_fix(scene: Scene, asked: RequestFix) -> str:
    return _through_the_gate(scene, Fix(request=asked.request), asked.why)


def propose_goal(scene: Scene, asked: ProposeGoal) -> str:
    wanted: dict[str, Any] = asked.model_dump(include={"target", "by"}, exclude_none=True)
    if bool(asked.soul) == bool(wanted):
        raise Refusal("Give either a soul, or a target and/or a date.")
    if asked.soul:
        parse_soul(soul := cleaned(asked.soul) + "\n")
        if soul.split() == scene.workflow.soul.split():
            raise Refusal("The soul says that already.")
        return _through_the_gate(scene, SetSoul(soul=soul), asked.why)
    _, metric = metric_named(scene.workflow, None)
    try:
        new = MetricSpec.model_validate(
            metric.model_dump(mode="json") | ({"per": None, "keep": False} if asked.by else {}) | wanted
        )
    except ValidationError as error:
        raise explain(error, MetricSpec) from None
    if new == metric or (new.by and new.by < clock.today(scene.workflow.timezone)):
        raise Refusal("Give a target that differs from the present one, with a date that is still to come.")
    return _through_the_gate(scene, SetTarget(metric=new), asked.why)


def ask_qa(scene: Scene, asked: AskQa) -> str:
    address, after_failure = scene.address, scene.turn.kind is TurnKind.FAILED_RUN
    task = f"Pulse asks: {waking.quoted(asked.task, 1_500)}"
    if waking.qa_today(scene.tx, scene.workflow) >= QA_A_DAY:
        raise Refusal(
            f"QA has been started {QA_A_DAY} times in the last day, which is its limit; ask the owner instead."
        )
    waking.start_qa(
        scene.tx,
        scene.workflow,
        task,
        after_failure=after_failure,
        parent=scene.conversation,
        address=address.stored if address else None,
    )
    return "QA starts once the workflow is free. Its report will wake you."


def _through_the_gate(scene: Scene, action: Action, why: str) -> str:
    return outcome(attempt(scene.tx, scene.workflow, action, scene.actor, why))


_AND_QA = (*WORKING, TurnKind.QA)
TOOLS = [
    Tool("run", Run, run, _AND_QA),
    Tool("hold", Hold, hold, (*_AND_QA, TurnKind.FAILED_RUN)),
    Tool("change_plan", ChangePlan, change_plan, _AND_QA),
    Tool("request_fix", RequestFix, request_fix, _AND_QA),
    Tool("propose_goal", ProposeGoal, propose_goal),
    Tool("ask_qa", AskQa, ask_qa, (*WORKING, TurnKind.FAILED_RUN)),
]
