"""Ends a turn, or leaves it waiting for the model. Its kind says what follows from either."""

from bot.agent import compaction, replies, transcript
from bot.agent.turn_context import TurnContext
from bot.agent.turn_kinds import KINDS
from bot.lib import clock, phrases
from bot.messages.views import Say
from bot.spec.bodies import cleaned
from bot.wakeups import agent_queue


def end(context: TurnContext, text: str, failure: str | None) -> None:
    turn = context.turn
    turn.ended_at, context.stopped_by = clock.now(), failure
    if failure or turn.owed:
        turn.failure = str(failure or f"the model gave no {' or '.join(turn.owed)}")
    compaction.keep(context)
    words = "" if turn.failure else _words(context, text)
    turn.summary = turn.summary or phrases.trimmed(words, 2_000) or None
    context.end(words)


def waiting_for_the_model(context: TurnContext) -> None:
    """Tells whoever has written at once, so that no card or result waits for words that are not coming."""
    tx, workflow = context.tx, context.workflow
    for wakeup in (*context.wakeups, *agent_queue.waiting(tx, context.conversation)):
        began_at = context.turn.began_at if wakeup.turn_id else None
        KINDS[wakeup.kind].without_model(tx, workflow, wakeup, began_at)
        agent_queue.tell_plainly(tx, wakeup)
        replies.rewrite_placeholder(tx, wakeup, Say(text=agent_queue.MODEL_DOWN, goal=workflow.id))
        wakeup.told_to_wait = True


def _words(context: TurnContext, text: str) -> str:
    if cleaned(text) in ("", transcript.NOTHING):
        text = transcript.last_words(context.tx, context.turn) if context.answers_beside_calls else ""
    return cleaned(text)
