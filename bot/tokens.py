"""A workflow's credentials. Tokens are stored hashed; the ping key, which can only report, is not."""

import hashlib
import secrets
import uuid
from typing import Any

from sqlmodel import Session, col, delete, select

from bot import clock, outbox
from storage.queries import count, first
from storage.tables import ErrandKind, Token, Workflow


def issue(tx: Session, workflow: Workflow, *, builder: bool = False, for_owner: bool = False) -> str:
    if not workflow.ping_key:
        replace_ping_key(tx, workflow)
    outbox.changed(tx, "credentials", workflow.id)
    return _made(tx, workflow, builder=builder or for_owner, for_owner=for_owner)


def issue_for_step(tx: Session, workflow: Workflow, run: str, step: str) -> str:
    return _made(tx, workflow, builder=False, run=run, step=step)


def issue_for_errand(tx: Session, workflow: Workflow, run: str, kind: ErrandKind) -> str:
    return _made(tx, workflow, builder=True, run=run, may_propose=kind is ErrandKind.FIX)


def revoke_for_run(tx: Session, workflow: Workflow, run: str) -> None:
    tx.exec(delete(Token).where(col(Token.workflow_id) == workflow.id, col(Token.run) == run))


def replace_ping_key(tx: Session, workflow: Workflow) -> None:
    workflow.ping_key = str(uuid.uuid4())
    outbox.changed(tx, "credentials", workflow.id)


def revoke(tx: Session, workflow: Workflow) -> None:
    tx.exec(delete(Token).where(col(Token.workflow_id) == workflow.id))
    workflow.ping_key = None
    outbox.changed(tx, "credentials", workflow.id)


def live(tx: Session, workflow: Workflow) -> int:
    return count(tx, select(Token.id).where(Token.workflow_id == workflow.id, col(Token.run).is_(None)))


def holder(tx: Session, token: str) -> tuple[Workflow, Token] | None:
    return tx.exec(select(Workflow, Token).join(Token).where(Token.digest == _digest(token))).first()


def pinged(tx: Session, ping_key: str) -> Workflow | None:
    return first(tx, select(Workflow).where(Workflow.ping_key == ping_key.lower()))


def ping_url(workflow: Workflow, base_url: str) -> str | None:
    return f"{base_url}/ping/{workflow.ping_key}" if workflow.ping_key else None


def _made(tx: Session, workflow: Workflow, **fields: Any) -> str:
    token = f"pulse_{secrets.token_urlsafe(32)}"
    tx.add(Token(workflow_id=workflow.id, digest=_digest(token), created_at=clock.now(), **fields))
    return token


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
