"""The readings that come with a run or a step, and those that a step owes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError
from sqlmodel import Session, col, select

from bot.lib import phrases
from bot.lib.validation import explain
from bot.metrics.readings import ingest
from bot.metrics.readings.ingest import ReadingReport
from bot.metrics.readings.receipts import Tally
from bot.runs.launches import OF_A_SOURCE
from bot.runs.step_orders import StepOrder
from bot.workflows.queries import spec_of
from pulse.errors import Refusal
from storage.queries import first
from storage.tables import Launch, Workflow


@dataclass
class Receipt:
    stored: bool = False
    # Why each reading that is not stored was left out.
    left_out: list[str] = field(default_factory=list)
    # What the stored ones replaced, and which of them do not count.
    remarks: list[str] = field(default_factory=list)


Sent = Iterable[Mapping[str, object]]


def store(tx: Session, workflow: Workflow, readings: Sent, step: str | None = None) -> Receipt:
    return store_all(tx, [(workflow, readings)], step)[0]


def store_all(tx: Session, sent: Sequence[tuple[Workflow, Sent]], step: str | None = None) -> list[Receipt]:
    """Stores the readings that are sound, so that one misspelt metric costs no other."""
    receipts, requests, whose = [Receipt() for _ in sent], [], []
    for receipt, (workflow, readings) in zip(receipts, sent, strict=True):
        by_metric = dict[str, list[ReadingReport]]()
        for reading in readings:
            try:
                report = ReadingReport.model_validate(reading)
            except ValidationError as error:
                receipt.left_out.append(_left_out(reading["metric"], explain(error, ReadingReport)))
            else:
                by_metric.setdefault(report.metric, []).append(report)
        for metric, reports in by_metric.items():
            requests.append((workflow, reports, step))
            whose.append((receipt, metric))
    for (receipt, metric), outcome in zip(whose, record_all(tx, requests), strict=True):
        if isinstance(outcome, Refusal):
            receipt.left_out.append(_left_out(metric, outcome))
        else:
            receipt.stored = True
            receipt.remarks += outcome.warnings
    return receipts


def record_all(
    tx: Session, requests: Sequence[tuple[Workflow, Sequence[ReadingReport], str | None]]
) -> list[Tally | Refusal]:
    """Records workflows' readings, each list with the step that measured it."""
    outcomes = ingest.store(tx, [ingest.Request(*each) for each in requests])
    for (workflow, reports, _), outcome in zip(requests, outcomes, strict=True):
        if isinstance(outcome, Tally):
            _cross_off(tx, workflow, reports)
    return outcomes


def _cross_off(tx: Session, workflow: Workflow, reports: Sequence[ReadingReport]) -> None:
    """Takes readings off what the workflow's step owes. A repeat counts for that."""
    if any(each.measures for each in spec_of(workflow).steps.values()):
        begun = select(Launch).where(Launch.workflow_id == workflow.id, col(Launch.run_id).is_not(None))
        launch = first(tx, begun.where(~OF_A_SOURCE).order_by(col(Launch.at).desc(), col(Launch.id).desc()))
        if launch and launch.unmeasured:
            said = {report.metric.casefold(): report for report in reports}
            owed = ((name, why, said.get(name.casefold())) for name, why in launch.unmeasured.items())
            launch.unmeasured = {
                name: (report and report.unavailable) or why
                for name, why, report in owed
                if report is None or report.value is None
            }


def require_measured(
    tx: Session, workflow: Workflow, launch: Launch, order: StepOrder, faults: Sequence[str]
) -> list[str]:
    """Marks each metric that a successful step still owes as unavailable, and gives the warnings."""
    name, owed = order.name, launch.unmeasured or {}
    warnings = [
        f"The step {name} could not measure {metric}: {why.rstrip('.')}."
        for metric, why in owed.items()
        if why
    ]
    if silent := [metric for metric, why in owed.items() if not why]:
        missing = "no METRIC line gave a number" if order.step.command else "no reading came before its end"
        because = "." if faults else f": {missing}."
        warnings.append(f"The step {name} did not measure {phrases.listed(silent)}{because}")
        reason = phrases.one_line(" ".join([warnings[-1], *faults]), 1_000)
        store(
            tx, workflow, [{"metric": metric, "unavailable": reason, "run": order.run} for metric in silent]
        )
    return warnings


def _left_out(metric: object, refusal: Refusal) -> str:
    return f"The reading of {metric} was left out: {refusal}"
