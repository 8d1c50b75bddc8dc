"""Posts a turn's reply, in place of the placeholder that said meanwhile that Pulse was working."""

from sqlmodel import Session

from bot.agent.turn_context import TurnContext
from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.views import Say, read_view
from storage.tables import Message, Wakeup

MESSAGE_HOLDS = 8_000
STILL_LOOKING = 2 * clock.MINUTE


def post(context: TurnContext, words: str, aside: str | None = None) -> None:
    """The newest placeholder becomes the answer, and any other points to it."""
    tx, goal = context.tx, context.workflow.id
    if not (address := context.address):
        return
    parts = [Say(text=part, goal=goal, markdown=True) for part in phrases.in_parts(words, MESSAGE_HOLDS)]
    for last in parts[-1:]:
        last.aside = aside
    held = [wakeup for wakeup in context.wakeups if wakeup.placeholder_id]
    # An edit notifies nobody, so one who has waited long, or was told to wait, gets a new message.
    if held and not held[-1].told_to_wait and clock.now() - held[-1].at < STILL_LOOKING:
        rewrite_placeholder(tx, held.pop(), parts.pop(0), news=True)
    for wakeup in held:
        rewrite_placeholder(tx, wakeup, Say(text="Answered below.", goal=goal))
    for part in parts:
        outbox.post(tx, part, address)


def rewrite_placeholder(tx: Session, wakeup: Wakeup, say: Say, *, news: bool = False) -> None:
    message = tx.get(Message, wakeup.placeholder_id) if wakeup.placeholder_id else None
    if message and read_view(message.view) != say:
        message.view = say.model_dump_json()
        outbox.redraw(message, news=news)
