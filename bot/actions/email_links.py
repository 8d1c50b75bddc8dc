"""Signed links in mail, by which one person answers one decision or turns their email off."""

import hmac
import math
import re
from dataclasses import dataclass

from sqlmodel import Session

from bot.actions.answers import require_answerable
from bot.decisions.models import has_enclosures
from bot.lib import clock
from bot.workflows.access import Role, require, require_member
from bot.workflows.queries import by_id
from pulse.errors import NotAllowed, NotFound, Refusal
from storage.tables import Decision, Person, Workflow
from storage.tables.messages import Mailbox

# An open question is repeated weekly, so one of its links always works.
LASTS = clock.WEEK
ANSWER, STOP = "/email/answer/", "/email/stop/"
NO_DECISION = 0
NOT_VALID = "This link is not one that Pulse sent, or part of it was lost on the way."

_TOKEN = re.compile(r"((\w{1,32})\.(\d{1,9})\.(\d{1,12})\.(\d{1,12}))\.([0-9a-f]{32})", re.ASCII)


class Lapsed(Refusal):
    """The link is genuine, but has expired or was revoked."""


@dataclass(frozen=True)
class Link:
    who: Person
    decision_id: int
    # In seconds since the epoch.
    signed_at: int


@dataclass(frozen=True)
class Answerable:
    who: Person
    workflow: Workflow
    decision: Decision


def answer_path(mailbox: Mailbox, decision: Decision) -> str:
    return ANSWER + _token(mailbox, decision.id)


def stop_path(mailbox: Mailbox) -> str:
    return STOP + _token(mailbox, NO_DECISION)


def read(tx: Session, token: str) -> Link:
    parts = _TOKEN.fullmatch(token)
    mailbox = tx.get(Mailbox, parts[2]) if parts else None
    if not (parts and mailbox and hmac.compare_digest(parts[6], _signature(mailbox, parts[1]))):
        raise NotFound(NOT_VALID)
    edition, decision_id, signed_at = map(int, parts.group(3, 4, 5))
    if edition != mailbox.edition:
        raise Lapsed("This link no longer works: email was turned off or set up afresh after it was sent.")
    return Link(tx.get_one(Person, mailbox.user_id), decision_id, signed_at)


def stopper(tx: Session, token: str) -> Person:
    """The person whose email a stop link ends. It never expires, so that any old mail can do that."""
    link = read(tx, token)
    if link.decision_id != NO_DECISION:
        raise NotFound(NOT_VALID)
    return link.who


def answerable(tx: Session, token: str) -> Answerable:
    link = read(tx, token)
    decision = tx.get(Decision, link.decision_id)
    # A backup that is restored twice can give one id to two decisions.
    if decision is None or decision.created_at.timestamp() > link.signed_at:
        raise NotFound(NOT_VALID)
    if clock.now().timestamp() >= link.signed_at + LASTS.total_seconds():
        raise Lapsed("This link has expired: each works for a week.")
    return require_answerable_by_mail(tx, link.who, decision)


def require_answerable_by_mail(tx: Session, who: Person, decision: Decision) -> Answerable:
    """Refuses what this person may not answer by email. It is asked again at each step of answering."""
    require_member(who)
    try:
        workflow = by_id(tx, decision.workflow_id)
        require(who, workflow, Role.COLLABORATOR, "answer this")
    except NotFound:
        raise NotAllowed("That goal has been archived, or is no longer open to you.") from None
    if decision.owner_only:
        raise NotAllowed("Only the owner answers this, and only in Slack.")
    if has_enclosures(decision):
        raise NotAllowed("This has a draft or files to look at, so it is answered in Slack.")
    require_answerable(workflow, decision, who)
    return Answerable(who, workflow, decision)


def _token(mailbox: Mailbox, decision_id: int) -> str:
    claims = f"{mailbox.user_id}.{mailbox.edition}.{decision_id}.{math.ceil(clock.now().timestamp())}"
    return f"{claims}.{_signature(mailbox, claims)}"


def _signature(mailbox: Mailbox, claims: str) -> str:
    return hmac.digest(mailbox.secret.encode(), claims.encode(), "sha256").hex()[:32]
