"""Posting, editing and deleting the app's messages, by the Web API and by response URLs."""

import json
import re
from dataclasses import dataclass

from sandbox import wire
from sandbox.api.arguments import flag
from sandbox.api.conversations import find_channel
from sandbox.delivery import Delivery
from sandbox.errors import Malformed, SlackError, Unsupported
from sandbox.grants import ResponseRight
from sandbox.kit.tree import Json
from sandbox.kit.validate import valid_blocks
from sandbox.model import Channel, Message
from sandbox.workspace import Workspace

MAX_POSTED_TEXT = 40_000
MAX_UPDATED_BYTES = 4_000


@dataclass
class Chat:
    workspace: Workspace
    delivery: Delivery

    def post_message(self, args: Json) -> Json:
        fields = self._supported(args) | self._sender(args) | {"metadata": _metadata(args)}
        channel = self._writable(args["channel"])
        message = self._post(channel.id, args, fields)
        reply = {
            "channel": channel.id,
            "ts": message.ts,
            "message": wire.message_json(self.workspace, message),
        }
        if args.get("metadata") and not message.metadata:
            reply["warning"] = "invalid_metadata_schema"
        return reply

    def post_ephemeral(self, args: Json) -> Json:
        fields = self._supported(args) | self._sender(args)
        channel = self._writable(args["channel"])
        user = self.workspace.users.get(args["user"])
        if not user or user.deleted or not channel.includes(user.id):
            raise SlackError("user_not_in_channel")
        return {"message_ts": self._post(channel.id, args, fields | {"only_for": user.id}).ts}

    def update(self, args: Json) -> Json:
        if len(str(args.get("text", "")).encode()) > MAX_UPDATED_BYTES:
            raise Malformed("msg_too_long")
        fields = self._supported(args) | ({"metadata": _metadata(args)} if "metadata" in args else {})
        message = self._own(args, "cant_update_message")
        if self.workspace.channels[message.channel].archived:
            raise SlackError("is_inactive")
        self._revise(message, fields)
        updated = wire.message_json(self.workspace, message)
        return {"channel": message.channel, "ts": message.ts, "text": message.text, "message": updated}

    def delete(self, args: Json) -> Json:
        message = self._own(args, "cant_delete_message")
        self._revise(message, None)
        return {"channel": message.channel, "ts": message.ts}

    def respond(self, right: ResponseRight, args: Json) -> Message | None:
        """Carries out a post to a response URL, or the body of a slash command's ack."""
        original = right.original if right.original and self.workspace.holds(right.original) else None
        if flag(args, "delete_original"):
            if original:
                self._revise(original, None)
            if not (args.get("text") or args.get("blocks")):
                return None
        # Unless told otherwise, a reply to a click overwrites the message that was clicked.
        elif original and flag(args, "replace_original", default=True):
            self._revise(original, self._supported(args))
            return original
        only_for = None if args.get("response_type") == "in_channel" else right.user
        return self._post(right.channel, args, self._supported(args) | {"only_for": only_for})

    def _supported(self, args: Json) -> Json:
        content = _content(args)
        self.workspace.require_supported(content["blocks"], "invalid_blocks")
        longest = self.workspace.longest_message
        if longest and len(json.dumps(content["blocks"])) > longest:
            raise Unsupported("msg_blocks_too_long")
        return content

    def _post(self, channel: str, args: Json, fields: Json) -> Message:
        message = self.workspace.post(channel, self.workspace.bot_user_id, args.get("thread_ts"), **fields)
        if not message.only_for:
            if message.thread_ts and flag(args, "reply_broadcast"):
                message.extra["subtype"] = "thread_broadcast"
            self.delivery.echo(wire.message_event(self.workspace, message))
        return message

    def _revise(self, message: Message, fields: Json | None) -> None:
        event = revise(self.workspace, message, fields)
        if not message.only_for:
            self.delivery.echo(event)

    def _sender(self, args: Json) -> Json:
        if args.keys() & {"username", "icon_emoji", "icon_url"}:
            self.workspace.require_scope("chat:write.customize")
        return {"username": args.get("username"), "icon_emoji": args.get("icon_emoji")}

    def _writable(self, id: str) -> Channel:
        channel = find_channel(self.workspace, self.workspace.dm(id) if id in self.workspace.users else id)
        if channel.dm_with and self.workspace.users[channel.dm_with].deleted:
            raise SlackError("channel_not_found")
        if channel.archived:
            raise SlackError("is_archived")
        if not channel.bot_is_member:
            raise SlackError("not_in_channel")
        return channel

    def _own(self, args: Json, otherwise: str) -> Message:
        message = self.workspace.posted[find_channel(self.workspace, args["channel"]).id].get(args["ts"])
        if not message:
            raise SlackError("message_not_found")
        if message.user != self.workspace.bot_user_id:
            raise SlackError(otherwise)
        return message


def revise(workspace: Workspace, message: Message, fields: Json | None) -> Json:
    """Edits a message, or with no fields deletes it, and returns the event that says so."""
    previous = wire.message_json(workspace, message)
    if fields is None:
        workspace.remove(message)
    else:
        vars(message).update(fields, edits=message.edits + 1, edited_ts=workspace.next_ts())
    workspace.changed()
    return wire.revision_event(workspace, message, previous)


def _content(args: Json) -> Json:
    blocks = args.get("blocks", [])
    if "markdown_text" in args:
        if blocks or args.get("text"):
            raise Malformed("markdown_text_conflict")
        blocks = [{"type": "markdown", "text": args["markdown_text"]}]
    text = str(args.get("text", ""))[:MAX_POSTED_TEXT]
    if not (text or blocks):
        raise Malformed("no_text")
    return {
        "text": text,
        "blocks": valid_blocks(blocks),
        "mrkdwn": flag(args, "mrkdwn", default=True),
        "link_names": flag(args, "link_names") or args.get("parse") == "full",
    }


def _metadata(args: Json) -> Json | None:
    match args.get("metadata") or None:
        case None:
            return None
        case {"event_type": str(event_type), "event_payload": dict()}:
            # Slack drops metadata whose type it dislikes, and still posts the message.
            return args["metadata"] if re.fullmatch(r"\w+", event_type) else None
        case dict():
            raise Malformed("invalid_metadata_schema")
    raise Malformed("invalid_metadata_format")
