"""Concerns: defects that a workflow notices in itself. The same one again is counted, not listed again."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field
from sqlmodel import Session, col, select

from bot.lib import clock, phrases
from bot.spec.bodies import Body, Key, Remark, cleaned, fingerprint_of
from bot.wakeups import agent_queue
from bot.workflows import log
from bot.workflows.queries import own_row
from pulse.errors import NotFound, Refusal
from storage.queries import count, first, insert
from storage.tables import Concern, ConcernState, Workflow

RUNS_REMEMBERED = 20
LISTED_A_DAY = 100
EXAMINED_A_DAY = 10
THE_REST = f"More than {LISTED_A_DAY} different concerns came in a day; the rest are counted here."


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
    if not (concern := own_row(tx, workflow, Concern, concern_id)):
        raise NotFound("There is no such concern.")
    return concern


def merge(concern: Concern, into: Concern) -> None:
    if concern.id == into.id or into.merged_into or concern.merged_into:
        raise Refusal("A concern is merged once, into another that has not itself been merged.")
    into.count += concern.count
    # Merging tidies the list, and must not take a live defect off it.
    if into.state is ConcernState.RESOLVED:
        into.state = concern.state
    concern.state, concern.merged_into = ConcernState.RESOLVED, into.id


def _count(
    tx: Session, workflow: Workflow, fields: dict[str, Any], run: str | None, step: str | None
) -> Concern:
    ours = select(Concern.id).where(Concern.workflow_id == workflow.id)
    raised_today = count(tx, ours.where(Concern.last_at > clock.now() - clock.DAY))
    concern = _matching(tx, workflow, fields["summary"], step)
    if concern is None and raised_today >= LISTED_A_DAY:
        fields = fields | {"evidence": f"The latest: {fields['summary']}"}
        concern = _matching(tx, workflow, THE_REST, None) or _new(tx, workflow, THE_REST, None)
    concern = concern or _new(tx, workflow, fields["summary"], step)
    is_news = not concern.count or concern.state is ConcernState.RESOLVED
    was_urgent = concern.severity == "high"
    concern.sqlmodel_update({name: value for name, value in fields.items() if name != "summary"})
    if run and run in concern.runs:
        is_news = False
    else:
        concern.runs = [*concern.runs, run][-RUNS_REMEMBERED:] if run else concern.runs
        concern.count, concern.last_at, concern.state = concern.count + 1, clock.now(), ConcernState.OPEN
    is_urgent = concern.severity == "high"
    if is_news or (is_urgent and not was_urgent):
        what = "a serious concern" if is_urgent else "a concern"
        said = f"The workflow raised {what}: {phrases.one_line(concern.summary)}"
        log.tell_daily(tx, workflow, said, quiet=not is_urgent)
    if is_news and raised_today < EXAMINED_A_DAY:
        agent_queue.new_concern(tx, workflow, concern)
    return concern


def _matching(tx: Session, workflow: Workflow, summary: str, step: str | None) -> Concern | None:
    ours = select(Concern).where(Concern.workflow_id == workflow.id)
    concern = first(tx, ours.where(Concern.likeness == _likeness(summary, step)))
    while concern and concern.merged_into:
        concern = tx.get_one(Concern, concern.merged_into)
    return concern


def _likeness(summary: str, step: str | None) -> str:
    return fingerprint_of(f"{step} {' '.join(summary.casefold().split())}")


def _new(tx: Session, workflow: Workflow, summary: str, step: str | None) -> Concern:
    """Stores a concern with a count of 0, for `_count` to fill in."""
    unclassified = Concern(
        workflow_id=workflow.id,
        likeness=_likeness(summary, step),
        step=step,
        summary=summary,
        severity="medium",
        classification="unclassified",
        last_at=clock.now(),
    )
    return insert(tx, unclassified)
