"""The pages that a mail's links open. Mail scanners open links too, so only a POST changes anything."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, fields
from functools import partial

from aiohttp import web
from sqlmodel import Session

from blocks import cards
from blocks.forms.collaborator import LONGEST_REASON, LONGEST_WORDS
from blocks.mail import confirmation
from blocks.mail.from_blocks import Part, Reader, Span
from blocks.mail.render import render
from bot.actions import email_links
from bot.actions.answers import answer
from bot.actions.email_links import Answerable, Lapsed
from bot.actions.refresh import up_to_date
from bot.decisions.unmasked import whole
from bot.messages import mailboxes, outbox
from bot.messages.people import name_of, with_names
from bot.messages.views import Say
from bot.workflows import tokens
from handlers.api import rate_limits
from handlers.api.errors import headers_of
from handlers.decision_form import read_answer
from jobs.services import Services
from pulse.errors import Conflict, NotAllowed, NotFound, Refusal, TooMany

logger = logging.getLogger(__name__)

Page = Callable[[Services, web.Request, str], Awaitable[web.Response]]

# The address is a credential: it stays out of caches, search engines and other sites' logs.
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
USE_SLACK = "Nothing was changed. Whatever still waits for you is in Pulse’s Home tab in Slack."
REFUSALS: dict[type[Refusal], tuple[int, str]] = {
    NotAllowed: (403, "You cannot answer this here"),
    NotFound: (404, "This link is not valid"),
    Conflict: (409, "This question is closed"),
    Lapsed: (410, "This link no longer works"),
    TooMany: (429, "This link has been opened too often"),
}
STOPPED = "A link in one of my emails turned them off. To start again, say `/pulse email you@example.com`."


@dataclass(frozen=True)
class AnswerFields:
    option: str = ""
    text: str = ""
    reason: str = ""


def routes(services: Services) -> list[web.RouteDef]:
    answering, stopping = (f"{path}{{token:.*}}" for path in (email_links.ANSWER, email_links.STOP))
    return [
        web.get(answering, partial(_serve, services, _ask)),
        web.post(answering, partial(_serve, services, _confirm)),
        web.get(stopping, partial(_serve, services, _offer_to_stop)),
        web.post(stopping, partial(_serve, services, _stop)),
    ]


async def _serve(services: Services, page: Page, request: web.Request) -> web.Response:
    try:
        await rate_limits.count_visit(services, tokens.hash_of(request.match_info["token"]))
        return await page(services, request, request.match_info["token"])
    except Refusal as refusal:
        return await services.database.read(_refused, refusal)
    except Exception:
        logger.exception("A page could not be drawn, or its answer stored.")
        return _plain("Something went wrong", "Try again in a moment, or use Slack.", status=503)


async def _look_up_holder(services: Services, token: str) -> None:
    """Looks the link's holder up in Slack, which says only when asked that someone has left."""
    await services.directory.person((await services.database.read(email_links.read, token)).who.id)


async def _ask(services: Services, request: web.Request, token: str) -> web.Response:
    await _look_up_holder(services, token)
    filled = AnswerFields(request.query.get("option", ""))
    return await services.database.read(lambda tx: _form(tx, email_links.answerable(tx, token), filled))


async def _confirm(services: Services, request: web.Request, token: str) -> web.Response:
    database = services.database
    await _look_up_holder(services, token)
    filled = await _read_fields(request)
    try:
        return await database.write(_answer, token, filled)
    except Refusal as refusal:
        if not refusal.field:
            raise
        error = str(refusal)
    return await database.read(lambda tx: _form(tx, email_links.answerable(tx, token), filled, error))


async def _offer_to_stop(services: Services, _: web.Request, token: str) -> web.Response:
    who = await services.database.read(email_links.stopper, token)
    does = f"I stop emailing {who.name} and forget the address. Links in earlier emails stop working."
    return _plain("Stop these emails?", does, "Messages in Slack go on.", button="Stop them")


async def _stop(services: Services, _: web.Request, token: str) -> web.Response:
    def stop(tx: Session) -> None:
        who = email_links.stopper(tx, token)
        mailboxes.turn_off(tx, who.id)
        outbox.tell(tx, who.id, Say(text=STOPPED))

    await services.database.write(stop)
    return _plain("Email is off", "To start again, say /pulse email in Slack.")


async def _read_fields(request: web.Request) -> AnswerFields:
    try:
        sent = await request.post()
    except (ValueError, LookupError, web.HTTPException, web.RequestPayloadError, ConnectionError):
        raise Refusal("The form was too long, or broke off; go back and send it again.") from None
    values = (sent.get(each.name) for each in fields(AnswerFields))
    # A browser counts a line break as one character, and sends two.
    return AnswerFields(*(value.replace("\r\n", "\n") if isinstance(value, str) else "" for value in values))


def _answer(tx: Session, token: str, filled: AnswerFields) -> web.Response:
    it = email_links.answerable(tx, token)
    given = read_answer(it.decision, it.who, filled.option, filled.text, filled.reason)
    given.by_email = True
    answer(tx, up_to_date(tx, it.workflow), it.decision, it.who, given)
    parts = _reader(tx, it).parts(cards.card(whole(it.decision)))
    return _page("page.html", title=f"{it.workflow.name} has your answer", parts=parts)


def _form(tx: Session, it: Answerable, filled: AnswerFields, error: str | None = None) -> web.Response:
    """The page on which to answer. A link that names an option shows that one alone."""
    every = confirmation.choices(whole(it.decision))
    named = [each for each in every if each.value == filled.option and each.value.isdigit() and not error]
    return _page(
        "answer.html",
        status=400 if error else 200,
        title=f"{it.workflow.name} asks",
        parts=_reader(tx, it).parts(cards.in_full(it.decision)),
        choices=named or every,
        lasts=confirmation.lasts(it.decision),
        name=name_of(tx, it.who.id),
        filled=filled,
        error=error,
        longest_words=LONGEST_WORDS,
        longest_reason=LONGEST_REASON,
    )


def _reader(tx: Session, it: Answerable) -> Reader:
    return Reader(it.who.timezone, lambda id: name_of(tx, id))


def _refused(tx: Session, refusal: Refusal) -> web.Response:
    status, title = REFUSALS.get(type(refusal), (400, "That did not work"))
    # A closed question's own sentence says that nothing was changed.
    advice = () if isinstance(refusal, Conflict) else (USE_SLACK,)
    page = _plain(title, with_names(tx, refusal), *advice, status=status)
    page.headers.update(headers_of(refusal))
    return page


def _plain(title: str, *sentences: str, status: int = 200, **values: object) -> web.Response:
    parts = [Part("text", [Span(each)]) for each in sentences]
    return _page("page.html", status=status, title=title, parts=parts, **values)


def _page(template: str, *, status: int = 200, **values: object) -> web.Response:
    html = render(template, **values)
    return web.Response(text=html, status=status, content_type="text/html", headers=HEADERS)
