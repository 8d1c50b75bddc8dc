"""Recognises typed words that are meant as the answer to a card. Only a button gives one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from bot.decisions.cards import open_decisions
from bot.decisions.models import options_of
from bot.messages import views
from bot.messages.views import View, decisions_in, read_view
from bot.workflows.names import bare_words
from storage.queries import first
from storage.tables import Decision, DecisionState, Message, Workflow

_VERDICT = (
    r"yes|yep|yeah|yup|lgtm|approved?|accept(?:ed)?|agreed?|confirm(?:ed)?|go ahead|go for it|do it|ship it"
    r"|sounds good|looks good|nope|reject(?:ed)?|refused?|declined?"
)
# These also begin sentences that answer nothing, such as "no idea".
_SHORT = (
    r"y|ok|okay|sure|fine|no|👍|👎|✅|:skin-tone-\d:"
    r"|:(?:[+-]1|thumbs(?:up|down)|white_check_mark|heavy_check_mark|ok|ok_hand|x|shipit):"
)
_BEGINS_AS_AN_ANSWER = re.compile(rf"(?i)\W*?(?:(?:{_VERDICT})(?!\w)|(?:{_SHORT})\s*[,.!])")
_ONLY_AN_ANSWER = re.compile(rf"(?i)(?:{_VERDICT}|{_SHORT})(?:{_VERDICT}|{_SHORT}|please|thanks|[\s,.!])*")
_LONGEST_BARE_ANSWER = 80
_LEAD_INS = ("please", "just", "ok", "okay", "let's", "let’s", "lets")


@dataclass(frozen=True)
class Cards:
    """The open cards of one message."""

    decisions: Sequence[Decision]
    # The words are in the thread of a message that holds nothing but its cards.
    replied_to: bool


def is_only_an_answer(text: str) -> bool:
    return len(text) <= _LONGEST_BARE_ANSWER and _ONLY_AN_ANSWER.fullmatch(text) is not None


def reads_as_an_answer(text: str, cards: Cards) -> bool:
    """It begins with a yes or a no, or with one of the options."""
    words = bare_words(text.casefold())
    openings = words, words[1:] if words and words[0] in _LEAD_INS else words
    labels = (bare_words(option.label.casefold()) for each in cards.decisions for option in options_of(each))
    names_an_option = any(label and said[: len(label)] == label for label in labels for said in openings)
    return names_an_option or is_only_an_answer(text) or _BEGINS_AS_AN_ANSWER.match(text) is not None


def cards_above(tx: Session, channel: str, thread_ts: str | None, *, direct: bool) -> Cards | None:
    """Those at the top of the thread, or else in the last thing that Pulse said where the person writes."""
    top = view_at(tx, channel, thread_ts)
    if waiting := _open_in(tx, top):
        return Cards(waiting, replied_to=isinstance(top, views.Cards))
    beside = select(Message.view).where(Message.channel == channel, Message.thread_ts == thread_ts)
    last = first(tx, beside.order_by(col(Message.id).desc())) if thread_ts or direct else None
    waiting = _open_in(tx, read_view(last)) if last else []
    return Cards(waiting, replied_to=False) if waiting else None


def view_at(tx: Session, channel: str, ts: str | None) -> View | None:
    """What Pulse posted there, if the message is its own."""
    posted = select(Message.view).where(Message.channel == channel, Message.ts == ts)
    stored = first(tx, posted) if ts else None
    return read_view(stored) if stored else None


def _open_in(tx: Session, view: View | None) -> Sequence[Decision]:
    if isinstance(view, views.Decisions):
        return open_decisions(tx, tx.get_one(Workflow, view.goal))
    asked = [tx.get_one(Decision, each) for each in decisions_in(view)] if view else []
    return [each for each in asked if each.state is DecisionState.OPEN]
