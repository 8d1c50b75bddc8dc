"""Stores pings: each is a report of a run, some readings, or both."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlmodel import Session

from bot.runs import run_readings, run_warnings, runs
from bot.runs.run_batch import RunBatch
from bot.runs.run_outcomes import BAD
from bot.runs.run_readings import Receipt
from bot.runs.run_reports import LOG_A_REPORT, RunReport
from bot.workflows.queries import spec_of
from pulse.labels import Labels, identity
from storage.tables import Run, RunStatus, Workflow


@dataclass(frozen=True)
class Ping:
    key: str
    # None for a line of log, which changes no state.
    status: RunStatus | None
    error: str | None
    rid: str | None
    route: str | None
    values: list[tuple[str, float, Labels]]
    # The date or time of the values.
    at: str | None
    body: str
    warnings: list[str]

    @property
    def size(self) -> int:
        return max(1, len(self.values)) + len(self.body) // LOG_A_REPORT


@dataclass(frozen=True)
class Reply:
    # What was left out, replaced or not counted.
    lines: Sequence[str] = ()
    # All that the ping brought was left out.
    in_vain: bool = False


def has_route(tx: Session, workflow_id: int, name: str) -> bool:
    """Whether a route of that name is planned, or has run."""
    if not (workflow := tx.get(Workflow, workflow_id)):
        return False
    spec = spec_of(workflow)
    planned = {*spec.routes, *(each.route for each in spec.schedules), *spec.watched_routes}
    return name in planned or RunBatch(tx).knows((workflow_id, name))


def record_all(tx: Session, pings: Sequence[tuple[Workflow, Ping]]) -> list[Reply]:
    """Stores whatever is sound in each ping."""
    recorded = iter(
        runs.record_all(tx, [(workflow, _report(ping)) for workflow, ping in pings if ping.status])
    )
    its_runs = [next(recorded) if ping.status else _log(tx, workflow, ping) for workflow, ping in pings]
    both = [(*each, run) for each, run in zip(pings, its_runs, strict=True)]
    readings = [(workflow, _readings(ping, _taking(ping, run))) for workflow, ping, run in both]
    receipts = run_readings.store_all(tx, readings)
    return [_reply(tx, *each, receipt) for each, receipt in zip(both, receipts, strict=True)]


def _report(ping: Ping) -> RunReport:
    """Its parts were checked as the ping was read, and a ping with no id earns no warning."""
    assert ping.status
    return RunReport.model_construct(
        id=ping.rid, status=ping.status, route=ping.route, error=ping.error, log=ping.body
    )


def _log(tx: Session, workflow: Workflow, ping: Ping) -> Run | None:
    if run := runs.by_key(tx, workflow, ping.rid) if ping.rid else runs.latest(tx, workflow, ping.route):
        runs.add_to_log(run, ping.body)
    return run


def _taking(ping: Ping, run: Run | None) -> Run | None:
    """A run that is over did not take this ping's readings, unless the ping names it."""
    return None if run and run.ended_at and not (ping.status or ping.rid) else run


def _reply(tx: Session, workflow: Workflow, ping: Ping, run: Run | None, receipt: Receipt) -> Reply:
    """Keeps a ping's faults for the owner too."""
    logged, run = bool(run and ping.body), _taking(ping, run)
    warnings = run_warnings.presentable([*ping.warnings, *receipt.left_out])
    if run:
        run_warnings.warn(tx, workflow, run, warnings)
    else:
        run_warnings.tell_owner(tx, workflow, None, "A ping was not stored in full.", warnings)
    of_the_run = run.warnings if run and ping.status else None
    in_vain = bool(warnings) and not (ping.status or logged or receipt.stored)
    return Reply([*(of_the_run or warnings), *receipt.remarks], in_vain)


def _readings(ping: Ping, run: Run | None) -> Iterator[dict[str, object]]:
    """With a rid, a retried ping adds nothing to a count. Lines of one run's log each add their own."""
    is_named = ping.rid and not ping.at and (ping.status or not run)
    # The ends of one run are one report, whatever outcome each gives.
    moment = RunStatus.SUCCEEDED if ping.status in BAD else ping.status
    seen = Counter[str]()
    for metric, value, labels in ping.values:
        name = metric + identity(labels)
        key = f"{ping.rid}:{moment}:{name}" + f":{seen[name]}" * bool(seen[name])
        seen[name] += 1
        yield {
            "metric": metric,
            "labels": labels,
            "value": value,
            "at": ping.at,
            "id": key if is_named else None,
            "run": run.key if run else None,
        }
