"""The short-lived rights that a person's action gives the app: triggers and response URLs."""

import asyncio
import secrets
import time
from dataclasses import dataclass

from sandbox.errors import Malformed, SlackError
from sandbox.model import Message

RESPONSE_SECONDS = 30 * 60
RESPONSE_USES = 5


@dataclass
class Trigger:
    user: str
    # On the loop's clock, which keeps running while a test has frozen the wall clock.
    expires: float
    used: bool = False


@dataclass
class ResponseRight:
    user: str
    channel: str
    original: Message | None
    expires: float
    uses: int = 0


class Grants:
    def __init__(self) -> None:
        self.trigger_seconds = 3.0
        self._triggers: dict[str, Trigger] = {}
        self._responses: dict[str, ResponseRight] = {}

    def new_trigger(self, user: str) -> str:
        id = f"{len(self._triggers) + 1}.{secrets.token_hex(16)}"
        self._triggers[id] = Trigger(user, asyncio.get_running_loop().time() + self.trigger_seconds)
        return id

    def spend_trigger(self, id: str) -> str:
        """Returns the person whose action it came from."""
        if not (trigger := self._triggers.get(id)):
            raise Malformed("invalid_trigger_id")
        if trigger.used:
            raise Malformed("exchanged_trigger_id")
        if asyncio.get_running_loop().time() >= trigger.expires:
            raise SlackError("expired_trigger_id")
        trigger.used = True
        return trigger.user

    def new_response_path(self, user: str, channel: str, original: Message | None = None) -> str:
        key = secrets.token_hex(16)
        self._responses[key] = ResponseRight(user, channel, original, time.time() + RESPONSE_SECONDS)
        return f"/respond/{key}"

    def spend_response(self, key: str) -> ResponseRight:
        right = self._responses.get(key)
        if not right or time.time() > right.expires:
            raise SlackError("expired_url")
        if right.uses >= RESPONSE_USES:
            raise Malformed("used_url")
        right.uses += 1
        return right
