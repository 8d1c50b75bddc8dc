"""The doctor's look at email. It logs in and names the sender, and sends nothing."""

from sqlmodel import Session, col, select

from bot.config.settings import Settings
from bot.config.smtp import MailServer
from bot.lib import phrases
from handlers.doctor.findings import Finding, Health
from jobs.mail.smtp import NotSent, connected
from jobs.services import Services
from storage.queries import count
from storage.tables.messages import Mail

PATIENCE_SECONDS = 10


async def examine_mail(services: Services) -> list[Finding]:
    settings = services.settings
    if (server := settings.mail_server) is None:
        return []
    reached = await _server(server, settings.mail_sender)
    return [reached, _links(settings), *await services.database.read(_waiting)]


async def _server(server: MailServer, sender: str) -> Finding:
    try:
        async with connected(server, sender, PATIENCE_SECONDS) as client:
            await client.mail(sender)
    except NotSent as trouble:
        return Finding("Email", Health.BROKEN if trouble.permanent else Health.UNKNOWN, str(trouble))
    how = f"over {server.security}" if server.security else "unencrypted"
    return Finding("Email", Health.GOOD, f"{server.host}:{server.port} takes mail from {sender}, {how}.")


def _links(settings: Settings) -> Finding:
    if settings.link_url:
        return Finding("Email links", Health.GOOD, f"They lead to {settings.link_url}/email/.")
    mend = "for links, set PULSE_PUBLIC_URL to an https:// address"
    return Finding("Email links", Health.NOTE, f"Mails say to answer in Slack; {mend}.")


def _waiting(tx: Session) -> list[Finding]:
    waiting = count(tx, select(Mail.id).where(col(Mail.due_at).is_not(None), Mail.attempts > 0))
    says = f"The mail server has not taken {phrases.counted(waiting, 'mail')} yet; Pulse’s log says why."
    return [Finding("Email outbox", Health.BROKEN, says)] if waiting else []
