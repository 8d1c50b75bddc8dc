"""Recognises typed words that are meant as the answer to a card. Only a button gives one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from bot.decisions.cards import open_decisions
from bot.decisions.models import options_of
from bot.messages import views
from bot.workflows.names import bare_words
from storage.queries import first
from storage.tables import Decision, DecisionState, Message, Workflow

_VERDICT = (
    r"yes|yep|yeah|yup|lgtm|go ahead|go for it|do it|ship it|sounds good|looks good|nope"
    r"|(?:(?:i|we|it['’]s|that['’]s|this is) )?"
    r"(?:approved?|accept(?:ed)?|agreed?|confirm(?:ed)?|reject(?:ed)?|refused?|declined?)"
)
# These also begin sentences that answer nothing, such as "no idea".
_SHORT = (
    r"y|ok|okay|sure|fine|no|👍|👎|✅|:skin-tone-\d:"
    r"|:(?:[+-]1|thumbs(?:up|down)|white_check_mark|heavy_check_mark|ok|ok_hand|x|shipit):"
)
_BEGINS_AS_AN_ANSWER = re.compile(rf"(?i)\W*?(?:(?:{_VERDICT})(?!\w)|(?:{_SHORT})\s*[,.!])")
_ONLY_AN_ANSWER = re.compile(rf"(?i)(?:{_VERDICT}|{_SHORT})(?:{_VERDICT}|{_SHORT}|please|thanks|[\s,.!])*")
_LONGEST_BARE_ANSWER = 80
_MANNERS = ("please", "pls", "just", "ok", "okay", "let's", "let’s", "lets")


@dataclass(frozen=True)
class Cards:
    """The open cards of one message."""

    decisions: Sequence[Decision]
    # The words are in the thread of a message that holds nothing but its cards.
    replied_to: bool


def is_only_an_answer(text: str) -> bool:
    return len(text) <= _LONGEST_BARE_ANSWER and _ONLY_AN_ANSWER.fullmatch(text) is not None


def is_an_option(text: str, cards: Cards) -> bool:
    """Whether the text is an option's label, or the start of one, and nothing more."""
    said = _without_manners(text)
    return bool(said) and any(label[: len(said)] == said for label in _labels(cards))


def reads_as_an_answer(text: str, cards: Cards) -> bool:
    """Whether the text begins with a yes or a no, or with one of the options."""
    said = _without_manners(text)
    begins_with_one = any(label and said[: len(label)] == label for label in _labels(cards))
    return (
        begins_with_one
        or is_an_option(text, cards)
        or is_only_an_answer(text)
        or _BEGINS_AS_AN_ANSWER.match(text) is not None
    )


def cards_above(tx: Session, channel: str, thread_ts: str | None, *, direct: bool) -> Cards | None:
    """The open cards at the top of the thread, or else in Pulse's last message in the same place."""
    top = view_at(tx, channel, thread_ts)
    if waiting := _open_in(tx, top):
        return Cards(waiting, replied_to=isinstance(top, views.Cards))
    beside = select(Message.view).where(Message.channel == channel, Message.thread_ts == thread_ts)
    last = first(tx, beside.order_by(col(Message.id).desc())) if thread_ts or direct else None
    waiting = _open_in(tx, views.read_view(last)) if last else []
    return Cards(waiting, replied_to=False) if waiting else None


def view_at(tx: Session, channel: str, ts: str | None) -> views.View | None:
    """What Pulse posted there, if the message is its own."""
    posted = select(Message.view).where(Message.channel == channel, Message.ts == ts)
    stored = first(tx, posted) if ts else None
    return views.read_view(stored) if stored else None


def _labels(cards: Cards) -> list[list[str]]:
    return [_without_manners(option.label) for each in cards.decisions for option in options_of(each)]


def _without_manners(text: str) -> list[str]:
    words = bare_words(text.casefold())
    return [word for word in words if word not in _MANNERS] or words


def _open_in(tx: Session, view: views.View | None) -> Sequence[Decision]:
    if isinstance(view, views.Decisions):
        return open_decisions(tx, tx.get_one(Workflow, view.goal))
    asked = [tx.get_one(Decision, each) for each in views.decisions_in(view)] if view else []
    return [each for each in asked if each.state is DecisionState.OPEN]
