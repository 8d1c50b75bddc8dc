"""A report of a run, which may be the far side's word on a step that Pulse handed to it."""

import re

from sqlmodel import Session, select

from bot import runs
from bot.connectors import github, handoffs, waiting
from bot.errors import Refusal
from bot.phrases import listed
from bot.runs import RunReport
from bot.workflows.orders import StepResult
from storage.queries import first
from storage.tables import Run, RunStatus, Token, Workflow
from storage.tables.connectors import Handoff


def record(tx: Session, workflow: Workflow, report: RunReport, token: Token) -> Run:
    """A far side's own token says which step it means, whatever id it gives."""
    own = first(tx, select(Handoff).where(Handoff.token_digest == token.digest))
    if not (handoff := own or _named(tx, workflow, report)):
        return runs.record(tx, workflow, report)
    handoff.confirmed = True
    if report.status is not RunStatus.STARTED:
        unexplained = None if report.status is RunStatus.SUCCEEDED else "it gave no reason"
        error = unexplained and (report.error or unexplained)
        result = StepResult(report.status, error, report.log or "", report.cost_usd, concerns=report.concerns)
        handoffs.finish(tx, handoff, result)
    return tx.get_one(Run, handoff.run_id)


def _named(tx: Session, workflow: Workflow, report: RunReport) -> Handoff | None:
    if named := re.fullmatch(r"github-([0-9]{1,18})-([0-9]{1,4})", report.id):
        return github.dispatched(tx, workflow, int(named[1]), int(named[2]))
    handed = [each for each in waiting.of_run(tx, report.id) if each.workflow_id == workflow.id]
    meant = [each for each in handed if report.step in (None, each.step)]
    # A repeat of one step's report must not be taken for the end of the next.
    if handed and len(meant) != 1:
        steps = listed(list(dict.fromkeys(each.step for each in handed)), "or")
        mend = f"use the token that came with the step, or give step as {steps}"
        raise Refusal(f"It is not clear which step this is about; {mend}.", field="step")
    return next(iter(meant), None)
