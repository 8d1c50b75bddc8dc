"""Readings, runs, their files, and concerns."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field
from sqlalchemy.orm import Mapped
from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.execution.connectors import remote_reports
from bot.memory import concerns
from bot.metrics.readings import day_sums, labels
from bot.metrics.readings.ingest import MOST_AT_ONCE, ReadingReport
from bot.metrics.readings.receipts import Tally
from bot.runs import run_readings, runs
from bot.spec.bodies import Body
from bot.workflows import attachments
from bot.workflows.queries import metric_named
from handlers.api import rate_limits
from handlers.api.calls import Call, Endpoint
from pulse.errors import Refusal
from storage.queries import count
from storage.tables import ConcernState, Reading, ReadingState, Run, RunStatus, Workflow

Listed = TypeVar("Listed", Reading, Run)


class PageQuery(Body):
    limit: int = Field(default=100, ge=1, le=1_000)
    cursor: int | None = Field(default=None, ge=0, lt=2**63, description="as `next` gives it")


class Page(BaseModel):
    total: int
    next: str | None = Field(description="the path of the next page")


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
    labels: dict[str, str]


class ReadingPage(Page):
    readings: list[ReadingView]


class RunQuery(PageQuery):
    route: str | None = Field(default=None, max_length=100, description="by default, every route")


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


class FileView(BaseModel):
    run: str
    name: str
    size: int
    sha256: str


async def post_readings(call: Call) -> ReadingsStored:
    """Report one reading, or a list. If one is refused, none is stored."""
    async with rate_limits.storing_list(call.services, call.token.workflow_id, len(call.body)):
        outcome = await call.report(len(call.body) or 1)
    if isinstance(outcome, Refusal):
        raise outcome
    return ReadingsStored(**vars(outcome))


def _store_readings(tx: Session, calls: Sequence[tuple[Workflow, Call]]) -> list[Tally | Refusal]:
    def sent(call: Call) -> list[ReadingReport]:
        return [each.model_copy(update={"run": call.token.run or each.run}) for each in call.body]

    return run_readings.record_all(tx, [(workflow, sent(call), call.token.step) for workflow, call in calls])


async def get_readings(call: Call) -> ReadingPage:
    """A metric's readings, newest first."""

    def read(tx: Session, workflow: Workflow) -> ReadingPage:
        name, _ = metric_named(workflow, call.query.metric)
        query = select(Reading).where(Reading.workflow_id == workflow.id, Reading.metric == name)
        listed = query.where(Reading.state != ReadingState.REPLACED)
        rows, onward = _page(tx, call, Reading, listed, col(Reading.at))
        zone = ZoneInfo(workflow.timezone)
        views = [
            ReadingView(
                **row.model_dump()
                | {"id": row.key, "at": row.at.astimezone(zone), "labels": labels.decoded(row.labels)}
            )
            for row in rows
        ]
        return ReadingPage(readings=views, total=day_sums.listed(tx, workflow, name), next=onward)

    return await call.read(read)


async def post_run(call: Call) -> RunView:
    """Report that a run started or ended. The two may come in either order."""
    return _run_view(await call.report(call.body.size))


def _store_runs(tx: Session, calls: Sequence[tuple[Workflow, Call]]) -> list[Run]:
    return remote_reports.record_all(tx, [(workflow, call.body, call.token) for workflow, call in calls])


async def get_runs(call: Call) -> RunPage:
    """The workflow's runs, newest first."""

    def read(tx: Session, workflow: Workflow) -> RunPage:
        query = select(Run).where(Run.workflow_id == workflow.id)
        if call.query.route is not None:
            query = query.where(Run.route == call.query.route)
        rows, onward = _page(tx, call, Run, query, col(Run.started_at))
        return RunPage(runs=[_run_view(row) for row in rows], total=count(tx, query), next=onward)

    return await call.read(read)


async def post_file(call: Call) -> FileView:
    """Attach a file to a run, for the agent to read. The same name again replaces it."""
    if not (run := call.token.run or call.body.run):
        raise Refusal("run is missing; give the id of the run that made the file.", field="run")
    return FileView(**(await call.write(attachments.keep_for_run, call.body, run)).model_dump())


async def post_concern(call: Call) -> ConcernView:
    """Report a defect. The same step and summary again adds to its count, once for each run."""
    concern = await call.write(concerns.raise_concern, call.body, call.token.run, call.token.step)
    return ConcernView(**concern.model_dump())


def _page(
    tx: Session, call: Call, table: type[Listed], query: SelectOfScalar[Listed], time: Mapped[Any]
) -> tuple[Sequence[Listed], str | None]:
    """The rows that the call asks for, newest first, and the path of the next page."""
    limit, cursor = call.query.limit, call.query.cursor
    if cursor is not None:
        # Not through `query`: the row may have left the list since its page was read.
        last = tx.scalar(select(time).where(table.id == cursor, table.workflow_id == call.token.workflow_id))
        if last is None:
            raise Refusal("cursor is not one of this list; follow the `next` of the page before.")
        query = query.where(time <= last, (time < last) | (col(table.id) < cursor))
    rows = tx.exec(query.order_by(time.desc(), col(table.id).desc()).limit(limit + 1)).all()
    onward = str(call.request.rel_url.update_query(cursor=rows[limit - 1].id)) if len(rows) > limit else None
    return rows[:limit], onward


def _run_view(run: Run) -> RunView:
    return RunView(
        **run.model_dump() | {"id": run.key, "route": run.route or None, "warnings": run.warnings or []}
    )


ENDPOINTS = [
    Endpoint(
        "POST",
        "/v1/readings",
        post_readings,
        "report_reading",
        ReadingReport,
        most_at_once=MOST_AT_ONCE,
        stores=_store_readings,
    ),
    Endpoint("GET", "/v1/readings", get_readings, "list_readings", query=ReadingQuery),
    Endpoint("POST", "/v1/runs", post_run, "report_run", runs.RunReport, stores=_store_runs),
    Endpoint("GET", "/v1/runs", get_runs, "list_runs", query=RunQuery),
    Endpoint(
        "POST",
        "/v1/files",
        post_file,
        "attach_file",
        attachments.RunFile,
        largest_body=attachments.LARGEST_BODY,
    ),
    Endpoint("POST", "/v1/concerns", post_concern, "raise_concern", concerns.ConcernReport),
]
