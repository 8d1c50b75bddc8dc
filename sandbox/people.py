"""What a person can do in Slack's client. Each action returns once the app has acknowledged it."""

import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from sandbox import wire
from sandbox.api.chat import Chat, revise
from sandbox.api.views import Views
from sandbox.delivery import Delivery
from sandbox.errors import Impossible, Incomplete, Unsupported
from sandbox.grants import Grants, ResponseRight
from sandbox.kit import inputs
from sandbox.kit.tree import Json, all_controls, options
from sandbox.model import Channel, Message, User, View
from sandbox.workspace import Workspace


class People(Workspace):
    def __init__(self, scopes: Iterable[str] | None, bot_user_id: str, team_id: str) -> None:
        super().__init__(scopes, bot_user_id, team_id)
        self.delivery = Delivery(self)
        self.grants = Grants()
        self._chat = Chat(self, self.delivery)
        self._views = Views(self, self.grants)

    async def say(
        self,
        user: str,
        channel: str,
        text: str,
        *,
        thread_ts: str | None = None,
        attach: Mapping[str, bytes] | None = None,
        **extra_event_fields: Any,
    ) -> Message:
        """With no app listening, the message lands in history and its events are lost."""
        person = self._person(user)
        self._place(channel)
        if thread_ts and thread_ts not in self.posted[channel]:
            raise Impossible(f"There is no message {thread_ts} in {channel} to reply to.")
        extra = ({} if person.bot else {"client_msg_id": str(uuid.uuid4())}) | extra_event_fields
        files = [self.add_file(user, name, content) for name, content in (attach or {}).items()]
        message = self.post(channel, user, thread_ts, text=text, files=files, extra=extra)
        await self.delivery.publish(wire.message_event(self, message), *self._mentions(message))
        return message

    async def edit(self, message: Message, text: str) -> None:
        changed = revise(self, message, {"text": text})
        await self.delivery.publish(changed, *self._mentions(message))

    async def command(self, user: str, channel: str, text: str) -> Message | None:
        """`text` is what follows the slash command. Returns the message that the ack's body made."""
        if "commands" not in self.scopes:
            raise Impossible("The app has no slash command without the commands scope.")
        payload = wire.slash_command(self, self._person(user), self._place(channel), text)
        payload["trigger_id"] = self.grants.new_trigger(user)
        payload["response_url"] = self.origin + self.grants.new_response_path(user, channel)
        ack = await self.delivery.deliver(("slash_commands", payload))
        if not (ack.get("text") or ack.get("blocks")):
            return None
        # Nothing answers an ack, so the app never hears that it was refused.
        with suppress(Unsupported), self.recording("ack", ack):
            return self._chat.respond(ResponseRight(user, channel, None, expires=0), ack)
        return None

    async def click(self, user: str, surface: Message | View | None, label: str, *, nth: int = 0) -> None:
        """Presses a button, and says yes to its confirmation if it has one."""
        surface = self._on_screen(user, surface)
        found = [
            (block, element)
            for block, element in all_controls(surface.blocks)
            if element["type"] == "button" and surface.label(element["text"]) == label
        ]
        if nth >= len(found):
            raise Impossible(f"No button {label!r} (number {nth}) among {surface.buttons}.")
        await self.operate(user, surface, *found[nth])

    async def choose(
        self, user: str, surface: Message | View | None, option_label: str, *, nth: int = 0
    ) -> None:
        """Picks an option from a menu that tells the app at once."""
        surface = self._on_screen(user, surface)
        found = [
            (block, element)
            for block, element in all_controls(surface.blocks)
            if block["type"] != "input" or block.get("dispatch_action")
            if any(surface.label(option["text"]) == option_label for option in options(element))
        ]
        if nth >= len(found):
            raise Impossible(f"No menu offers {option_label!r} in:\n{surface.shown}")
        block, element = found[nth]
        given = [option_label] if element["type"] in inputs.TAKES_A_LIST else option_label
        await self.operate(user, surface, block, element, given)

    async def operate(
        self, user: str, surface: Message | View, block: Json, element: Json, given: Any = None
    ) -> None:
        action = {"block_id": block["block_id"], "action_ts": self.next_ts()}
        action |= {
            key: element[key] for key in ("type", "action_id", "text", "value", "style") if key in element
        }
        if element["type"] != "button":
            surface.enter(block, element, given)
            action |= inputs.state(element, surface.value(block, element))
        payload = wire.origin_of_action(self, surface) | {"actions": [action]}
        if isinstance(surface, Message):
            payload["response_url"] = self.origin + self.grants.new_response_path(
                user, surface.channel, surface
            )
        await self._interact("block_actions", user, payload)

    def fill(self, view: Message | View, values: Mapping[str, Any]) -> None:
        """Enters values into inputs, named by label or block id, without sending anything."""
        blocks = [block for block in view.blocks if block["type"] == "input"]
        labelled = {view.label(block["label"]): block for block in reversed(blocks)}
        named = labelled | {block["block_id"]: block for block in blocks}
        for name, given in values.items():
            if name not in named:
                raise Impossible(f"No input {name!r} among {list(reversed(labelled))}.")
            view.enter(named[name], named[name]["element"], given)

    async def submit(self, user: str, values: Mapping[str, Any] | None = None) -> dict[str, str]:
        """Submits the top modal and returns the app's errors by block id. What was typed stays typed."""
        view = self.modal(user)
        if not view or "submit" not in view.definition:
            raise Impossible(f"{user} has no form to submit" + (f", only:\n{view.shown}" if view else "."))
        self.fill(view, values or {})
        complaints = {
            block["block_id"]: complaint
            for block, element in all_controls(view.blocks)
            if block["type"] == "input" and (complaint := inputs.complaint(block, view.value(block, element)))
        }
        if complaints:
            raise Incomplete(complaints)
        ack = await self._interact(
            "view_submission", user, {"view": wire.view_json(self, view), "response_urls": []}
        )
        with self.recording("ack", ack):
            return self._views.answer_submission(view, ack)

    def close_modal(self, user: str, *, whole_stack: bool = False) -> None:
        if not (view := self.modal(user)):
            raise Impossible(f"{user} has no modal open.")
        cleared = whole_stack or view.definition.get("clear_on_close", False)
        if view.definition.get("notify_on_close"):
            closed = {"view": wire.view_json(self, view), "is_cleared": cleared}
            self.delivery.notify(
                ("interactive", wire.interaction(self, "view_closed", self._person(user)) | closed)
            )
        del self.modals[user][0 if cleared else -1 :]
        self.changed()

    async def open_home(self, user: str, *, tab: str = "home") -> None:
        event: Json = {"type": "app_home_opened", "user": self._person(user).id, "channel": self.dm(user)}
        if tab == "home" and (home := self.home(user)):
            event["view"] = wire.view_json(self, home)
        await self.delivery.publish(event | {"tab": tab, "event_ts": self.next_ts()})

    async def send_event(self, event: Json) -> None:
        """Delivers any event as it is, subscribed or not."""
        await self.delivery.deliver(self.delivery.wrap(event))

    async def send_payload(self, envelope_type: str, payload: Json) -> Json:
        """Delivers an `events_api`, `interactive` or `slash_commands` payload, and returns the ack's."""
        return await self.delivery.deliver((envelope_type, payload))

    async def redeliver(self) -> None:
        """Sends again what the last action sent, as Slack's retry."""
        await self.delivery.redeliver()

    async def _interact(self, kind: str, user: str, fields: Json) -> Json:
        payload = wire.interaction(self, kind, self._person(user)) | fields
        return await self.delivery.deliver(
            ("interactive", payload | {"trigger_id": self.grants.new_trigger(user)})
        )

    def _mentions(self, message: Message) -> list[Json]:
        if f"<@{self.bot_user_id}>" not in message.pings or self.channels[message.channel].dm_with:
            return []
        event = wire.message_event(self, message)
        del event["channel_type"]
        return [event | {"type": "app_mention"}]

    def _person(self, id: str) -> User:
        if id not in self.users or self.users[id].deleted:
            raise Impossible(f"{id} is not an active user.")
        return self.users[id]

    def _place(self, id: str) -> Channel:
        if id not in self.channels or self.channels[id].archived:
            raise Impossible(f"{id} is not an open channel.")
        return self.channels[id]

    def _on_screen(self, user: str, surface: Message | View | None) -> Message | View:
        if surface is None or not self.holds(surface):
            raise Impossible("That message or view is not on the screen.")
        if (surface.user if isinstance(surface, View) else surface.only_for or user) != user:
            raise Impossible(f"That message or view is not visible to {user}.")
        return surface
