"""A run of a source's step. A fetch only reads, so one that a crash cuts off is simply made again.

That lets the whole run be one write, at its end, and lets it go on beside the workflow's own runs.
"""

import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot.execution.progress import why_not
from bot.lib import clock, phrases
from bot.metrics.readings import fetched
from bot.metrics.readings.model import SOURCE_RUN
from bot.policy import schedules
from bot.runs import launch_end, runs
from bot.runs.step_orders import FetchResult
from bot.spec import MetricSpec, WorkflowSpec
from bot.spec.source_steps import fetched_by, metric_of
from bot.spec.sources import SourceSpec
from bot.workflows.applied import set_in_slack
from bot.workflows.queries import spec_of
from pulse.errors import Refusal
from storage.queries import insert, rows
from storage.tables import Launch, LaunchState, Run, RunStatus, Workflow
from storage.tables.runs import FailureState, RunOrigin

_LAST_FETCHED = (
    select(col(Launch.fingerprint))
    .where(col(Launch.workflow_id) == bindparam("workflow"), col(Launch.state) == LaunchState.ENDED)
    .where(col(Launch.name) == bindparam("route"), col(Launch.reason).is_(None))
    .order_by(col(Launch.id).desc())
    .limit(1)
)


@dataclass(frozen=True)
class FetchOrder:
    name: str
    metric: MetricSpec
    source: SourceSpec
    spec: WorkflowSpec
    timezone: str
    folder: str | None
    by_operator: bool
    # The source is new or changed, so its history is wanted too.
    is_first: bool


def order(tx: Session, launch_id: int) -> FetchOrder | None:
    """What to fetch, or None if the launch may no longer start."""
    if not (launch := _queued(tx, launch_id)):
        return None
    workflow = tx.get_one(Workflow, launch.workflow_id)
    spec, name = spec_of(workflow), metric_of(launch.name)
    metric = fetched_by(spec, launch.name)
    if not (metric and metric.source) or _why_not(tx, workflow, launch):
        return None
    return FetchOrder(
        name=name,
        metric=metric,
        source=metric.source,
        spec=spec,
        timezone=workflow.timezone,
        folder=workflow.folder,
        by_operator=name not in set_in_slack(workflow),
        is_first=_is_first(tx, launch),
    )


def finish(tx: Session, launch_id: int, started_at: datetime, result: FetchResult | None) -> None:
    """Records the run and what it fetched, unless it was stopped or its source changed meanwhile."""
    if not (launch := _queued(tx, launch_id)):
        return
    workflow = tx.get_one(Workflow, launch.workflow_id)
    if reason := _why_not(tx, workflow, launch):
        launch_end.end(tx, workflow, launch, RunStatus.INTERRUPTED, reason)
    elif result:
        key = f"{SOURCE_RUN}{launch.id}-{secrets.token_hex(3)}"
        error, log = _store(tx, workflow, launch, key, started_at, result)
        run = runs.begin(tx, workflow, key, RunOrigin.LAUNCH, launch.name, min(started_at, clock.now()))
        _note(run, error, log)
        launch.run_id = insert(tx, run).id
        launch_end.end(tx, workflow, launch, RunStatus.FAILED if error else RunStatus.SUCCEEDED, error)


def _queued(tx: Session, launch_id: int) -> Launch | None:
    launch = tx.get(Launch, launch_id)
    return launch if launch and launch.state is LaunchState.QUEUED else None


def _is_first(tx: Session, launch: Launch) -> bool:
    """Whether the last fetch that gave anything was from another source, or there was none."""
    last = rows(tx, _LAST_FETCHED, workflow=launch.workflow_id, route=launch.name)
    return [fingerprint for (fingerprint,) in last] != [launch.fingerprint]


def _why_not(tx: Session, workflow: Workflow, launch: Launch) -> str | None:
    return launch.reason if launch.stopping else why_not(tx, workflow, launch, 0)


def _store(
    tx: Session, workflow: Workflow, launch: Launch, run: str, started_at: datetime, result: FetchResult
) -> tuple[str | None, list[str]]:
    """Stores the readings, or else that there are none. Gives the reason for that, and the run's log."""
    if not (error := result.error):
        try:
            with tx.begin_nested():
                day = clock.day_of(started_at, workflow.timezone)
                tally = fetched.store(tx, workflow, result.readings, run, day, is_first=_is_first(tx, launch))
        except Refusal as refusal:
            error = str(refusal)
        else:
            schedules.follow_source(workflow, metric_of(launch.name), is_dated=bool(result.readings[0].at))
            known = f", and had {tally.repeated:,} already" * bool(tally.repeated)
            stored = f"Stored {phrases.counted(tally.stored, 'reading')}{known}."
            return None, [*result.remarks, *tally.warnings, stored]
    error = phrases.one_line(error, 1_000)
    fetched.store_failure(tx, workflow, metric_of(launch.name), error, run)
    return error, [error]


def _note(run: Run, error: str | None, log: list[str]) -> None:
    runs.add_to_log(run, "\n".join(log))
    if error:
        # The metric's alarm tells it, so the run raises none of its own.
        run.failure_state = FailureState.TOLD
