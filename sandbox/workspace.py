"""The state of the one workspace, and ways to look at it."""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from sandbox.errors import Malformed, SlackError, Unsupported
from sandbox.kit.mrkdwn import Parser
from sandbox.kit.tree import Json
from sandbox.manifest import read_manifest
from sandbox.model import Call, Channel, File, Message, User, View, new_id

# How a PNG, a JPEG and a GIF begin. An image block takes nothing else.
PICTURES = (b"\x89PNG", b"\xff\xd8", b"GIF8")


class Workspace:
    app_id = "ASANDBOX"
    bot_id = "BSANDBOX"

    def __init__(self, scopes: Iterable[str] | None, bot_user_id: str, team_id: str) -> None:
        self.manifest = read_manifest()
        self.scopes = set(self.manifest.scopes if scopes is None else scopes)
        self.bot_user_id = bot_user_id
        self.team_id = team_id
        self.bot_token = f"xoxb-sandbox-{secrets.token_hex(8)}"
        self.app_token = f"xapp-sandbox-{secrets.token_hex(8)}"
        self.signing_secret = secrets.token_hex(16)
        self.origin = ""
        self.refuses_charts = self.refuses_pictures = False
        # A proxy may drop the header that does.
        self.lists_scopes = True
        # Where a download is redirected, as on Enterprise Grid. It needs the token too.
        self.file_origin: str | None = None
        # Of a message's blocks as JSON. Slack has such a limit, and does not say what it is.
        self.longest_message: int | None = None
        self.users = {bot_user_id: User(bot_user_id, self.manifest.bot_name, bot=True)}
        self.channels: dict[str, Channel] = {}
        self.posted: defaultdict[str, dict[str, Message]] = defaultdict(dict)  # by channel, then ts
        self.files: dict[str, File] = {}
        self.whispered: list[Message] = []
        self.modals: defaultdict[str, list[View]] = defaultdict(list)
        self.homes: dict[str, View] = {}
        self.calls: list[Call] = []
        self.parser = Parser(self._name_of)
        self.watchers: set[asyncio.Event] = set()
        self._last_microsecond = 0

    def add_user(
        self,
        id: str,
        name: str,
        *,
        tz: str = "UTC",
        admin: bool = False,
        guest: bool = False,
        outsider: bool = False,
        bot: bool = False,
        title: str = "",
    ) -> User:
        self.users[id] = User(id, name, tz, admin, guest, outsider, bot, title)
        self.changed()
        return self.users[id]

    def add_channel(
        self,
        id: str,
        name: str,
        *,
        private: bool = False,
        shared: bool = False,
        bot_is_member: bool = True,
        mpim: bool = False,
    ) -> Channel:
        self.channels[id] = Channel(id, name, private, shared, bot_is_member, mpim)
        self.changed()
        return self.channels[id]

    def add_file(self, user: str, name: str, content: bytes) -> File:
        file = File(new_id("F"), user, name, content)
        self.files[file.id] = file
        return file

    def dm(self, user_id: str) -> str:
        id = f"D{user_id}"
        self.channels.setdefault(id, Channel(id, "directmessage", dm_with=user_id, members={user_id}))
        return id

    def messages(self, channel: str, *, thread_ts: str | None = None) -> list[Message]:
        """A channel's top-level messages, or the replies in one of its threads, oldest first."""
        return [message for message in self.posted[channel].values() if message.thread_ts == thread_ts]

    def ephemerals(self, user: str) -> list[Message]:
        return [message for message in self.whispered if message.only_for == user]

    def modal(self, user: str) -> View | None:
        return next(reversed(self.modals[user]), None)

    def home(self, user: str) -> View | None:
        return self.homes.get(user)

    def views(self) -> list[View]:
        return [*self.homes.values(), *(view for stack in self.modals.values() for view in stack)]

    @property
    def refused(self) -> list[Call]:
        """The calls that were malformed or lacked a scope: each is a bug in the app."""
        return [call for call in self.calls if call.malformed]

    async def until(self, condition: Callable[[], object], timeout: float = 10) -> None:
        """Waits for a condition, which is tried again after every call and every change."""
        with self.watching() as change:
            async with asyncio.timeout(timeout):
                while not condition():
                    await change.wait()
                    change.clear()

    @contextmanager
    def watching(self) -> Iterator[asyncio.Event]:
        change = asyncio.Event()
        self.watchers.add(change)
        try:
            yield change
        finally:
            self.watchers.discard(change)

    def changed(self) -> None:
        for watcher in self.watchers:
            watcher.set()

    @contextmanager
    def recording(self, method: str, args: Json) -> Iterator[None]:
        call = Call(method, args)
        self.calls.append(call)
        try:
            yield
        except SlackError as refusal:
            call.error, call.reasons = refusal.error, refusal.reasons
            call.malformed = isinstance(refusal, Malformed)
            raise
        finally:
            self.changed()

    def require_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            raise Malformed("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def require_supported(self, blocks: list[Json], error: str) -> None:
        if self.refuses_charts and any(block["type"] == "data_visualization" for block in blocks):
            raise Unsupported(error, "unsupported type: data_visualization")
        for id in (block["slack_file"]["id"] for block in blocks if block["type"] == "image"):
            file = self.files.get(id)
            if self.refuses_pictures or not (file and file.channel and file.content.startswith(PICTURES)):
                raise Unsupported(error, "invalid slack file")

    def next_ts(self) -> str:
        """Follows the wall clock, yet increases while that clock is frozen or set back."""
        self._last_microsecond = max(int(time.time() * 1_000_000), self._last_microsecond + 1)
        return "{}.{:06}".format(*divmod(self._last_microsecond, 1_000_000))

    def post(self, channel: str, user: str, thread_ts: str | None = None, **fields: Any) -> Message:
        # As in Slack, a reply to a reply joins its thread, and a reply to nothing lands in the channel.
        parent = self.posted[channel].get(thread_ts or "")
        root = (parent.thread_ts or parent.ts) if parent else None
        message = Message(
            parser=self.parser, ts=self.next_ts(), channel=channel, user=user, thread_ts=root, **fields
        )
        for file in message.files:
            file.channel = channel
        if message.only_for:
            self.whispered.append(message)
        else:
            self.posted[channel][message.ts] = message
        self.changed()
        return message

    def holds(self, surface: Message | View) -> bool:
        if isinstance(surface, View):
            return surface in self.views()
        return surface in self.whispered or surface.ts in self.posted[surface.channel]

    def remove(self, message: Message) -> None:
        if message in self.whispered:
            self.whispered.remove(message)
        self.posted[message.channel].pop(message.ts, None)

    def new_view(self, user: str, definition: Json) -> View:
        view = View(parser=self.parser, user=user)
        view.show(definition)
        return view

    def _name_of(self, id: str) -> str:
        known = self.users.get(id) or self.channels.get(id)
        return known.name if known else id
