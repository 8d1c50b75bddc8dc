"""Handles a click on any control: carried out once, before it is acknowledged, and then shown in place."""

from sqlmodel import Session

from blocks import replies
from blocks.actions import Action, Form
from blocks.kit import DIVIDER
from blocks.text import Json
from bot.config.settings import Settings
from bot.inbox import inbox
from bot.inbox.inbox import Typed
from bot.messages import outbox, views
from bot.messages.outbox import Address
from bot.messages.people import person
from bot.messages.views import View, read_view
from bot.workflows.access import require_member
from bot.workflows.queries import by_id
from handlers.slack import modals
from handlers.slack.buttons import run_button
from handlers.slack.click_payload import NO_SUCH_PAGE, Click, read_click
from handlers.slack.conversation import ParsedMessage, answer, parse_message
from handlers.slack.errors import apology
from handlers.slack.messages import reply_to
from jobs.screens import draw, refusal_as_view
from jobs.services import Services
from jobs.slack import outgoing
from pulse.errors import PERSON, NotAllowed, NotFound, Refusal
from storage.tables import Via

_OPEN_A_MODAL = {*Form, Action.OPEN, Action.NEW_TOKEN, Action.BUILDER_TOKEN}
DID_NOT_OPEN = "Slack did not open that window; press the button again."


async def respond(services: Services, body: Json) -> None:
    if not (click := read_click(body)):
        return None
    if click.action in _OPEN_A_MODAL:
        return services.background.start(_show_modal(services, click, _opened(services, click)))
    view: View | None = None
    refusal: Refusal | None = None
    try:
        require_member(await services.directory.person(click.user))
        parsed = await _picked(services, click) if click.action is Action.PICK else None
        view = await services.database.write(_carry_out, services.settings, click, parsed)
    except Exception:
        refusal = apology()
        if click.aside:
            return await services.database.write(_refuse_aside, click, refusal)
    if click.modal or refusal:
        services.background.start(_show_modal(services, click, _afterwards(services, click, view, refusal)))
    return None


def _carry_out(tx: Session, settings: Settings, click: Click, parsed: ParsedMessage | None) -> View | None:
    """Carries a click out once. Returns the view that replaces the clicked one, if any does."""
    if not inbox.is_new(tx, click.key):
        return None
    view = None
    if parsed:
        view = _answer_waiting(tx, settings, click, parsed)
    elif click.action is Action.TURN:
        view = _turned(tx, settings, click)
    elif isinstance(click.action, Action):
        run_button(tx, person(tx, click.user), click.action, click.target)
        outbox.changed(tx, "home", click.user)
    _redraw(tx, click, view)
    return view


def _turned(tx: Session, settings: Settings, click: Click) -> View:
    """The page to turn to. A channel's message turns only to its own pages, for those who may see them."""
    view, message = click.page, outgoing.stamped_by(tx, click.block_id)
    if message and message.via is Via.CHANNEL:
        if view.model_dump(exclude={"page"}) != read_view(message.view).model_dump(exclude={"page"}):
            raise NotFound(NO_SUCH_PAGE)
        draw(modals.screen_for(tx, settings, click.user), view)
    return view


def _redraw(tx: Session, click: Click, view: View | None) -> None:
    message = None if click.modal else outgoing.stamped_by(tx, click.block_id)
    if click.replace_url and (view := view or (read_view(message.view) if message else None)):
        outbox.post(tx, view, Address(Via.REPLACEMENT, click.user, response_url=click.replace_url))
    elif message:
        message.view = view.model_dump_json() if view else message.view
        outbox.redraw(message)
    elif isinstance(view, views.Home):
        outbox.show_home(tx, click.user, view)


def _refuse_aside(tx: Session, click: Click, refusal: Refusal) -> None:
    if click.aside and inbox.is_new(tx, click.key):
        outbox.post(tx, refusal_as_view(refusal), click.aside)


async def _picked(services: Services, click: Click) -> ParsedMessage:
    typed = await services.database.read(_waiting, click)
    return await parse_message(services, typed, click.target.goal)


def _waiting(tx: Session, click: Click) -> Typed:
    incoming = inbox.by_key(tx, click.target.name or "")
    if incoming is None or incoming.body is None:
        raise NotFound("That has been answered, or is too old; say it again with the goal’s name.")
    typed = Typed.model_validate_json(incoming.body)
    if typed.user != click.user:
        refusal = f"That choice is for {PERSON}, who asked; mention me with a goal’s name yourself."
        if typed.offer:
            refusal = (
                f"That button acts in someone else’s name; ask {PERSON} to press it, or ask me yourself."
            )
        raise NotAllowed(refusal, people=[typed.user])
    return typed


def _answer_waiting(tx: Session, settings: Settings, click: Click, parsed: ParsedMessage) -> View:
    # Asked again inside the transaction, so that of two quick clicks only one counts.
    typed = _waiting(tx, click)
    goal = by_id(tx, typed.offered_for or click.target.goal)
    reply = answer(tx, settings, parsed)
    if typed.slash and reply.view:
        inbox.finish(tx, typed, keep_words=False)
        return reply.view
    reply_to(tx, typed, reply)
    if typed.offer:
        return views.Offer(goal=goal.id, command=typed.text, person=typed.user)
    return views.Say(text=f"{goal.name} it is.", goal=goal.id)


async def _show_modal(services: Services, click: Click, contents: modals.Contents) -> None:
    if click.modal and not click.modal.get("callback_id"):
        await modals.fill(services, click.modal["id"], contents)
        return
    # Over a form, a new modal keeps what has been typed.
    method = "views.push" if click.modal else "views.open"
    if not await modals.open_with(services, click.trigger_id, contents, method):
        await services.database.write(_refuse_aside, click, Refusal(DID_NOT_OPEN))


async def _opened(services: Services, click: Click) -> Json:
    def build(tx: Session) -> Json:
        screen = modals.screen_for(tx, services.settings, click.user)
        if click.action is Action.OPEN:
            return modals.showing(screen, click.page)
        message = outgoing.stamped_by(tx, click.block_id) if click.replace_url else None
        back = click.modal["private_metadata"] if click.modal else message and message.view
        target = click.target.model_copy(update={"back": back, "respond": click.replace_url})
        return modals.form(screen, click.action, target)

    await services.directory.person(click.user)
    return await services.database.write(build)


async def _afterwards(services: Services, click: Click, view: View | None, refusal: Refusal | None) -> Json:
    if view is None and click.modal and click.modal.get("private_metadata"):
        view = read_view(click.modal["private_metadata"])
    if view is None:
        raise refusal or NotFound("This window is out of date; close it.")
    modal = await services.database.write(
        lambda tx: modals.showing(modals.screen_for(tx, services.settings, click.user), view)
    )
    if refusal:
        modal["blocks"] = [*replies.say(refusal_as_view(refusal)).blocks, DIVIDER, *modal["blocks"]]
    return modal
