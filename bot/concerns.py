"""Concerns: defects that a workflow notices in itself. The same one again is counted, not listed again."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field
from sqlmodel import Session, col, select

from bot import clock, log, phrases
from bot.agent import waking
from bot.errors import NotFound, Refusal
from bot.reports import Body, Key, Remark, cleaned, digest
from storage.queries import first, insert
from storage.tables import Concern, ConcernState, Workflow

RUNS_REMEMBERED = 20


class ConcernReport(Body):
    severity: Literal["low", "medium", "high"] = Field(description="low, medium or high")
    classification: Literal["bug", "data", "access", "cost", "design", "other"] = Field(
        description="bug, data, access, cost, design or other"
    )
    summary: Remark = Field(description="what is wrong, in a line")
    impact: Remark = Field(description="what it does to the goal")
    evidence: Remark = Field(description="what shows it")
    reproduction: Remark = Field(description="how to see it again")
    run: Key | None = Field(default=None, description="a step's own token says this by itself")


def raise_concern(
    tx: Session, workflow: Workflow, report: ConcernReport, run: str | None, step: str | None
) -> Concern:
    return _count(tx, workflow, report.model_dump(exclude={"run"}), run or report.run, step)


def raise_bare(tx: Session, workflow: Workflow, summary: str, run: str | None, step: str | None) -> None:
    if words := phrases.one_line(cleaned(summary), 2_000):
        _count(tx, workflow, {"summary": words}, run, step)


def unresolved(tx: Session, workflow: Workflow) -> Sequence[Concern]:
    query = select(Concern).where(Concern.workflow_id == workflow.id, Concern.state != ConcernState.RESOLVED)
    return tx.exec(query.order_by(col(Concern.last_at).desc())).all()


def by_id(tx: Session, workflow: Workflow, concern_id: int) -> Concern:
    concern = tx.get(Concern, concern_id)
    if concern is None or concern.workflow_id != workflow.id:
        raise NotFound("There is no such concern.")
    return concern


def merge(concern: Concern, into: Concern) -> None:
    if concern.id == into.id or into.merged_into or concern.merged_into:
        raise Refusal("A concern is merged once, into another that has not itself been merged.")
    into.count += concern.count
    concern.state, concern.merged_into = ConcernState.RESOLVED, into.id


def _count(
    tx: Session, workflow: Workflow, fields: dict[str, Any], run: str | None, step: str | None
) -> Concern:
    likeness = digest(f"{step} {' '.join(fields['summary'].casefold().split())}")
    concern = first(
        tx, select(Concern).where(Concern.workflow_id == workflow.id, Concern.likeness == likeness)
    )
    while concern and concern.merged_into:
        concern = tx.get(Concern, concern.merged_into)
    is_news = concern is None or concern.state is ConcernState.RESOLVED
    if concern is None:
        unclassified: dict[str, Any] = {"severity": "medium", "classification": "unclassified"}
        concern = insert(
            tx,
            Concern(
                workflow_id=workflow.id,
                likeness=likeness,
                step=step,
                last_at=clock.now(),
                **unclassified | fields,
            ),
        )
    concern.sqlmodel_update({name: value for name, value in fields.items() if name != "summary"})
    if run and run in concern.runs:
        return concern
    concern.runs = [*concern.runs, run][-RUNS_REMEMBERED:] if run else concern.runs
    concern.count, concern.last_at, concern.state = concern.count + 1, clock.now(), ConcernState.OPEN
    if is_news:
        log.note(
            tx,
            workflow,
            f"The workflow raised a concern: {phrases.one_line(concern.summary)}",
            quiet=concern.severity != "high",
        )
        waking.new_concern(tx, workflow, concern)
    return concern
