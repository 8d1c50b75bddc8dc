"""Keeps a goal's conversation short: a routine check leaves one line, and a generation a hand-over."""

import json
import re
from functools import cache

from sqlmodel import Session, col, select

from bot.agent import reviews, tools, transcript
from bot.agent.turn_context import TurnContext
from bot.lib import clock, phrases
from bot.memory import memory
from bot.wakeups.agent_queue import quoted
from bot.wakeups.model_calls import Json
from bot.wakeups.prompt_files import prompt
from storage.tables import Conversation, Purpose, Turn, TurnKind, Wakeup, Workflow

LONGEST = 30 * clock.DAY
MOST_TURNS = 90
MOST_TOKENS = 16_000
LONGEST_HAND_OVER = 1_200
CHARACTERS_A_TOKEN = 4
FAILED = "turn failed"
DECLINED = "the model declined"
KEPT_FAILING = "Anthropic kept failing on that request, though it answers others"
# What these leave behind is in the store, where the next read finds it.
ROUTINE = {"read", "conclude", "remember", "focus"}
_ONLY_ASKS = re.compile(r"(?i)(?:how|what|when|where|which|who|why|is|are|did|has|have|any)\b[^.!?\n]*\?")
_SUGGESTS = re.compile(r"(?i)(?:how|what) (?:about|if)\b|why (?:not|don.t)\b")
_COURTESIES = {"ok", "okay", "thanks", "thank", "you", "great", "good", "nice", "hi", "hello", "yes", "no"}


@cache
def frame(purpose: Purpose = Purpose.GOAL) -> str:
    """A reflection follows every run of a step, so it pays only for its own few tools."""
    reflecting = purpose is Purpose.REFLECTION
    system = prompt("reflection_instructions" if reflecting else "instructions")
    return json.dumps({"system": system, "tools": tools.definitions(reflecting=reflecting)})


def frame_of(conversation: Conversation) -> tuple[str, list[Json]]:
    """The instructions and tools that its generation began with, whatever has been deployed since."""
    stored = json.loads(conversation.frame or frame(conversation.purpose))
    return stored["system"], stored["tools"]


def is_over(conversation: Conversation) -> bool:
    grown = conversation.turns >= MOST_TURNS or conversation.tokens >= MOST_TOKENS
    outdated = clock.now() - conversation.began_at >= LONGEST or conversation.frame not in (None, frame())
    return conversation.purpose is Purpose.GOAL and (grown or outdated)


def keep(context: TurnContext) -> None:
    """Dropping a tail leaves all that came before it valid."""
    conversation, turn = context.conversation, context.turn
    conversation.turns += 1
    if turn.failure:
        _leave_a_line(context, _how_it_failed(context))
    elif turn.kind is TurnKind.CHECK and context.tools_used <= ROUTINE:
        _leave_a_line(context, phrases.one_line(turn.summary or "", 100))
    elif conversation.purpose is Purpose.GOAL and not context.is_review:
        # Tomorrow's check finds a cold cache, and would pay in full for reads that are stale by then.
        conversation.tokens = turn.tokens - transcript.drop_reads(context.tx, turn) // CHARACTERS_A_TOKEN
        # Its opening holds the hand-over and the lines, and stays.
        conversation.hand_over, conversation.check_lines = None, []


def fold_review(context: TurnContext) -> None:
    """A review that is over leaves one line too. No other finished turn has thinking that this could void."""
    transcript.drop_kinds(context.tx, context.conversation, reviews.ORDER)
    _leave_a_line(context, phrases.one_line(reviews.of(context).summary or "", 160))


def unquoted(tx: Session, conversation: Conversation) -> list[Wakeup]:
    """What people have said, in turns that are over, that memory does not hold."""
    said = select(Wakeup).where(
        Wakeup.conversation_id == conversation.id, col(Wakeup.person).is_not(None), ~col(Wakeup.quoted)
    )
    return list(tx.exec(said.where(col(Wakeup.turn_id).is_not(None)).order_by(col(Wakeup.id))))


def start_next(tx: Session, workflow: Workflow, conversation: Conversation, hand_over: str | None) -> None:
    """With no hand-over from the model, code makes one. People's words go to memory first either way."""
    for said in unquoted(tx, conversation):
        said.quoted = True
        if said.person and says_something(said.text):
            memory.keep_words(tx, workflow, said.person, said.text, said.at, lasting=False)
    if hand_over is None and not transcript.is_empty(tx, conversation):
        hand_over = _last_endings(tx, conversation)
    if hand_over:
        conversation.hand_over = phrases.trimmed(hand_over, LONGEST_HAND_OVER)
    transcript.clear(tx, conversation)
    conversation.check_lines = [line for line in conversation.check_lines[-1:] if FAILED in line]
    conversation.generation, conversation.began_at = conversation.generation + 1, clock.now()
    conversation.turns, conversation.tokens, conversation.frame = 0, 0, None


def says_something(text: str) -> bool:
    """All but a word of thanks, and one plain request for information."""
    only_asks = _ONLY_ASKS.fullmatch(text.strip()) and not _SUGGESTS.match(text.strip())
    only_polite = set(re.findall(r"\w+", text.lower())) <= _COURTESIES
    return not (only_asks or only_polite)


def _leave_a_line(context: TurnContext, outcome: str) -> None:
    transcript.drop_turn(context.tx, context.turn)
    line = f"{clock.today(context.workflow.timezone):%m-%d} {outcome}"
    context.conversation.check_lines = [*context.conversation.check_lines, line]


def _how_it_failed(context: TurnContext) -> str:
    line = f"{context.turn.kind} {FAILED}"
    if acted := sorted(context.tools_used - {"read"}):
        line += f" after {', '.join(acted)}"
    # "Try again" must have something to refer to. But words that caused the failure would do so again.
    if context.turn.kind is TurnKind.TALK and context.turn.failure not in (DECLINED, KEPT_FAILING):
        line += f"; it was to answer {quoted(' '.join(wakeup.text for wakeup in context.wakeups), 300)}"
    return line


def _last_endings(tx: Session, conversation: Conversation) -> str | None:
    its = select(Turn.summary).where(Turn.conversation_id == conversation.id, col(Turn.summary).is_not(None))
    newest_first = tx.exec(its.order_by(col(Turn.id).desc()).limit(4)).all()
    lines = [phrases.one_line(summary, 280) for summary in reversed(newest_first) if summary]
    return f"Your last turns ended: {' | '.join(lines)}" if lines else None
