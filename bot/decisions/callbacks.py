"""The addresses that wait for a decision, and when each is due to be called."""

import secrets
from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.lib import clock
from storage.tables import Decision, DecisionKey, DecisionState
from storage.tables.connectors import Callback


def keep(tx: Session, key: DecisionKey, decision: Decision, url: str) -> None:
    message_id = f"msg_{secrets.token_hex(12)}"
    callback = Callback(
        workflow_id=key.workflow_id, decision_id=decision.id, key_id=key.id, url=url, message_id=message_id
    )
    tx.add(callback)
    release(tx, decision)


def release(tx: Session, decision: Decision) -> None:
    """Makes each asker's callback due once the decision is settled, or it has withdrawn its own part."""
    unstarted = select(Callback, DecisionKey).join(DecisionKey).where(col(Callback.trying_since).is_(None))
    for callback, key in tx.exec(unstarted.where(Callback.decision_id == decision.id)).all():
        if key.withdrawn or decision.state is not DecisionState.OPEN:
            _begin(callback)


def try_again(tx: Session, decision: Decision) -> None:
    for callback in of(tx, decision):
        _begin(callback)


def forget(tx: Session, decision: Decision) -> None:
    for callback in of(tx, decision):
        tx.delete(callback)


def of(tx: Session, decision: Decision) -> Sequence[Callback]:
    return tx.exec(select(Callback).where(Callback.decision_id == decision.id)).all()


def _begin(callback: Callback) -> None:
    callback.trying_since = callback.due_at = clock.now()
    callback.tries = 0
