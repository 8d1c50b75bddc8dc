"""A waiting mail, drawn from the present state by the screens that draw Slack's messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from sqlmodel import Session

from blocks.actions import Action, Form, Target
from blocks.kit import DIVIDER, Drawn, code, section
from blocks.mail.from_blocks import Button, Part, Reader, Span
from blocks.mail.render import Written
from blocks.text import Json, literal
from bot.actions import email_links
from bot.config.settings import Settings
from bot.lib import phrases
from bot.messages import mailboxes
from bot.messages.people import name_of, person, with_names
from bot.messages.views import Daily, DigestPage, View, read_view
from bot.reports import daily
from bot.workflows.access import require_member
from jobs.screens import Screen, draw
from pulse.errors import NotFound, Refusal
from storage.tables import Decision, Person
from storage.tables.messages import Mail, Mailbox

LONGEST_SUBJECT = 200
POLICY = SMTP.clone(cte_type="7bit", refold_source="none")


def compose(tx: Session, mail_id: int, settings: Settings) -> Written:
    """Writes the mail. Raises a Refusal if it is no longer for its reader."""
    mail = tx.get_one(Mail, mail_id)
    who, mailbox = person(tx, mail.user_id), tx.get_one(Mailbox, mail.user_id)
    require_member(who)
    if mail.address != (mailbox.address if mail.view else mailboxes.awaited(tx, who.id)):
        raise NotFound("Its address is no longer the one that its reader wants.")
    writer = _Writer(tx, settings, who, mailbox)
    return writer.bulletin(read_view(mail.view)) if mail.view else writer.invitation()


@dataclass(frozen=True)
class _Writer:
    tx: Session
    settings: Settings
    who: Person
    mailbox: Mailbox

    def invitation(self) -> Written:
        asker = literal(name_of(self.tx, self.who.id))
        blocks = [
            section(f"*{asker} asked for Pulse’s messages at this address.*"),
            section("If that was you, say this in Slack within the hour:"),
            code(f"/pulse email {self.mailbox.code}"),
        ]
        footer = "If it was not you, ignore this and give the code to nobody. Nothing else will be sent."
        return Written("Confirm your address for Pulse", self._parts(blocks), footer)

    def bulletin(self, view: View) -> Written:
        drawn, base = self._drawn(view), self.settings.link_url
        footer = f"Times are in {self.who.timezone}. In Slack, /pulse email changes what you get."
        if base:
            footer += " This mail’s links act as you, so do not forward it."
        stop_url = base + email_links.stop_path(self.mailbox) if base else None
        return Written(drawn.summary, self._parts(drawn.blocks), footer, stop_url)

    def _drawn(self, view: View) -> Drawn:
        # A digest is drawn as for a channel, so that no private goal is in it.
        screen = Screen(self.tx, self.settings, None if isinstance(view, DigestPage) else self.who)
        whole = draw(screen, view)
        if not isinstance(view, Daily):
            return whole
        # What Slack needs several messages for is one mail.
        seen = {goal.id for goal in screen.visible([news.goal for news in view.news])}
        pages = daily.pages([news for news in view.news if news.goal in seen])
        blocks = [block for page in pages for block in (DIVIDER, *draw(screen, page).blocks)]
        return Drawn(whole.summary, blocks[1:])

    def _parts(self, blocks: Sequence[Json]) -> list[Part]:
        parts = Reader(self.who.timezone, lambda id: name_of(self.tx, id), self._controls).parts(blocks)
        return parts[:-1] if parts[-1].kind == "rule" else parts

    def _controls(self, elements: list[Json]) -> list[Part]:
        buttons = [each for each in elements if each["type"] == "button"]
        if buttons and _asks_for(buttons[0]) in (Action.CHOOSE, Form.CHANGE):
            return [self._answers(buttons)]
        labels = " · ".join(each["text"]["text"] for each in buttons)
        return [Part("note", [Span(f"In Slack: {labels}")])] if buttons else []

    def _answers(self, buttons: list[Json]) -> Part:
        targets = [Target.model_validate_json(each["value"]) for each in buttons]
        decision = self.tx.get_one(Decision, targets[0].id)
        try:
            email_links.require_answerable_by_mail(self.tx, self.who, decision)
        except Refusal as refusal:
            return Part("note", [Span(with_names(self.tx, refusal), ("bold",))])
        if not (base := self.settings.link_url):
            return Part("note", [Span("Answer this in Slack.", ("bold",))])
        page = base + email_links.answer_path(self.mailbox, decision)
        made = [
            Button(
                each["text"]["text"],
                f"{page}?option={target.number}" if _asks_for(each) == Action.CHOOSE else page,
                primary=each.get("style") == "primary",
            )
            for each, target in zip(buttons, targets, strict=True)
        ]
        return Part("buttons", buttons=made)


def _asks_for(button: Json) -> str:
    return str(button["action_id"]).partition(":")[0]


def encoded(mail: Mail, written: Written, sender: str) -> bytes:
    message = EmailMessage(POLICY)
    user, _, domain = sender.rpartition("@")
    message["From"] = Address("Pulse", user, domain)
    message["To"] = mail.address
    # Python, like any mail program, would decode what looks like an encoded word, line breaks and all.
    message["Subject"] = phrases.one_line(written.subject, LONGEST_SUBJECT).replace("=?", "=\u200b?")
    message["Date"] = format_datetime(mail.created_at)
    message["Message-ID"] = f"<{mail.key}@{domain}>"
    message["Auto-Submitted"] = "auto-generated"
    if written.stop_url:
        # Folding would encode so long a word, and mail programs would no longer find the address.
        message.set_raw("List-Unsubscribe", f"<{written.stop_url}>")
        message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    message.set_content(written.text, cte="quoted-printable")
    message.add_alternative(written.html, subtype="html", cte="quoted-printable")
    return message.as_bytes()
