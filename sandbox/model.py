"""The things in a workspace. Tests may change their fields, and the next call sees the change."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from sandbox.kit import inputs, visible_text
from sandbox.kit.mrkdwn import TOKEN, Parser, Span, walk
from sandbox.kit.tree import Json, all_controls, controls

SHOWN_IN_A_ROW = 5


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(5).upper()


@dataclass
class User:
    id: str
    name: str
    tz: str = "UTC"
    admin: bool = False
    guest: bool = False
    outsider: bool = False
    bot: bool = False
    title: str = ""
    deleted: bool = False

    @property
    def handle(self) -> str:
        return self.name.lower().replace(" ", ".")


@dataclass
class Channel:
    id: str
    name: str
    private: bool = False
    shared: bool = False
    bot_is_member: bool = True
    mpim: bool = False
    archived: bool = False
    dm_with: str | None = None
    members: set[str] | None = None  # None is everyone

    @property
    def kind(self) -> str:
        """Slack's `channel_type`."""
        return "im" if self.dm_with else "mpim" if self.mpim else "group" if self.private else "channel"

    @property
    def family(self) -> str:
        """The word for this kind of channel in scopes and event subscriptions."""
        return {"channel": "channels", "group": "groups"}.get(self.kind, self.kind)

    def includes(self, user: str) -> bool:
        return self.members is None or user in self.members


@dataclass
class File:
    id: str
    user: str
    name: str
    content: bytes = field(repr=False)
    channel: str | None = None  # None until it is shared
    deleted: bool = False
    extra: Json = field(default_factory=dict, repr=False)


@dataclass(eq=False, kw_only=True)
class Surface:
    """Something made of blocks that a person can read and operate."""

    parser: Parser = field(repr=False)
    blocks: list[Json] = field(default_factory=list)
    # Keyed by block, action and type, so that input outlives an update that keeps those.
    typed: dict[tuple[str, str, str], Any] = field(default_factory=dict, repr=False)

    def passages(self) -> list[list[Span]]:
        return list(visible_text.passages(self.blocks, self.parser))

    @property
    def shown(self) -> str:
        return visible_text.shown(self.passages())

    @property
    def pings(self) -> list[str]:
        return visible_text.pings(self.passages())

    @property
    def buttons(self) -> list[str]:
        """Those that show without opening a menu."""
        unfolded = [each for block in self.blocks for each in controls(block)[:SHOWN_IN_A_ROW]]
        return [self.label(each["text"]) for each in unfolded if each["type"] == "button"]

    @property
    def links(self) -> list[str]:
        """Where each live link leads."""
        return [span.target for spans in self.passages() for span in walk(spans) if span.kind == "link"]

    def label(self, text: Json) -> str:
        return inputs.label(text, self.parser)

    def enter(self, block: Json, element: Json, given: Any) -> None:
        self.typed[_key(block, element)] = inputs.entered(element, given, self.parser)

    def value(self, block: Json, element: Json) -> Any:
        return self.typed.get(_key(block, element), inputs.initial(element))

    def state(self) -> Json:
        values: Json = {}
        for block, element in all_controls(self.blocks):
            if element["type"] not in ("button", "overflow"):
                held = inputs.state(element, self.value(block, element))
                values.setdefault(block["block_id"], {})[element["action_id"]] = held
        return {"values": values}


def _key(block: Json, element: Json) -> tuple[str, str, str]:
    return block["block_id"], element["action_id"], element["type"]


@dataclass(eq=False, kw_only=True)
class Message(Surface):
    ts: str
    channel: str
    user: str
    text: str = ""
    thread_ts: str | None = None
    username: str | None = None
    icon_emoji: str | None = None
    metadata: Json | None = None
    files: list[File] = field(default_factory=list)
    edits: int = 0
    edited_ts: str | None = field(default=None, repr=False)
    only_for: str | None = None  # set on an ephemeral message
    mrkdwn: bool = field(default=True, repr=False)
    link_names: bool = field(default=False, repr=False)
    extra: Json = field(default_factory=dict, repr=False)

    def text_spans(self) -> list[Span]:
        if not self.mrkdwn:
            return self.parser.inline(self.text, TOKEN)
        return self.parser.mrkdwn(self.text, verbatim=not self.link_names)

    def passages(self) -> list[list[Span]]:
        return super().passages() if self.blocks else [self.text_spans()]

    @property
    def pings(self) -> list[str]:
        # Beside blocks the text is not drawn, but it is the notification and still pings.
        return visible_text.pings([*self.passages(), self.text_spans()])


@dataclass(eq=False, kw_only=True)
class View(Surface):
    user: str
    id: str = field(default_factory=lambda: new_id("V"))
    hash: str = ""
    definition: Json = field(default_factory=dict, repr=False)

    def show(self, definition: Json) -> None:
        self.definition, self.blocks, self.hash = definition, definition["blocks"], secrets.token_hex(8)
        kept = {_key(*control) for control in all_controls(self.blocks)}
        self.typed = {key: value for key, value in self.typed.items() if key in kept}

    @property
    def kind(self) -> str:
        return str(self.definition["type"])

    @property
    def title(self) -> str:
        return self.label(self.definition["title"]) if self.kind == "modal" else ""

    def passages(self) -> list[list[Span]]:
        parts = [self.definition.get(key) for key in ("title", "blocks", "close", "submit")]
        return list(visible_text.passages(parts, self.parser))


@dataclass
class Call:
    method: str
    args: Json
    error: str | None = None
    reasons: list[str] = field(default_factory=list)
    malformed: bool = False
