"""Which questions a run is waiting on."""

from datetime import datetime

from sqlmodel import Session, col, or_, select

from bot.lib import clock
from storage.queries import first
from storage.tables import Author, Decision, DecisionKey, DecisionState, Run


def blocking(tx: Session, run: Run) -> list[tuple[DecisionKey, Decision]]:
    """The questions that block this run. One that names no run belongs to the newest then under way."""
    asked = select(DecisionKey, Decision).join(Decision, col(Decision.id) == DecisionKey.decision_id)
    unnamed = col(DecisionKey.run).is_(None) & (col(Decision.created_at) >= run.started_at)
    query = asked.where(
        Decision.workflow_id == run.workflow_id,
        col(Decision.blocking),
        Decision.asker == Author.WORKFLOW,
        or_(DecisionKey.run == run.key, unnamed),
    )
    return [(key, each) for key, each in tx.exec(query).all() if key.run or not _newer_run(tx, run, each)]


def waited_until(tx: Session, run: Run) -> datetime | None:
    """When it last stopped waiting for its owner: now, if it still is."""
    ends = [
        clock.now() if each.state is DecisionState.OPEN else each.closed_at for _, each in blocking(tx, run)
    ]
    return max(filter(None, ends), default=None)


def _newer_run(tx: Session, run: Run, decision: Decision) -> bool:
    at = decision.created_at
    began = Run.workflow_id == run.workflow_id, Run.started_at > run.started_at, Run.started_at <= at
    under_way = or_(col(Run.ended_at).is_(None), col(Run.ended_at) >= at)
    return first(tx, select(Run.id).where(*began, under_way)) is not None
