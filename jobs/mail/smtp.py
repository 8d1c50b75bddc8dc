"""Speaks to the mail server, and puts whatever goes wrong into words."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiosmtplib

from bot.config.smtp import MailServer
from bot.lib.phrases import one_line
from bot.spec.bodies import cleaned

CHECK_THE_URL = "check PULSE_SMTP_URL"


class NotSent(Exception):
    def __init__(self, cause: str, mend: str, detail: str, *, permanent: bool) -> None:
        said = one_line(cleaned(detail)).rstrip(".")
        super().__init__(f"{cause} ({said}); {mend}." if said else f"{cause}; {mend}.")
        # Without the server's own words, which differ from one try to the next.
        self.cause = cause
        self.permanent = permanent


@asynccontextmanager
async def connected(server: MailServer, sender: str, seconds: float) -> AsyncIterator[aiosmtplib.SMTP]:
    """A connection, secured and logged in. Raises NotSent, also for what is done inside."""
    client = aiosmtplib.SMTP(
        hostname=server.host,
        port=server.port,
        username=server.user,
        password=server.password,
        use_tls=server.security == "TLS",
        # Never left to what the server offers: whoever is in between could strike the offer out.
        start_tls=server.security == "STARTTLS",
        local_hostname=sender.rpartition("@")[2],
        timeout=seconds,
    )
    try:
        async with client:
            yield client
    except (aiosmtplib.SMTPException, OSError) as error:
        raise _explained(error, server) from None


def _explained(error: BaseException, server: MailServer) -> NotSent:
    if isinstance(error, aiosmtplib.SMTPRecipientsRefused):
        error = error.recipients[0]
    tls = next((each for each in (error, error.__cause__) if isinstance(each, ssl.SSLError)), None)
    if isinstance(tls, ssl.SSLCertVerificationError):
        mend = "use the host name that it is made out to, or put its authority in SSL_CERT_FILE"
        cause = "The mail server’s certificate is not trusted"
        return NotSent(cause, mend, tls.verify_message, permanent=True)
    if isinstance(error, aiosmtplib.SMTPResponseException):
        cause, mend = _refusal(error)
        return NotSent(cause, mend, f"{error.code} {error.message}", permanent=error.code >= 500)
    if tls or isinstance(error, OSError):
        cause = f"The mail server at {server.host}:{server.port} is not answering"
        mend = f"{CHECK_THE_URL}: port 587 takes smtp:// and port 465 smtps://"
        return NotSent(f"{cause} over TLS" if tls else cause, mend, "", permanent=False)
    cause = "The mail server does not offer the encryption or the login that Pulse needs"
    return NotSent(cause, CHECK_THE_URL, str(error), permanent=True)


def _refusal(error: aiosmtplib.SMTPResponseException) -> tuple[str, str]:
    match error:
        case aiosmtplib.SMTPAuthenticationError():
            return "The mail server refuses the login", "check the user and password in PULSE_SMTP_URL"
        case aiosmtplib.SMTPSenderRefused():
            mend = "check PULSE_SMTP_FROM, and the login in PULSE_SMTP_URL"
            return f"The mail server takes no mail from `{error.sender}`", mend
        case aiosmtplib.SMTPRecipientRefused():
            mend = "if that address is wrong, its owner gives another with `/pulse email`"
            return f"The mail server takes no mail for `{error.recipient}`", mend
    return "The mail server turns the mail down", "its own log says why"
