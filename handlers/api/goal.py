"""Where the goal stands, and what an agent should know before it works on it."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlmodel import Session

from bot.actions.refresh import up_to_date
from bot.alarms.ledger import open_alarms
from bot.alarms.sentences import account
from bot.decisions import collection
from bot.memory import focus, memory
from bot.memory.learnings import in_full, readable
from bot.metrics.status.assessment import Verdict, assessment_of, verdict_of
from bot.metrics.status.sentence import sentence
from handlers.api.calls import Call, Endpoint
from handlers.api.decisions import DecisionView, listed
from storage.tables import AlarmKind, Status, Store, Workflow


class AlarmView(BaseModel):
    kind: str = Field(json_schema_extra={"enum": list(dict.fromkeys(each.public for each in AlarmKind))})
    subject: str | None = Field(description="the metric or the route")
    since: datetime
    summary: str


class GoalView(BaseModel):
    slug: str
    name: str
    status: Status
    provisional: bool = Field(description="there is too little data for a verdict, and no sign of trouble")
    summary: str
    metric: str | None
    value: float | None = Field(description="the key number, as last measured")
    measured_at: datetime | None
    chance: float | None = Field(description="of reaching the target, from 0 to 1")
    pace: float | None = Field(description="the change a day")
    pace_needed: float | None
    week_change: float | None = Field(
        description="since last week; of a count or a rate, the last 7 finished days less the 7 before"
    )
    alarms: list[AlarmView]
    verdict: Verdict | None = Field(description="the agent's own, at its last check")
    paused: bool
    paused_routes: list[str] = Field(description="the jobs that are paused by themselves")
    held: bool = Field(description="no run should be started; a pause holds too")


class ContextView(BaseModel):
    soul: str
    memory: str = Field(description="Markdown")
    focus: list[str] = []
    learnings: list[str] = Field(description="how-to, an entry for each step; the caller's own comes first")
    knowledge: list[str] = Field(description="facts about the domain")
    answers: list[DecisionView] = Field(
        description="not yet applied; an approval has no option here, so collect it by its id"
    )


async def get_goal(call: Call) -> GoalView:
    """The goal's status and open alarms."""
    return await call.write(lambda tx, workflow: _goal_view(tx, up_to_date(tx, workflow)))


async def get_context(call: Call) -> ContextView:
    """The soul, memory, focus, learnings, and the answers that still wait to be applied."""

    def read(tx: Session, workflow: Workflow) -> ContextView:
        known = readable(tx, workflow, call.token.step)
        return ContextView(
            learnings=[in_full(each) for each in known if each.store is Store.LEARNINGS],
            knowledge=[in_full(each) for each in known if each.store is Store.KNOWLEDGE],
            soul=workflow.soul,
            memory=memory.as_markdown(tx, workflow),
            focus=[focus.line(each) for each in focus.open_areas(tx, workflow)],
            answers=[listed(tx, each) for each in collection.waiting(tx, workflow)],
        )

    return await call.read(read)


def _goal_view(tx: Session, workflow: Workflow) -> GoalView:
    alarms = [
        AlarmView(
            kind=alarm.kind.public,
            subject=alarm.subject or None,
            since=alarm.opened_at,
            summary=account(workflow, alarm),
        )
        for alarm in open_alarms(tx, workflow)
    ]
    paused = workflow.paused_at is not None
    named = {"slug": workflow.slug, "name": workflow.name, "summary": sentence(workflow)}
    return GoalView(
        **assessment_of(workflow).model_dump() | named,
        alarms=alarms,
        paused=paused,
        paused_routes=workflow.paused_routes or [],
        held=paused or workflow.held_at is not None,
        verdict=verdict_of(workflow),
    )


ENDPOINTS = [
    Endpoint("GET", "/v1/goal", get_goal, "get_status"),
    Endpoint("GET", "/v1/context", get_context, "get_context"),
]
