"""What the page can ask for on a person's behalf."""

from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, Field, TypeAdapter

from sandbox.errors import Impossible, Incomplete
from sandbox.kit.tree import Json, all_controls, options
from sandbox.model import Message, View
from sandbox.page.composer import encode
from sandbox.page.snapshot import visible_channels, visible_messages
from sandbox.people import People

Errors = dict[str, str]  # by block id


class Gesture(BaseModel):
    user: str

    async def perform(self, people: People) -> Errors | None:
        raise NotImplementedError


class Send(Gesture):
    kind: Literal["send"]
    channel: str
    thread: str | None = None
    text: str
    files: dict[str, Base64Bytes] = {}

    async def perform(self, people: People) -> None:
        if self.channel not in [each.id for each in visible_channels(people, self.user)]:
            raise Impossible("You are not in that channel.")
        if not (self.text or self.files):
            raise Impossible("There is nothing to send.")
        text = encode(people, self.text)
        if self.files or not text.startswith("/"):
            await people.say(self.user, self.channel, text, thread_ts=self.thread, attach=self.files)
            return
        command, *rest = text.split(maxsplit=1)
        if command != people.manifest.command:
            raise Impossible(f"{command} is not a valid command. Try {people.manifest.command}.")
        if self.thread:
            raise Impossible(f"{command} is not supported in threads. Sorry!")
        await people.command(self.user, self.channel, "".join(rest))


class OpenTab(Gesture):
    kind: Literal["open_tab"]
    tab: Literal["home", "messages"]

    async def perform(self, people: People) -> None:
        await people.open_home(self.user, tab=self.tab)


class Entry(BaseModel):
    block_id: str
    action_id: str
    value: str | list[str] | None = None

    def find(self, surface: Message | View) -> tuple[Json, Json, Any]:
        """The block, the element, and the value as `Surface.enter` takes it."""
        for block, element in all_controls(surface.blocks):
            if (block["block_id"], element["action_id"]) == (self.block_id, self.action_id):
                return block, element, _as_options(self.value) if options(element) else self.value
        raise Impossible("That has just changed. Please try again.")


def _as_options(value: str | list[str] | None) -> Json | list[Json] | None:
    if isinstance(value, list):
        return [{"value": each} for each in value]
    return {"value": value} if value else None


class OnSurface(Gesture):
    surface: str
    typed: list[Entry] = []

    def filled(self, people: People) -> Message | View:
        """The message or view, holding what has been typed into it."""
        on_screen: dict[str, Message | View] = {each.ts: each for each in visible_messages(people, self.user)}
        on_screen |= {view.id: view for view in (people.home(self.user), people.modal(self.user)) if view}
        if not (surface := on_screen.get(self.surface)):
            raise Impossible("That is no longer on the screen.")
        for entry in self.typed:
            surface.enter(*entry.find(surface))
        return surface


class Operate(OnSurface):
    kind: Literal["operate"]
    control: Entry

    async def perform(self, people: People) -> None:
        surface = self.filled(people)
        await people.operate(self.user, surface, *self.control.find(surface))


class Submit(OnSurface):
    kind: Literal["submit"]

    async def perform(self, people: People) -> Errors:
        self.filled(people)
        try:
            return await people.submit(self.user)
        except Incomplete as held_back:
            return held_back.errors


class Close(Gesture):
    kind: Literal["close"]
    whole_stack: bool

    async def perform(self, people: People) -> None:
        people.close_modal(self.user, whole_stack=self.whole_stack)


GESTURES: TypeAdapter[Gesture] = TypeAdapter(
    Annotated[Send | OpenTab | Operate | Submit | Close, Field(discriminator="kind")]
)
