"""Sends each waiting mail, tries again while there is hope, and tells someone when there is none."""

import asyncio
import logging
from dataclasses import replace

from sqlmodel import Session, col, select

from bot.config.smtp import MailServer
from bot.lib import clock
from bot.lib.retry import RetryPolicy
from bot.messages import outbox
from bot.messages.mailboxes import CODE_LASTS
from bot.messages.people import is_admin, person
from bot.messages.views import Say
from jobs.mail.compose import compose, encoded
from jobs.mail.smtp import NotSent, connected
from jobs.services import Services
from jobs.slack.undeliverable import SAME_TROUBLE_WITHIN
from jobs.slack.web_api import Unavailable
from pulse.errors import PERSON, Refusal
from storage.postgres import Unreachable
from storage.tables.messages import Mail

logger = logging.getLogger(__name__)

# Providers turn away a sender that holds more than a few connections.
CONNECTIONS = 2
PATIENCE_SECONDS = 30
# By then the next day's mail is nearly due.
RETRY = RetryPolicy(give_up_after=20 * clock.HOUR)
# A code's last try comes while it is still good, so that whoever waits for it is told.
CODE_RETRY = replace(RETRY, give_up_after=CODE_LASTS - 3 * RETRY.longest_wait)


async def send(services: Services, mail_id: int) -> None:
    write, server = services.database.write, services.settings.mail_server
    if server is None:
        return await write(_finish, mail_id, "PULSE_SMTP_URL is no longer set.")
    try:
        async with services.limiter.place("mail", CONNECTIONS):
            await _hand_over(services, mail_id, server)
    except Refusal as refusal:
        return await write(_finish, mail_id, str(refusal))
    except NotSent as trouble:
        return await write(_failed, mail_id, trouble)
    except (Unreachable, Unavailable):
        # An outage is the queue's to wait out, and is no try of this mail.
        raise
    except Exception:
        logger.exception("A mail could not be drawn or sent.")
        fault = NotSent("Pulse could not write the mail", "its log says why", "", permanent=False)
        return await write(_failed, mail_id, fault)
    return await write(_finish, mail_id, None)


async def _hand_over(services: Services, mail_id: int, server: MailServer) -> None:
    database, settings = services.database, services.settings
    mail = await database.read(lambda tx: tx.get_one(Mail, mail_id))
    await services.directory.person(mail.user_id)
    written = await database.write(compose, mail_id, settings)
    message = await asyncio.to_thread(encoded, mail, written, settings.mail_sender)
    async with connected(server, settings.mail_sender, PATIENCE_SECONDS) as client:
        await client.sendmail(settings.mail_sender, [mail.address], message)


def _finish(tx: Session, mail_id: int, failure: str | None) -> None:
    tx.get_one(Mail, mail_id).sqlmodel_update({"due_at": None, "failure": failure})


def _failed(tx: Session, mail_id: int, trouble: NotSent) -> None:
    mail = tx.get_one(Mail, mail_id)
    mail.attempts += 1
    retry = RETRY if mail.view else CODE_RETRY
    if trouble.permanent or clock.now() - mail.created_at >= retry.give_up_after:
        logger.warning("A mail was given up: %s", trouble)
        _tell(tx, mail, trouble)
        _finish(tx, mail_id, trouble.cause)
    else:
        logger.warning("A mail waits: %s", trouble)
        mail.due_at = clock.now() + retry.wait(mail.attempts)


def _tell(tx: Session, mail: Mail, trouble: NotSent) -> None:
    """Tells the reader and the admins, once for each trouble. Whoever waits for a code is always told."""
    lately = col(Mail.created_at) > clock.now() - SAME_TROUBLE_WITHIN
    failed_alike = tx.exec(select(Mail.user_id).where(Mail.failure == trouble.cause, lately)).all()
    if mail.view is None or mail.user_id not in failed_alike:
        admin = is_admin(person(tx, mail.user_id))
        why = str(trouble) if admin else f"{trouble.cause}. `/pulse email` shows your address."
        lost = "Your messages in Slack go on." if mail.view else "Your code was not sent."
        outbox.tell(tx, mail.user_id, Say(text=f"I could not email you. {why} {lost}"))
    if not failed_alike:
        report = Say(text=f"I could not email {PERSON}. {trouble}", people=[mail.user_id])
        outbox.tell_admins(tx, report, but=mail.user_id)
