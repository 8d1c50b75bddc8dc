"""Looking up people, channels and what was said in them."""

import re
from dataclasses import dataclass
from decimal import Decimal

from sandbox import wire
from sandbox.api.arguments import flag, page
from sandbox.errors import Malformed, SlackError
from sandbox.kit.tree import Json
from sandbox.model import Channel, Message, User
from sandbox.workspace import Workspace

FAMILIES = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}


def find_channel(workspace: Workspace, id: str) -> Channel:
    channel = workspace.channels.get(id)
    # From outside, only a public channel can be seen to exist.
    if not channel or not (channel.bot_is_member or channel.kind == "channel"):
        raise SlackError("channel_not_found")
    return channel


def find_user(workspace: Workspace, id: str) -> User:
    if id not in workspace.users:
        raise SlackError("user_not_found")
    return workspace.users[id]


@dataclass
class Conversations:
    workspace: Workspace

    def user_info(self, args: Json) -> Json:
        return {"user": wire.user_json(self.workspace, find_user(self.workspace, args["user"]))}

    def open(self, args: Json) -> Json:
        if "channel" in args:
            return {"channel": {"id": find_channel(self.workspace, args["channel"]).id}}
        if not args.get("users"):
            raise Malformed("users_list_not_supplied")
        self.workspace.require_scope("mpim:write" if "," in args["users"] else "im:write")
        user = find_user(self.workspace, args["users"])
        if user.deleted:
            raise SlackError("user_disabled")
        if user.bot:
            raise SlackError("cannot_dm_bot")
        channel = self.workspace.channels[self.workspace.dm(user.id)]
        full = flag(args, "return_im")
        return {"channel": wire.channel_json(self.workspace, channel) if full else {"id": channel.id}}

    def info(self, args: Json) -> Json:
        channel = find_channel(self.workspace, args["channel"])
        self.workspace.require_scope(f"{channel.family}:read")
        return {"channel": wire.channel_json(self.workspace, channel)}

    def joined(self, args: Json) -> Json:
        families = [FAMILIES.get(kind.strip()) for kind in args.get("types", "public_channel").split(",")]
        if None in families:
            raise Malformed("invalid_types")
        for family in families:
            self.workspace.require_scope(f"{family}:read")
        channels = [
            channel
            for channel in self.workspace.channels.values()
            if channel.bot_is_member
            and channel.family in families
            and not (channel.archived and flag(args, "exclude_archived"))
            and ("user" not in args or channel.includes(args["user"]))
        ]
        found, more = page(channels, args, "id")
        return {
            "channels": [wire.channel_json(self.workspace, each) for each in found],
            "response_metadata": more,
        }

    def history(self, args: Json) -> Json:
        newest_first = [
            message
            for message in reversed(self._readable(args).values())
            if not message.thread_ts or message.extra.get("subtype") == "thread_broadcast"
        ]
        if args.get("latest") or not _bound(args, "oldest"):
            return self._listing([], newest_first, args)
        # Given `oldest` alone, Slack starts its pages at that end. Each page is still newest first.
        listing = self._listing([], newest_first[::-1], args)
        listing["messages"].reverse()
        return listing

    def replies(self, args: Json) -> Json:
        if not (parent := self._readable(args).get(args["ts"])):
            raise SlackError("thread_not_found")
        # Slack leads with the parent even when it is older than `oldest`.
        return self._listing([parent], self.workspace.messages(parent.channel, thread_ts=parent.ts), args)

    def _readable(self, args: Json) -> dict[str, Message]:
        channel = find_channel(self.workspace, args["channel"])
        self.workspace.require_scope(f"{channel.family}:history")
        if not channel.bot_is_member:
            raise SlackError("not_in_channel")
        return self.workspace.posted[channel.id]

    def _listing(self, lead: list[Message], messages: list[Message], args: Json) -> Json:
        oldest, latest = _bound(args, "oldest") or Decimal(0), _bound(args, "latest") or Decimal("inf")
        edges = (oldest, latest) if flag(args, "inclusive") else ()
        within = [
            each for each in messages if oldest < Decimal(each.ts) < latest or Decimal(each.ts) in edges
        ]
        found, more = page(within, args, "ts")
        everything = flag(args, "include_all_metadata")
        return {
            "messages": [
                wire.message_json(self.workspace, each, all_metadata=everything) for each in lead + found
            ],
            "has_more": bool(more["next_cursor"]),
            "response_metadata": more,
        }


def _bound(args: Json, name: str) -> Decimal:
    ts = str(args.get(name) or 0)
    if not re.fullmatch(r"\d+(\.\d+)?", ts):
        raise Malformed(f"invalid_ts_{name}")
    return Decimal(ts)
