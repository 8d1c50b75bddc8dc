"""Keeps a goal's conversation short: a routine check leaves one line, and a generation ends in a hand-over."""

import json
import re
from functools import cache

from sqlmodel import Session, col, select

from bot import clock, memory, phrases
from bot.agent import tools, transcript
from bot.agent.scene import Scene
from bot.agent.texts import prompt
from storage.tables import Conversation, Purpose, Turn, TurnKind, Wake, Workflow

LONGEST = 30 * clock.DAY
MOST_TURNS = 90
MOST_TOKENS = 16_000
LONGEST_HAND_OVER = 1_200
CHECK_LINES_CARRIED = 3
# What these leave behind is in the store, where the next read finds it.
ROUTINE = {"read", "conclude", "remember", "focus"}
_ONLY_ASKS = re.compile(r"(?i)(?:how|what|when|where|which|who|why|is|are|did|has|have|any)\b[^.!?\n]*\?")
_COURTESIES = {"ok", "okay", "thanks", "thank", "you", "great", "good", "nice", "hi", "hello", "yes", "no"}


@cache
def frame() -> str:
    return json.dumps({"system": prompt("instructions"), "tools": tools.definitions()})


def is_over(conversation: Conversation) -> bool:
    grown = conversation.turns >= MOST_TURNS or conversation.tokens >= MOST_TOKENS
    outdated = clock.now() - conversation.began_at >= LONGEST or conversation.frame not in (None, frame())
    return conversation.purpose is Purpose.GOAL and (grown or outdated)


def keep(scene: Scene) -> None:
    """Dropping a tail leaves all that came before it valid."""
    conversation, turn = scene.conversation, scene.turn
    conversation.turns += 1
    routine = turn.kind is TurnKind.CHECK and all(call.partition(" ")[0] in ROUTINE for call in turn.calls)
    if routine or turn.failure:
        transcript.drop_turn(scene.tx, turn)
        did = ", ".join(
            dict.fromkeys(name for call in turn.calls if (name := call.partition(" ")[0]) != "read")
        )
        outcome = (
            f"{turn.kind} turn failed{f' after {did}' * bool(did)}" if turn.failure else turn.summary or ""
        )
        line = f"{clock.today(scene.workflow.timezone):%m-%d} {phrases.one_line(outcome, 100)}"
        conversation.check_lines = [*conversation.check_lines, line]
    else:
        conversation.tokens, conversation.hand_over, conversation.check_lines = turn.tokens, None, []


def unquoted(tx: Session, conversation: Conversation) -> list[Wake]:
    """What people have said, in turns that are over, that memory does not hold."""
    said = select(Wake).where(
        Wake.conversation_id == conversation.id, col(Wake.person).is_not(None), ~col(Wake.quoted)
    )
    return list(tx.exec(said.where(col(Wake.turn_id).is_not(None)).order_by(col(Wake.id))))


def start_next(tx: Session, workflow: Workflow, conversation: Conversation, hand_over: str | None) -> None:
    """With no hand-over from the model, code makes one. People's words go to memory first either way."""
    for said in unquoted(tx, conversation):
        said.quoted = True
        if said.person and _says_something(said.text):
            memory.keep_words(tx, workflow, said.person, said.text, said.at, lasting=False)
    if hand_over is None and not transcript.is_empty(tx, conversation):
        recent = select(Turn.summary).where(
            Turn.conversation_id == conversation.id, col(Turn.summary).is_not(None)
        )
        last = reversed(tx.exec(recent.order_by(col(Turn.id).desc()).limit(4)).all())
        hand_over = "Your last turns ended: " + " | ".join(phrases.one_line(each or "", 280) for each in last)
    transcript.clear(tx, conversation)
    conversation.hand_over = (
        phrases.trimmed(hand_over, LONGEST_HAND_OVER) if hand_over else conversation.hand_over
    )
    conversation.check_lines = conversation.check_lines[-CHECK_LINES_CARRIED:]
    conversation.generation, conversation.began_at = conversation.generation + 1, clock.now()
    conversation.turns, conversation.tokens, conversation.frame = 0, 0, None


def _says_something(text: str) -> bool:
    """All but a word of thanks, and one plain request for information."""
    return not _ONLY_ASKS.fullmatch(text.strip()) and not set(re.findall(r"\w+", text.lower())) <= _COURTESIES
