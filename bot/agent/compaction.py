"""Keeps a goal's conversation short: a routine check is cut to one line, and a generation to a summary."""

import json
import re
from functools import cache

from sqlmodel import Session, col, select

from bot.agent import tools, transcript
from bot.agent.turn_context import LIGHT_TOOLS, Kept, TurnContext
from bot.lib import clock, phrases
from bot.memory import memory
from bot.wakeups import agent_queue
from bot.wakeups.model_calls import Json
from bot.wakeups.prompt_files import prompt
from storage.tables import Conversation, Purpose, Turn, Wakeup, Workflow

LONGEST = 30 * clock.DAY
MOST_TURNS = 90
MOST_TOKENS = 16_000
LONGEST_HAND_OVER = 1_200
CHARACTERS_A_TOKEN = 4
_ONLY_ASKS = re.compile(r"(?i)(?:how|what|when|where|which|who|why|is|are|did|has|have|any)\b[^.!?\n]*\?")
_SUGGESTS = re.compile(r"(?i)(?:how|what) (?:about|if)\b|why (?:not|don.t)\b")
_COURTESIES = {"ok", "okay", "thanks", "thank", "you", "great", "good", "nice", "hi", "hello", "yes", "no"}


@cache
def frame(purpose: Purpose = Purpose.GOAL) -> str:
    """The instructions and tools for a new generation. A reflection pays only for its own few tools."""
    reflecting = purpose is Purpose.REFLECTION
    system = prompt("reflection_instructions" if reflecting else "instructions")
    return json.dumps({"system": system, "tools": tools.definitions(reflecting=reflecting)})


def frame_of(conversation: Conversation, turn: Turn) -> tuple[str, list[Json]]:
    """The instructions and tools that its generation began with, whatever has been deployed since."""
    stored = json.loads(conversation.frame or frame(conversation.purpose))
    return stored["system"], [
        each for each in stored["tools"] if not turn.light or each["name"] in LIGHT_TOOLS
    ]


def is_over(conversation: Conversation) -> bool:
    grown = conversation.turns >= MOST_TURNS or conversation.tokens >= MOST_TOKENS
    outdated = clock.now() - conversation.began_at >= LONGEST or conversation.frame not in (None, frame())
    return conversation.purpose is Purpose.GOAL and (grown or outdated)


def keep(context: TurnContext) -> None:
    """Cuts a turn that has just ended down to what is kept. Dropping a tail leaves all before it valid."""
    conversation, turn = context.conversation, context.turn
    conversation.turns += 1
    if turn.failure:
        acted = ", ".join(sorted(context.tools_that_acted))
        after = f" after {acted}" if acted else ""
        leave_a_line(context, f"{turn.kind} turn failed{after}{context.unfinished()}", failed=True)
    elif context.kept() is Kept.ONE_LINE:
        leave_a_line(context, phrases.one_line(turn.summary or "", 100))
    elif context.kept() is Kept.ALL_BUT_READS and conversation.purpose is Purpose.GOAL:
        # Tomorrow's check finds a cold cache, and would pay in full for reads that are stale by then.
        freed = transcript.drop_reads(context.tx, turn) // CHARACTERS_A_TOKEN
        # An image takes far fewer tokens than characters.
        conversation.tokens = max(
            turn.tokens - freed, transcript.size(context.tx, conversation) // CHARACTERS_A_TOKEN
        )
        # Its opening holds the hand-over and the lines, and stays.
        conversation.hand_over, conversation.check_lines = None, []


def leave_a_line(context: TurnContext, outcome: str, *, failed: bool = False) -> None:
    """Replaces a turn with one line in the next turn's opening."""
    transcript.drop_turn(context.tx, context.turn)
    conversation, line = context.conversation, f"{clock.today(context.workflow.timezone):%m-%d} {outcome}"
    conversation.check_lines, conversation.last_line_failed = [*conversation.check_lines, line], failed


def close(tx: Session, conversation: Conversation) -> None:
    """Ends a conversation that was begun for one piece of work."""
    conversation.ended_at, conversation.frame = clock.now(), None
    transcript.clear(tx, conversation)
    for wakeup in agent_queue.waiting(tx, conversation):
        tx.delete(wakeup)


def unquoted(tx: Session, conversation: Conversation) -> list[Wakeup]:
    """What people have said, in turns that are over, that memory does not hold."""
    said = select(Wakeup).where(
        Wakeup.conversation_id == conversation.id, col(Wakeup.person).is_not(None), ~col(Wakeup.quoted)
    )
    return list(tx.exec(said.where(col(Wakeup.turn_id).is_not(None)).order_by(col(Wakeup.id))))


def start_next(tx: Session, workflow: Workflow, conversation: Conversation, hand_over: str | None) -> None:
    """Starts a new generation. People's words go to memory; with no hand-over given, code makes one."""
    for said in unquoted(tx, conversation):
        said.quoted = True
        if said.person and says_something(said.text):
            memory.keep_words(tx, workflow, said.person, said.text, said.at, lasting=False)
    if hand_over is None and not transcript.is_empty(tx, conversation):
        hand_over = _last_endings(tx, conversation)
    if hand_over:
        conversation.hand_over = phrases.trimmed(hand_over, LONGEST_HAND_OVER)
    transcript.clear(tx, conversation)
    conversation.check_lines = conversation.check_lines[-1:] if conversation.last_line_failed else []
    conversation.generation, conversation.began_at = conversation.generation + 1, clock.now()
    conversation.turns, conversation.tokens, conversation.frame = 0, 0, None


def says_something(text: str) -> bool:
    """Whether a message is worth keeping: all but thanks, and one plain request for information."""
    only_asks = _ONLY_ASKS.fullmatch(text.strip()) and not _SUGGESTS.match(text.strip())
    only_polite = set(re.findall(r"\w+", text.lower())) <= _COURTESIES
    return not (only_asks or only_polite)


def _last_endings(tx: Session, conversation: Conversation) -> str | None:
    its = select(Turn.summary).where(Turn.conversation_id == conversation.id, col(Turn.summary).is_not(None))
    newest_first = tx.exec(its.order_by(col(Turn.id).desc()).limit(4)).all()
    lines = [phrases.one_line(summary, 280) for summary in reversed(newest_first) if summary]
    return f"Your last turns ended: {' | '.join(lines)}" if lines else None
