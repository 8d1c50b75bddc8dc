"""A conversation's messages. A message that has signed thinking after it is never changed."""

import json
from collections.abc import Sequence

from sqlmodel import Session, col, delete, select

from bot.agent.turn_context import READING_TOOLS
from bot.wakeups.model_calls import Json
from storage.queries import first
from storage.tables import Conversation, Entry, Turn, TurnKind

THINKING = ("thinking", "redacted_thinking")
# What the model is told to end with when it has nothing to say.
NOTHING = "-"
READ_BEFORE = "Not kept; read again if needed."


def append(tx: Session, turn: Turn, role: str, content: list[Json]) -> Entry:
    entry = Entry(
        conversation_id=turn.conversation_id, turn_id=turn.id, role=role, content=json.dumps(content)
    )
    tx.add(entry)
    return entry


def say(tx: Session, turn: Turn, text: str) -> None:
    append(tx, turn, "user", [{"type": "text", "text": text}])


def add_reply(tx: Session, turn: Turn, content: list[Json]) -> None:
    """Stores a reply. The API gives empty text, and replies of only thinking, but takes neither back."""
    kept = [block for block in content if block["type"] != "text" or block["text"].strip()]
    if all(block["type"] in THINKING for block in kept):
        kept.append({"type": "text", "text": NOTHING})
    append(tx, turn, "assistant", kept)


def messages(tx: Session, conversation: Conversation) -> list[Json]:
    return [{"role": each.role, "content": json.loads(each.content)} for each in _entries(tx, conversation)]


def is_empty(tx: Session, conversation: Conversation) -> bool:
    return first(tx, select(Entry.id).where(Entry.conversation_id == conversation.id)) is None


def unanswered_reply(tx: Session, turn: Turn) -> list[Json] | None:
    """The model's last reply, if nothing has followed it."""
    last = first(tx, select(Entry).where(Entry.turn_id == turn.id).order_by(col(Entry.id).desc()))
    return list(json.loads(last.content)) if last and last.role == "assistant" else None


def text_of(content: list[Json]) -> str:
    return "\n\n".join(block["text"] for block in content if block["type"] == "text").strip()


def last_words(tx: Session, turn: Turn) -> str:
    replies = select(Entry.content).where(Entry.turn_id == turn.id, Entry.role == "assistant")
    texts = (text_of(json.loads(each)) for each in tx.exec(replies.order_by(col(Entry.id).desc())).all())
    return next((text for text in texts if text not in ("", NOTHING)), "")


def drop_turn(tx: Session, turn: Turn) -> None:
    tx.exec(delete(Entry).where(col(Entry.turn_id) == turn.id))


def enclose(tx: Session, turn: Turn, content: list[Json]) -> None:
    append(tx, turn, "user", content).enclosure = True


def has_enclosure(tx: Session, turn: Turn) -> bool:
    return first(tx, select(Entry.id).where(Entry.turn_id == turn.id, col(Entry.enclosure))) is not None


def drop_reads(tx: Session, turn: Turn) -> int:
    """Drops an ended turn's reads, its enclosure and the thinking over them. Gives the characters freed."""
    freed, reads = 0, set()
    for entry in tx.exec(select(Entry).where(Entry.turn_id == turn.id).order_by(col(Entry.id))).all():
        if entry.enclosure:
            freed += len(entry.content)
            tx.delete(entry)
            continue
        kept = [block for block in json.loads(entry.content) if block["type"] not in THINKING]
        reads |= {block["id"] for block in kept if block.get("name") in READING_TOOLS}
        for block in kept:
            if block.get("tool_use_id") in reads:
                freed += len(str(block["content"]))
                block["content"] = READ_BEFORE
        entry.content = json.dumps(kept)
    return freed


def size(tx: Session, conversation: Conversation) -> int:
    return sum(len(entry.content) for entry in _entries(tx, conversation))


def drop_kinds(tx: Session, conversation: Conversation, kinds: Sequence[TurnKind]) -> None:
    turns = select(Turn.id).where(Turn.conversation_id == conversation.id, col(Turn.kind).in_(kinds))
    tx.exec(delete(Entry).where(col(Entry.turn_id).in_(turns)))


def clear(tx: Session, conversation: Conversation) -> None:
    tx.exec(delete(Entry).where(col(Entry.conversation_id) == conversation.id))


def forget_thinking(tx: Session, conversation: Conversation) -> bool:
    """Drops all thinking, which mends a transcript whose signatures are refused. False if none."""
    had = False
    for entry in _entries(tx, conversation):
        content = json.loads(entry.content)
        kept = [block for block in content if block["type"] not in THINKING]
        if kept != content:
            entry.content, had = json.dumps(kept), True
    return had


def _entries(tx: Session, conversation: Conversation) -> Sequence[Entry]:
    its = select(Entry).where(Entry.conversation_id == conversation.id)
    return tx.exec(its.order_by(col(Entry.id))).all()
