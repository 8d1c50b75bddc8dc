"""The table of turn kinds."""

from sqlmodel import Session

from bot.agent.turn_context import TurnContext
from storage.tables import Conversation, Turn, Workflow


def context_of(tx: Session, conversation: Conversation, turn: Turn) -> TurnContext:
    return TurnContext(tx, tx.get_one(Workflow, conversation.workflow_id), conversation, turn)
