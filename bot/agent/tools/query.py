"""The tools that reach data: one query, and a source for a missing measurement."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from bot.actions.gate import attempt
from bot.agent.outside import Errand, Found
from bot.agent.tools.tool import CardProse, Tool, outcome
from bot.agent.turn_context import TurnContext
from bot.lib import phrases
from bot.spec.actions import EditPlan
from bot.spec.plan import Plan
from bot.spec.plan_edits import with_source
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed, Refusal
from storage.tables import Workflow


class Query(Tool):
    """One SELECT, for any sum or comparison. By default it is SQLite over this goal's days(metric, day,
    value), labelled(metric, day, labels JSON, value), readings, runs, notes and decisions. Or name a
    readable `database`."""

    sql: str = Field(max_length=10_000)
    database: str | None = Field(default=None, max_length=200)

    def errand(self, context: TurnContext) -> Errand:
        goal, database = context.workflow.id, self.database and _readable(context.workflow, self.database)
        return lambda outside: outside.query(goal, self.sql, database)


class Measure(Tool):
    """Add a supporting metric that code fetches daily: `sql` on a readable `database`, or a `url` that the
    operator allows (CSV, or JSON with a JMESPath `path`). It gives one number, or rows of date and number,
    and is tried first."""

    name: str = Field(max_length=64)
    kind: Literal["level", "count", "rate"]
    direction: Literal["up", "down"] = Field(default="up", description="which way is better")
    # A card shows this much of a query.
    sql: str | None = Field(default=None, max_length=1_000)
    database: str | None = Field(default=None, max_length=200)
    url: str | None = Field(default=None, max_length=1_000)
    path: str | None = Field(default=None, max_length=200)
    why: CardProse

    def errand(self, context: TurnContext) -> Errand:
        goal, metric = context.workflow.id, self._plan(context.workflow).supporting[self.name]
        return lambda outside: outside.try_source(goal, self.name, metric)

    def take(self, context: TurnContext, found: Found) -> str:
        workflow = context.workflow
        action = EditPlan(before=Plan.of(spec_of(workflow)), after=self._plan(workflow))
        actor = replace(context.actor, tried=self.name)
        return f"{found} {outcome(attempt(context.tx, workflow, action, actor, f'{self.why} {found}'))}"

    def _plan(self, workflow: Workflow) -> Plan:
        if self.sql and self.database and not self.url:
            source = {"sql": self.sql, "database": _readable(workflow, self.database)}
        elif self.url and not (self.sql or self.database):
            source = {"json": self.url, "path": self.path} if self.path else {"csv": self.url}
        else:
            raise Refusal("Give sql and database, or else a url.")
        plan = with_source(spec_of(workflow), self.name, self.kind, self.direction, source)
        if self.name not in plan.supporting:
            raise Refusal("Give a name of letters, digits and _ alone.")
        return plan


def _readable(workflow: Workflow, name: str) -> str:
    databases = spec_of(workflow).databases
    if listed := next((each for each in databases if name in (each, each.strip("${}"))), None):
        return listed
    there = f"only {phrases.listed(databases)}" if databases else "none"
    raise NotAllowed(
        f"Of databases, you may read {there}. If you need one, say so: the operator lists it under "
        "`readable` in workflow.yml."
    )
