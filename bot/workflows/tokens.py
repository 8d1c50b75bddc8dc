"""A workflow's credentials. Tokens are stored hashed; the ping key and the signing secret are not."""

import base64
import hashlib
import secrets
import uuid
from collections.abc import Collection
from typing import Any

from sqlalchemy import bindparam
from sqlalchemy.orm import load_only
from sqlmodel import Session, col, delete, select, update

from bot.lib import clock
from bot.workflows import former_credentials
from storage.queries import count
from storage.tables import BuilderTaskKind, Token, Workflow
from storage.tables.connectors import RemoteStep
from storage.tables.revocations import Revocation

HEARD_FOR = 30 * clock.DAY
_HOLDER = select(Workflow, Token).join(Token).where(col(Token.hash) == bindparam("hash"))
# What a report needs of its workflow. The rest is read only if something asks for it.
_FOR_REPORTS = load_only(
    *(
        getattr(Workflow, name)
        for name in ("spec", "ping_key", "owner", "stand_in", "timezone", "created_at")
    ),
    *(getattr(Workflow, name) for name in ("archived_at", "paused_at", "alarms_due_at", "status_due_at")),
    *(getattr(Workflow, name) for name in ("status", "open_decisions", "open_alarms")),
    *(getattr(Workflow, name) for name in ("former_ping_key", "former_tokens", "keeps_reporting")),
)
_PINGED = select(Workflow).options(_FOR_REPORTS).where(col(Workflow.ping_key).in_(bindparam("keys")))
_PINGED_AS_BEFORE = select(Workflow).where(
    col(Workflow.keeps_reporting), col(Workflow.former_ping_key).in_(bindparam("keys"))
)
_REPORTING = (
    select(Token.hash, Workflow)
    .join(Workflow)
    .options(_FOR_REPORTS)
    .where(col(Token.hash).in_(bindparam("hashes")))
)


def issue(tx: Session, workflow: Workflow, *, builder: bool = False, for_owner: bool = False) -> str:
    if not workflow.ping_key:
        replace_ping_key(tx, workflow)
    return _made(tx, workflow, builder=builder or for_owner, for_owner=for_owner)


def issue_for_step(tx: Session, workflow: Workflow, run: str, step: str) -> str:
    return _made(tx, workflow, builder=False, run=run, step=step)


def issue_for_task(tx: Session, workflow: Workflow, run: str, kind: BuilderTaskKind) -> str:
    return _made(tx, workflow, builder=True, run=run, may_propose=kind is BuilderTaskKind.FIX)


def revoke_for_run(tx: Session, workflow: Workflow, run: str) -> None:
    tx.exec(delete(Token).where(col(Token.workflow_id) == workflow.id, col(Token.run) == run))


def replace_ping_key(tx: Session, workflow: Workflow) -> None:
    workflow.ping_key = str(uuid.uuid4())
    note_revocation(tx, workflow)


def replace_signing_secret(tx: Session, workflow: Workflow) -> None:
    workflow.signing_secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    note_revocation(tx, workflow)


def note_revocation(tx: Session, workflow: Workflow, *, purged: bool = False) -> None:
    """Tells a later restore which of two stores has the newer credentials."""
    last = Revocation(goal_id=workflow.id, goal_created_at=workflow.created_at, at=clock.now(), purged=purged)
    tx.merge(last)


def revoke(tx: Session, workflow: Workflow) -> None:
    delete_all(tx, workflow)
    former_credentials.forget(tx, workflow)
    workflow.ping_key = None
    replace_signing_secret(tx, workflow)


def delete_all(tx: Session, workflow: Workflow) -> None:
    tx.exec(delete(Token).where(col(Token.workflow_id) == workflow.id))
    tx.exec(update(RemoteStep).where(col(RemoteStep.workflow_id) == workflow.id).values(token_hash=None))


def live(tx: Session, workflow: Workflow) -> int:
    return count(tx, select(Token.id).where(Token.workflow_id == workflow.id, col(Token.run).is_(None)))


def holder(tx: Session, token: str) -> tuple[Workflow, Token] | None:
    return tx.exec(_HOLDER, params={"hash": hash_of(token)}).first()


def former_holder(tx: Session, token: str) -> tuple[Workflow, Token] | None:
    """Finds whose token it was, if its remote step is over. It is good only for saying how that went."""
    handed = select(Workflow, RemoteStep).join(RemoteStep).where(RemoteStep.token_hash == hash_of(token))
    if not (found := tx.exec(handed.where(RemoteStep.sent_at > clock.now() - HEARD_FOR)).first()):
        return None
    workflow, step = found
    former = Token(workflow_id=workflow.id, hash=hash_of(token), builder=False, created_at=step.sent_at)
    return workflow, former


def reporting(tx: Session, hashes: Collection[str]) -> dict[str, Workflow]:
    """The workflow of each token that still stands."""
    return dict(tx.exec(_REPORTING, params={"hashes": list(hashes)}).all())


def pinged(tx: Session, ping_keys: Collection[str]) -> dict[str | None, Workflow]:
    found = {each.ping_key: each for each in tx.exec(_PINGED, params={"keys": list(ping_keys)}).all()}
    if others := [key for key in ping_keys if key not in found]:
        found |= {each.former_ping_key: each for each in tx.exec(_PINGED_AS_BEFORE, params={"keys": others})}
    return found


def ping_url(workflow: Workflow, base_url: str) -> str | None:
    return f"{base_url}/ping/{workflow.ping_key}" if workflow.ping_key else None


def mark_of(workflow: Workflow) -> str:
    """What a client files a workflow's waiting reports under. It outlasts every token, and opens nothing."""
    return hash_of(f"{workflow.id}:{workflow.created_at.timestamp():.6f}")[:16]


def _made(tx: Session, workflow: Workflow, **fields: Any) -> str:
    # A run's token speaks for that run alone, so it must not pick up the workflow's waiting reports.
    prefix = "pulse" if fields.get("run") else f"pulse_{mark_of(workflow)}"
    token = f"{prefix}_{secrets.token_urlsafe(32)}"
    tx.add(Token(workflow_id=workflow.id, hash=hash_of(token), created_at=clock.now(), **fields))
    return token


def hash_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
