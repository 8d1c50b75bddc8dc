"""The button that `pulse doctor --live` waits on. Whichever process hears its click notes it in the store."""

from sqlmodel import Session, select

from blocks.kit import plain
from blocks.text import Json
from bot.inbox import inbox
from jobs.services import Services
from storage.tables import Incoming

ACTION_ID = "doctor"
LABEL = "Click me"


def drawn(nonce: str) -> Json:
    return {
        "type": "button",
        "text": plain(LABEL),
        "action_id": ACTION_ID,
        "value": nonce,
        "style": "primary",
    }


def is_clicked_in(payload: Json) -> bool:
    return payload.get("type") == "block_actions" and payload["actions"][0]["action_id"] == ACTION_ID


async def respond(services: Services, body: Json) -> None:
    key = _prefix(body["user"]["id"], body["actions"][0].get("value", "")) + body["trigger_id"]
    await services.database.write(inbox.is_new, key)


def trigger_of(tx: Session, user_id: str, nonce: str) -> str | None:
    """The trigger of that person's click, once there has been one. It opens a window for three seconds."""
    prefix = _prefix(user_id, nonce)
    key = tx.exec(select(Incoming.key).where(Incoming.key > prefix, Incoming.key < f"{prefix}~")).first()
    return key and key.removeprefix(prefix)


def _prefix(user_id: str, nonce: str) -> str:
    return f"{ACTION_ID}:{user_id}:{nonce}:"
