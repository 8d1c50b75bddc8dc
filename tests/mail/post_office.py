"""A real SMTP server on loopback, and what arrives at it."""

import asyncio
import re
from email import message_from_bytes, policy

from aiosmtpd.smtp import SMTP, AuthResult

LOGIN = (b"pulse@example.com", b"p@ss/word")
LOGIN_IN_A_URL = "pulse%40example.com:p%40ss%2Fword@"


class Received:
    def __init__(self, session, envelope, encrypted):
        self.raw, self.recipients, self.sender = envelope.content, envelope.rcpt_tos, envelope.mail_from
        self.encrypted, self.logged_in = encrypted, bool(session.authenticated)
        self.headers = message_from_bytes(self.raw, policy=policy.default)
        self.subject = str(self.headers["Subject"])
        self.text, self.html = (
            self.headers.get_body([kind]).get_content().replace("\r\n", "\n") for kind in ("plain", "html")
        )

    @property
    def links(self):
        return dict(re.findall(r"^(.+): (https?://\S+/email/\S+)$", self.text, re.MULTILINE))

    @property
    def code(self):
        return re.search(r"/pulse email (\d+)", self.text)[1]


class PostOffice:
    def __init__(self):
        self.port, self.taken, self.logins = 0, [], []
        # The replies to the next mails, in place of 250. Such a mail is in `turned_down`.
        self.replies, self.turned_down = [], []
        self.unknown = set()
        self.arrived, self.may_reply = asyncio.Event(), asyncio.Event()
        self.may_reply.set()
        self._server, self._read = None, 0

    @property
    def url(self):
        return f"smtp://127.0.0.1:{self.port}"

    async def open(self, *, tls=None, starttls=None):
        """It would take a password in the clear, so that a test can see whether one is sent."""

        def session():
            how = {"tls_context": starttls, "authenticator": self._check, "auth_require_tls": False}
            return SMTP(self, hostname="mail.test", **how)

        self.close()
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(session, "127.0.0.1", self.port, ssl=tls)
        self.port = self._server.sockets[0].getsockname()[1]

    def close(self):
        if self._server:
            self._server.close()

    def news(self):
        """The mails taken since this was last asked."""
        fresh, self._read = self.taken[self._read :], len(self.taken)
        return fresh

    def _check(self, server, session, envelope, mechanism, given):
        self.logins.append(tuple(given))
        return AuthResult(success=tuple(given) == LOGIN, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user <!channel>"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = Received(session, envelope, server.transport.get_extra_info("ssl_object") is not None)
        self.arrived.set()
        await self.may_reply.wait()
        if self.replies:
            self.turned_down.append(mail)
            return self.replies.pop(0)
        self.taken.append(mail)
        return "250 OK"
