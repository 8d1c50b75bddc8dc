"""The tools that act. Each prepares an action and hands it to the gate."""

from typing import Any, Literal

from pydantic import Field

from bot.actions import builder_tasks
from bot.actions.gate import Restriction, attempt
from bot.agent.tools.tool import CardProse, Prose, Tool, Words, outcome
from bot.agent.turn_context import TurnContext
from bot.policy import holds, shared_goals
from bot.policy.proposals import new_soul, new_target
from bot.spec.actions import EditPlan, Fix, StartRun
from bot.spec.plan import Plan, known_name, starts_elsewhere
from bot.spec.plan_edits import Edit, edited
from bot.wakeups import agent_queue
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed, Refusal

# QA's report wakes the agent, which could otherwise ask again for ever.
QA_A_DAY = 5


class Run(Tool):
    """Start one run of a route or step."""

    name: str = Field(max_length=200)
    why: CardProse

    def use(self, context: TurnContext) -> str:
        action = StartRun(name=known_name(spec_of(context.workflow), self.name))
        result = attempt(context.tx, context.workflow, action, context.actor, self.why)
        return outcome(result, awaiting="result")


class Hold(Tool):
    """Stop the runs that Pulse starts, at once, when going on looks dangerous: a cost spike, bad output, an
    account at risk. Always allowed. It interrupts the owner, who alone can lift it."""

    why: Prose

    def use(self, context: TurnContext) -> str:
        holds.hold(context.tx, context.workflow, None, self.why)
        held = "It is on hold, and the owner has a card."
        if starts_elsewhere(spec_of(context.workflow)):
            return f"{held} Work that starts elsewhere goes on: only the owner can stop that."
        return f"{held} No run starts, on a schedule or otherwise, until they lift it."


class ChangePlan(Tool):
    """Edit the plan. For a route, value is all its steps, comma-separated. For a schedule, name is the
    route and value a cron line in local time, "every 15m" or an OnCalendar event; give all that it is to
    have, joined by ";". For a step: timeout=30m, or KEY=VALUE for a variable it has. For a supporting
    metric: level, count or rate. No value removes it."""

    edit: Edit
    name: str = Field(max_length=200)
    value: str | None = Field(default=None, max_length=1_000)
    why: CardProse

    def use(self, context: TurnContext) -> str:
        spec = spec_of(context.workflow)
        action = EditPlan(before=Plan.of(spec), after=edited(spec, self.edit, self.name, self.value))
        before = context.workflow.plan_revision
        result = attempt(context.tx, context.workflow, action, context.actor, self.why)
        context.plan_edited(before, needs_approval=not isinstance(result, str))
        return outcome(result)


class AskBuilder(Tool):
    """Ask the Builder, who maintains the workflow's code and prompts, a question, or for a fix: what is
    wrong, the evidence, and what done looks like."""

    kind: Literal["question", "fix"]
    text: Words
    why: CardProse
    member: str | None = Field(default=None, max_length=200)

    def use(self, context: TurnContext) -> str:
        tx, workflow, asker = context.tx, context.workflow, context.conversation.id
        if self.member:
            if context.restriction is not Restriction.NONE:
                raise NotAllowed("No member may be asked in this turn.")
            shared_goals.ask_member(tx, workflow, self.member, self.text, asker, context.address)
            return "That member’s Pulse has it. Its answer will wake you."
        if self.kind == "question":
            builder_tasks.ask(tx, workflow, self.text, asker, context.address)
            return "Asked. The answer will wake you."
        fix = Fix(request=self.text, to_builder=builder_tasks.has_builder(tx, workflow))
        return outcome(attempt(tx, workflow, fix, context.actor, self.why), awaiting="reply")


class ProposeGoal(Tool):
    """Propose to the owner either a new soul (read it, then give its whole Markdown), or a new target or
    date for the primary metric."""

    soul: str | None = Field(default=None, max_length=10_000)
    target: float | None = Field(default=None, allow_inf_nan=False)
    by: str | None = Field(default=None, max_length=40, description="YYYY-MM-DD")
    why: CardProse

    def use(self, context: TurnContext) -> str:
        wanted: dict[str, Any] = self.model_dump(include={"target", "by"}, exclude_none=True)
        if bool(self.soul) == bool(wanted):
            raise Refusal(
                "Give a soul, or else a target, a date or both. To change soul and target, call twice."
            )
        action = new_soul(context.workflow, self.soul) if self.soul else new_target(context.workflow, wanted)
        return outcome(attempt(context.tx, context.workflow, action, context.actor, self.why))


class AskQa(Tool):
    """Have QA, a sub-agent, find why something fails or is wrong. It reads logs, and may re-run or request
    a fix. It sees only your task, so name the run."""

    task: Words

    def use(self, context: TurnContext) -> str:
        if agent_queue.qa_today(context.tx, context.workflow) >= QA_A_DAY:
            raise Refusal(f"QA has been started {QA_A_DAY} times in the last day, which is its limit.")
        agent_queue.start_qa(
            context.tx,
            context.workflow,
            f"Pulse asks: {agent_queue.quoted(self.task, 1_500)}",
            after_failure=context.restriction is not Restriction.NONE,
            parent=context.conversation,
            address=context.address.stored if context.address else None,
        )
        return "QA starts once no run is under way. Its report will wake you."
