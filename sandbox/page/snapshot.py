"""Everything that one person can see, as the JSON from which the page is drawn."""

import time
from dataclasses import asdict
from typing import Any

from sandbox.kit.mrkdwn import Parser, Span
from sandbox.kit.tree import Json, controls
from sandbox.kit.visible_text import spans_of
from sandbox.model import Channel, Message, Surface, User, View
from sandbox.page.guide import Guide
from sandbox.workspace import Workspace


def viewer(workspace: Workspace, guide: Guide, wanted: str) -> User | None:
    """The person asked for, or else the one the guide opens on, or else anyone."""
    people = {id: user for id, user in workspace.users.items() if not (user.bot or user.deleted)}
    candidates = [wanted, *(guide.opening or ())[:1], *people]
    return next((people[id] for id in candidates if id in people), None)


def visible_channels(workspace: Workspace, user: str) -> list[Channel]:
    return [each for each in workspace.channels.values() if each.includes(user) and not each.archived]


def visible_messages(workspace: Workspace, user: str) -> list[Message]:
    posted = [
        message
        for channel in visible_channels(workspace, user)
        for message in workspace.posted[channel.id].values()
    ]
    return sorted([*posted, *workspace.ephemerals(user)], key=lambda message: float(message.ts))


def snapshot(workspace: Workspace, guide: Guide, user: User) -> Json:
    dm, home = workspace.dm(user.id), workspace.home(user.id)
    return {
        "now": time.time(),
        "me": user.id,
        "bot": workspace.bot_user_id,
        "command": workspace.manifest.command,
        "dm": dm,
        "users": {id: asdict(each) for id, each in workspace.users.items()},
        "channels": [
            {"id": each.id, "name": each.name, "kind": each.kind, "shared": each.shared}
            for each in visible_channels(workspace, user.id)
        ],
        "messages": [_message(each) for each in visible_messages(workspace, user.id)],
        "home": _view(home) if home else None,
        "modals": [_view(each) for each in workspace.modals[user.id]],
        "opening": guide.opening[1] if guide.opening else None,
        "intro": guide.intro,
        "tips": [_spans(workspace.parser.mrkdwn(tip, verbatim=True)) for tip in guide.tips],
        "terminals": [{"title": each.title, "lines": list(each.lines)} for each in guide.terminals],
    }


def _message(message: Message) -> Json:
    return {
        "id": message.ts,
        "channel": message.channel,
        "thread": message.thread_ts,
        "broadcast": message.extra.get("subtype") == "thread_broadcast",
        "user": message.user,
        "username": message.username,
        "icon": message.icon_emoji,
        "ephemeral": bool(message.only_for),
        "edited": bool(message.edits),
        "spans": [] if message.blocks else _spans(message.text_spans()),
        "blocks": _blocks(message),
        "files": [{"id": each.id, "name": each.name, "size": len(each.content)} for each in message.files],
    }


def _view(view: View) -> Json:
    frame = {key: _parsed(view.definition.get(key), view.parser) for key in ("title", "submit", "close")}
    return {"id": view.id, "blocks": _blocks(view), **frame}


def _blocks(surface: Surface) -> list[Json]:
    return [
        _parsed(block, surface.parser)
        | {
            "held": {
                element["action_id"]: _held(surface.value(block, element))
                for element in controls(block)
                if element["type"] not in ("button", "overflow")
            }
        }
        for block in surface.blocks
    ]


def _held(value: Any) -> Any:
    """An input's value in the page's terms, where an option is just its `value`."""
    if isinstance(value, list):
        return [_held(each) for each in value]
    return value["value"] if isinstance(value, dict) else value


def _parsed(node: Any, parser: Parser) -> Any:
    """The same tree with spans beside each text, so that the page and the tests read it alike."""
    if (spans := spans_of(node, parser)) is not None:
        return {**node, "spans": _spans(spans)}
    if isinstance(node, list):
        return [_parsed(child, parser) for child in node]
    if isinstance(node, dict):
        return {key: _parsed(child, parser) for key, child in node.items()}
    return node


def _spans(spans: list[Span]) -> list[Json]:
    return [asdict(span) for span in spans]
