"""The ping URL and the tokens from before a hand-over. They are set aside, and can be let report again."""

from sqlmodel import Session, col, delete, select

from bot.lib import clock
from bot.workflows import log
from storage.tables import Token, Workflow


def to_set_aside(tx: Session, workflow: Workflow) -> tuple[str | None, list[str] | None]:
    """The ping key and the tokens' hashes that the workflow reports with now. A Builder's are left out."""
    own = select(Token.hash).where(
        Token.workflow_id == workflow.id, col(Token.run).is_(None), ~col(Token.builder)
    )
    # While the former ones are still there, no new one has been used.
    return workflow.former_ping_key or workflow.ping_key, workflow.former_tokens or list(tx.exec(own)) or None


def bring_back(tx: Session, workflow: Workflow) -> None:
    workflow.keeps_reporting = True
    for hash in workflow.former_tokens or ():
        tx.add(Token(workflow_id=workflow.id, hash=hash, builder=False, former=True, created_at=clock.now()))


def forget(tx: Session, workflow: Workflow) -> None:
    tx.exec(delete(Token).where(col(Token.workflow_id) == workflow.id, col(Token.former)))
    workflow.former_ping_key, workflow.former_tokens, workflow.keeps_reporting = None, None, False


def are_left(workflow: Workflow) -> bool:
    return bool(workflow.former_ping_key or workflow.former_tokens)


def end_at_first_use(tx: Session, workflow: Workflow) -> None:
    """Follows a report with a new ping URL or token. A mere read, as when one is tried out, ends nothing."""
    if workflow.keeps_reporting:
        log.record(tx, workflow, "New credentials reported, so the old ones no longer work")
        log.tell_daily(
            tx, workflow, "Its new credentials have reported, so the old ones no longer work.", quiet=True
        )
    if are_left(workflow):
        forget(tx, workflow)
