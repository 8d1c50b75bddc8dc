"""Stores a run's report, which may come from a service to which Pulse handed a step."""

import re
from collections.abc import Sequence

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot.execution import progress
from bot.execution.connectors import remote_steps
from bot.lib.phrases import listed
from bot.runs import remote_waits, runs
from bot.runs.run_outcomes import BAD
from bot.runs.run_reports import RunReport
from bot.runs.step_orders import StepResult
from bot.spec.steps import REMOTES
from pulse.errors import Refusal
from storage.queries import first, rows
from storage.tables import Launch, Run, RunStatus, Token, Workflow
from storage.tables.connectors import RemoteStep, RemoteStepState
from storage.tables.runs import RunOrigin

# The id of a run on a service that numbers its runs: the connector's key, the number and the attempt.
_REMOTE_RUN = re.compile(rf"({'|'.join(REMOTES)})-([0-9]{{1,18}})-([0-9]{{1,4}})")
_LAUNCHED = select(Run.key).where(
    col(Run.workflow_id).in_(bindparam("workflows")),
    col(Run.key).in_(bindparam("keys")),
    Run.origin == RunOrigin.LAUNCH,
)
_HANDED = select(RemoteStep.token_hash).where(col(RemoteStep.token_hash).in_(bindparam("hashes")))


def record_all(tx: Session, reports: Sequence[tuple[Workflow, RunReport, Token]]) -> list[Run]:
    """Stores reports. Most are of runs that Pulse did not start."""
    workflows, keys = {each.id for each, _, _ in reports}, {each.id for _, each, _ in reports if each.id}
    launched = {key for (key,) in rows(tx, _LAUNCHED, workflows=list(workflows), keys=list(keys))}
    handed = {hash for (hash,) in rows(tx, _HANDED, hashes=[token.hash for *_, token in reports])}
    own = [
        _of_a_launch(tx, workflow, report, token)
        if token.hash in handed or report.id in launched or _REMOTE_RUN.fullmatch(report.id or "")
        else None
        for workflow, report, token in reports
    ]
    others = iter(runs.record_all(tx, [each[:2] for each, run in zip(reports, own, strict=True) if not run]))
    return [run or next(others) for run in own]


def _of_a_launch(tx: Session, workflow: Workflow, report: RunReport, token: Token) -> Run | None:
    """Stores a report if Pulse started its run. A remote step's own token outranks the id that it gives."""
    own = first(tx, select(RemoteStep).where(RemoteStep.token_hash == token.hash))
    if remote_step := own or _named(tx, workflow, report):
        run, remote_step.confirmed = tx.get_one(Run, remote_step.run_id), True
        result = _result(report)
        # A CI job can still fail after it has reported, so only its service says that it succeeded.
        goes_on = result.status is RunStatus.STARTED or (remote_step.remote_run and result.status not in BAD)
        if not goes_on:
            remote_steps.finish(tx, remote_step, result)
        elif remote_step.state is not RemoteStepState.ENDED:
            progress.keep_interim(tx, workflow, run, remote_step.step, result)
        return run
    its_run = select(Launch).join(Run).where(Run.workflow_id == workflow.id, Run.key == report.id)
    if not (launch := first(tx, its_run)):
        return None
    # Pulse sees for itself how a command ends, so only bad news is taken.
    progress.overturn(tx, launch, token.step or report.step, _result(report))
    return tx.get_one(Run, launch.run_id)


def _result(report: RunReport) -> StepResult:
    outcome = report.outcome([])
    error = (outcome.error or "it gave no reason") if outcome.status in BAD else None
    return StepResult(
        outcome.status,
        error,
        report.log or "",
        report.cost_usd,
        concerns=report.concerns,
        warnings=report.warnings,
    )


def _named(tx: Session, workflow: Workflow, report: RunReport) -> RemoteStep | None:
    if not report.id:
        return None
    if named := _REMOTE_RUN.fullmatch(report.id):
        return remote_waits.of_remote_run(tx, workflow, named[1], int(named[2]), int(named[3]))
    handed = [each for each in remote_waits.of_run(tx, report.id) if each.workflow_id == workflow.id]
    meant = [each for each in handed if report.step in (None, each.step)]
    if not handed or len(meant) == 1:
        return next(iter(meant), None)
    if report.outcome([]).status in BAD:
        # Whichever step it is about, the run has failed.
        return handed[-1]
    # A repeat of one step's report must not be taken for the end of the next.
    steps = listed(list(dict.fromkeys(each.step for each in handed)), "or")
    mend = f"use the token that came with the step, or give step as {steps}"
    raise Refusal(f"It is not clear which step this is about; {mend}.", field="step")
