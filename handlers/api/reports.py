"""Readings, runs and concerns."""

from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field
from sqlmodel import Session, col, select

from bot.execution.connectors import remote_reports
from bot.memory import concerns
from bot.metrics.readings import day_sums, ingest
from bot.runs import run_readings, runs
from bot.workflows.queries import metric_named
from handlers.api import rate_limits
from handlers.api.calls import Call, Endpoint
from handlers.api.pagination import Page, PageQuery, page_of
from storage.queries import count
from storage.tables import ConcernState, Reading, ReadingState, Run, RunStatus, Workflow


class ReadingsStored(BaseModel):
    stored: int
    repeated: int
    warnings: list[str] = Field(description="what was replaced, or is stored and not counted")


class ReadingQuery(PageQuery):
    metric: str | None = Field(default=None, description="by default, the primary metric")


class ReadingView(BaseModel):
    id: str | None
    metric: str
    at: datetime
    day: date = Field(description="in the goal's time zone")
    value: float | None
    unavailable: str | None
    state: ReadingState
    run: str | None
    action: str | None


class ReadingPage(Page):
    readings: list[ReadingView]


class RunView(BaseModel):
    id: str
    status: RunStatus
    route: str | None
    started_at: datetime
    ended_at: datetime | None
    error: str | None
    log: str | None
    cost_usd: float | None
    steps: list[dict[str, Any]]
    warnings: list[str]


class RunPage(Page):
    runs: list[RunView]


class ConcernView(BaseModel):
    id: int
    summary: str
    state: ConcernState
    count: int


async def post_readings(call: Call) -> ReadingsStored:
    """Report one reading, or a list. If one is refused, none is stored."""
    reports = [each.model_copy(update={"run": call.token.run or each.run}) for each in call.body]
    async with rate_limits.storing_list(call.services, call.token.workflow_id, len(reports)):
        tally = await call.write(
            lambda tx, workflow: run_readings.record(tx, workflow, reports, call.token.step)
        )
    return ReadingsStored(**vars(tally))


async def get_readings(call: Call) -> ReadingPage:
    """A metric's readings, newest first."""

    def read(tx: Session, workflow: Workflow) -> ReadingPage:
        name, _ = metric_named(workflow, call.query.metric)
        query = select(Reading).where(Reading.workflow_id == workflow.id, Reading.metric == name)
        listed = query.where(Reading.state != ReadingState.REPLACED)
        total = day_sums.listed(tx, workflow, name)
        rows, page = page_of(tx, workflow, call, Reading, listed, col(Reading.at), total)
        zone = ZoneInfo(workflow.timezone)
        views = [
            ReadingView(**row.model_dump() | {"id": row.key, "at": row.at.astimezone(zone)}) for row in rows
        ]
        return ReadingPage(readings=views, total=page.total, next=page.next)

    return await call.read(read)


async def post_run(call: Call) -> RunView:
    """Report that a run started or ended. The two may come in either order."""
    run = await call.write(lambda tx, workflow: remote_reports.record(tx, workflow, call.body, call.token))
    return _run_view(run)


async def get_runs(call: Call) -> RunPage:
    """The workflow's runs, newest first."""

    def read(tx: Session, workflow: Workflow) -> RunPage:
        query = select(Run).where(Run.workflow_id == workflow.id)
        rows, page = page_of(tx, workflow, call, Run, query, col(Run.started_at), count(tx, query))
        return RunPage(runs=[_run_view(row) for row in rows], total=page.total, next=page.next)

    return await call.read(read)


async def post_concern(call: Call) -> ConcernView:
    """Report a defect. The same step and summary again adds to its count, once for each run."""
    concern = await call.write(
        lambda tx, workflow: concerns.raise_concern(tx, workflow, call.body, call.token.run, call.token.step)
    )
    return ConcernView(**concern.model_dump())


def _run_view(run: Run) -> RunView:
    return RunView(
        **run.model_dump() | {"id": run.key, "route": run.route or None, "warnings": run.warnings or []}
    )


ENDPOINTS = [
    Endpoint(
        "POST",
        "/v1/readings",
        post_readings,
        ReadingsStored,
        ingest.ReadingReport,
        most_at_once=ingest.MOST_AT_ONCE,
    ),
    Endpoint("GET", "/v1/readings", get_readings, ReadingPage, query=ReadingQuery),
    Endpoint("POST", "/v1/runs", post_run, RunView, runs.RunReport),
    Endpoint("GET", "/v1/runs", get_runs, RunPage, query=PageQuery),
    Endpoint("POST", "/v1/concerns", post_concern, ConcernView, concerns.ConcernReport),
]
