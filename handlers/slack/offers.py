"""The commands that the agent prepares. One that acts waits for a click, and has its person's authority."""

import secrets

from sqlmodel import Session

from bot.config.settings import Settings
from bot.inbox import inbox
from bot.inbox.inbox import Typed
from bot.lib import clock
from bot.messages import outbox, views
from bot.messages.outbox import Address
from bot.messages.people import person
from bot.spec.bodies import cleaned
from bot.workflows.access import require, require_admin
from handlers.slack.conversation import ParsedMessage, answer
from handlers.slack.messages import reply_to
from handlers.slack.parser import prepared
from handlers.slack.words import help_page
from jobs.slack.web_api import ts_of
from pulse.errors import PERSON, NotAllowed
from storage.tables import Via, Workflow


def listing() -> str:
    return f"The commands, for `command`. Leave GOAL out:\n{help_page().listing}"


def prepare(tx: Session, settings: Settings, goal: Workflow, text: str, to: Address, ts: str | None) -> str:
    """Says what became of it. The model never reads what a command shows, which may be of other goals."""
    who, text = person(tx, to.user_id or ""), " ".join(cleaned(text).strip("`").split())
    request = prepared(text, goal)
    word = request.word
    assert word
    typed = Typed(
        user=who.id,
        channel=to.channel or "",
        ts=ts or ts_of(clock.now()),
        thread_ts=to.thread_ts,
        text=text,
        direct=to.via is Via.DM,
        mentioned=True,
        commanded_at=clock.now(),
        offer=f"offer:{secrets.token_hex(8)}",
        offered_for=goal.id,
    )
    try:
        if word.admin:
            require_admin(who, word.doing)
        elif word.role:
            require(who, goal, word.role, word.doing)
        if word.only_shows or word.opens_form:
            reply_to(tx, typed, answer(tx, settings, ParsedMessage(typed, request)))
            what = "A button that opens that form" if word.opens_form else "That page, which you cannot see,"
            return f"{what} is posted below your reply."
    except NotAllowed as refusal:
        raise NotAllowed(f"They would be told: {str(refusal).replace(PERSON, 'someone who may')}") from None
    inbox.keep_for_a_click(tx, typed)
    outbox.post(tx, views.Offer(goal=goal.id, command=text, person=who.id, waiting=typed.key), to)
    return "Not done yet: it is a button below your reply, and happens when they press it."
