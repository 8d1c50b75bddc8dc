"""Finding workflows, and reading what is stored with one."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TypeVar

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, or_, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.lib import clock
from bot.lib.validation import nearest, shown
from bot.spec import MetricSpec, WorkflowSpec
from pulse.errors import NotFound
from storage.queries import first
from storage.tables import Review, Workflow, WorkflowUser
from storage.tables.base import WorkflowRow

SUFFIX = "-pulse"

Owned = TypeVar("Owned", bound=WorkflowRow)


def spec_of(workflow: Workflow) -> WorkflowSpec:
    return read_spec(workflow.spec)


@lru_cache(maxsize=256)
def read_spec(stored: str) -> WorkflowSpec:
    return WorkflowSpec.model_validate_json(stored)


def metric_named(workflow: Workflow, name: str | None) -> tuple[str, MetricSpec]:
    """A metric's name and settings. With no name, the primary metric's."""
    metrics = spec_of(workflow).metrics
    for known, metric in metrics.items():
        if name is None or known.casefold() == name.casefold():
            return known, metric
    mend = f"use {' or '.join(metrics)}, or add it" if metrics else "add one"
    missing = f"no metric {shown(name)}" if name else "no metric"
    how = f"`/pulse edit {workflow.slug}`"
    raise NotFound(f"{workflow.name} has {missing}; {mend} with {how}.", field="metric")


def unit_of(name: str, metric: MetricSpec) -> str:
    return metric.unit or name.replace("_", " ")


def by_slug(tx: Session, slug: str) -> Workflow | None:
    return first(tx, select(Workflow).where(Workflow.slug == slug.lower().removesuffix(SUFFIX)))


def named(tx: Session, slug: str) -> Workflow:
    """Finds a goal by its slug for the operator, who may know of every goal."""
    if workflow := by_slug(tx, slug):
        return workflow
    close = nearest(slug, tx.exec(select(Workflow.slug)))
    mend = f"did you mean {close}?" if close else "make it with `pulse apply`, or check PULSE_HOME."
    raise NotFound(f"There is no goal {shown(slug)}; {mend}")


def by_id(tx: Session, workflow_id: int | None) -> Workflow:
    workflow = tx.get(Workflow, workflow_id) if workflow_id else None
    if workflow is None or workflow.archived_at:
        raise NotFound("That goal has been archived; `list` shows the ones that are live.")
    return workflow


def own_row(tx: Session, workflow: Workflow, table: type[Owned], row_id: int) -> Owned | None:
    """Finds a row by an id that came from outside, and so may be another workflow's."""
    row = tx.get(table, row_id)
    return row if row and row.workflow_id == workflow.id else None


def active() -> SelectOfScalar[Workflow]:
    return select(Workflow).where(col(Workflow.archived_at).is_(None))


def archived() -> SelectOfScalar[Workflow]:
    when = col(Workflow.archived_at)
    return select(Workflow).where(when.is_not(None)).order_by(when.desc())


def steered_by(user_id: str) -> ColumnElement[bool]:
    return col(Workflow.id).in_(select(WorkflowUser.workflow_id).where(WorkflowUser.user_id == user_id))


def seen_by(user_id: str | None) -> SelectOfScalar[Workflow]:
    """The live goals that a person may see. `None` is whoever reads a channel."""
    public = ~col(Workflow.private)
    return active().where(or_(public, steered_by(user_id)) if user_id else public)


def closed_to(user_id: str) -> SelectOfScalar[Workflow]:
    return active().where(col(Workflow.private), ~steered_by(user_id)).order_by(col(Workflow.name))


def owned_by(tx: Session, user_id: str) -> Sequence[Workflow]:
    return tx.exec(by_urgency(active().where(Workflow.owner == user_id))).all()


def in_the_care_of(tx: Session, user_id: str) -> Sequence[Workflow]:
    """The goals that a person hears of: their own, unless they are away, and those that they stand in for."""
    own = (col(Workflow.owner) == user_id) & col(Workflow.stand_in).is_(None)
    return tx.exec(by_urgency(active().where(own | (col(Workflow.stand_in) == user_id)))).all()


def by_urgency(query: SelectOfScalar[Workflow]) -> SelectOfScalar[Workflow]:
    return query.order_by(col(Workflow.urgency), col(Workflow.name), col(Workflow.id))


def look_again(tx: Session, workflow: Workflow) -> None:
    """Has status and alarms judged afresh, once for however many reports arrive together."""
    if workflow.status_due_at is None or workflow.status_due_at > clock.now():
        workflow.status_due_at = clock.now()
    look_at_alarms(tx, workflow)


def look_at_alarms(tx: Session, workflow: Workflow, within: timedelta = timedelta(0)) -> None:
    """Has only the alarms surveyed, after what has no bearing on the status, such as a run."""
    if workflow.alarms_due_at is None or workflow.alarms_due_at > clock.now() + within:
        workflow.alarms_due_at = clock.now() + within


def latest_review(tx: Session, workflow: Workflow) -> Review | None:
    return first(tx, select(Review).where(Review.workflow_id == workflow.id).order_by(col(Review.id).desc()))


def rescheduled_at(workflow: Workflow, route: str) -> datetime | None:
    at = workflow.rescheduled_at.get(route)
    return datetime.fromisoformat(at) if at else None
