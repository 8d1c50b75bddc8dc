"""A person's address, and the mail that waits for it.

An address is proved by a code that is mailed to it and typed in Slack. A link in that mail would not do:
after a slip in the address, a stranger could follow it, and so gain the person's authority.
"""

import secrets

from sqlmodel import Session, col, delete, select

from bot.lib import clock
from bot.messages.views import Daily, DigestPage, Weekly
from pulse.errors import Conflict, Refusal
from storage.queries import count, insert
from storage.tables import Digest
from storage.tables.messages import Mail, Mailbox

CODE_DIGITS = 8
CODE_LASTS = clock.HOUR
CODES_A_DAY = 5
KEPT_FOR = clock.WEEK
GIVE_AN_ADDRESS = "say `/pulse email you@example.com`"


def confirmed(tx: Session, user_id: str) -> Mailbox | None:
    mailbox = tx.get(Mailbox, user_id)
    return mailbox if mailbox and mailbox.address else None


def require_confirmed(tx: Session, user_id: str) -> Mailbox:
    if mailbox := confirmed(tx, user_id):
        return mailbox
    raise Conflict(f"I have no confirmed address for you; first {GIVE_AN_ADDRESS}.")


def awaited(tx: Session, user_id: str) -> str | None:
    """The address whose code can still be typed."""
    mailbox = tx.get(Mailbox, user_id)
    if mailbox and mailbox.claimed_at and clock.now() < mailbox.claimed_at + CODE_LASTS:
        return mailbox.claimed
    return None


def claim(tx: Session, user_id: str, address: str) -> None:
    """Mails a code to a new address. Until that is proved, mail goes on to the old one."""
    codes = select(Mail.id).where(Mail.user_id == user_id, col(Mail.view).is_(None))
    if count(tx, codes.where(Mail.created_at > clock.now() - clock.DAY)) >= CODES_A_DAY:
        raise Conflict(f"I mail at most {CODES_A_DAY} codes a day; use the last one, or ask again tomorrow.")
    mailbox = tx.get(Mailbox, user_id) or insert(tx, Mailbox(user_id=user_id, secret=secrets.token_hex(32)))
    # Someone who asks twice may type the code of either mail.
    if awaited(tx, user_id) != address:
        mailbox.code = f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"
    mailbox.claimed, mailbox.claimed_at = address, clock.now()
    _queue(tx, user_id, address, None)


def confirm(tx: Session, user_id: str, code: str) -> None:
    if not (address := awaited(tx, user_id)):
        raise Conflict(f"No code is waiting: each works once, for an hour. For a new one, {GIVE_AN_ADDRESS}.")
    mailbox = tx.get_one(Mailbox, user_id)
    if not secrets.compare_digest(code, mailbox.code or ""):
        raise Refusal(f"That is not the code that I mailed to `{address}`; copy it again.")
    if mailbox.address is None:
        mailbox.daily = True
    _set_address(mailbox, address)


def turn_off(tx: Session, user_id: str) -> None:
    if mailbox := tx.get(Mailbox, user_id):
        _set_address(mailbox, None)
    tx.exec(delete(Digest).where(col(Digest.channel) == user_id))


def send(tx: Session, user_id: str, view: Daily | Weekly | DigestPage) -> None:
    """Mails a message to the person, if they have asked for that."""
    mailbox = tx.get(Mailbox, user_id)
    if mailbox and mailbox.address and (mailbox.daily or isinstance(view, DigestPage)):
        _queue(tx, user_id, mailbox.address, view.model_dump_json())


def forget_old(tx: Session) -> None:
    tx.exec(delete(Mail).where(col(Mail.due_at).is_(None), col(Mail.created_at) < clock.now() - KEPT_FOR))


def _set_address(mailbox: Mailbox, address: str | None) -> None:
    mailbox.address, mailbox.edition = address, mailbox.edition + 1
    mailbox.claimed = mailbox.claimed_at = mailbox.code = None


def _queue(tx: Session, user_id: str, address: str, view: str | None) -> None:
    now = clock.now()
    key = secrets.token_hex(16)
    tx.add(Mail(key=key, user_id=user_id, address=address, view=view, created_at=now, due_at=now))
