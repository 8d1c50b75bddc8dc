"""The workspace's things in the JSON that Slack sends."""

from datetime import datetime
from mimetypes import guess_type
from pathlib import PurePath
from urllib.parse import quote
from zoneinfo import ZoneInfo

from sandbox.kit.tree import Json
from sandbox.model import Channel, File, Message, User, View
from sandbox.workspace import Workspace

DOMAIN = "sandbox"
OTHER_TEAM = "TELSEWHERE"


def team_of(workspace: Workspace, user: User) -> str:
    return OTHER_TEAM if user.outsider else workspace.team_id


def user_json(workspace: Workspace, user: User) -> Json:
    offset = datetime.now(ZoneInfo(user.tz)).utcoffset()
    return {
        "id": user.id,
        "team_id": team_of(workspace, user),
        "name": user.handle,
        "real_name": user.name,
        "deleted": user.deleted,
        "tz": user.tz,
        "tz_offset": int(offset.total_seconds()) if offset else 0,
        "profile": {"real_name": user.name, "display_name": user.name, "title": user.title},
        "is_admin": user.admin,
        "is_owner": False,
        "is_primary_owner": False,
        "is_restricted": user.guest,
        "is_ultra_restricted": False,
        "is_bot": user.bot,
        "is_app_user": False,
    }


def channel_json(workspace: Workspace, channel: Channel) -> Json:
    common = {"id": channel.id, "is_archived": channel.archived, "is_im": channel.kind == "im"}
    if channel.dm_with:
        deleted = workspace.users[channel.dm_with].deleted
        return {**common, "user": channel.dm_with, "is_user_deleted": deleted, "is_org_shared": False}
    return {
        **common,
        "name": channel.name,
        "is_channel": not channel.mpim,
        "is_group": False,
        "is_mpim": channel.mpim,
        "is_private": channel.kind != "channel",
        "is_member": channel.bot_is_member,
        "is_shared": channel.shared,
        "is_ext_shared": channel.shared,
        "is_pending_ext_shared": False,
        "is_org_shared": False,
    }


def file_json(workspace: Workspace, file: File) -> Json:
    folder, name = f"{workspace.origin}/files-pri/{workspace.team_id}-{file.id}", quote(file.name, safe="")
    extension = PurePath(file.name).suffix.lower()[1:]
    return {
        "id": file.id,
        "user": file.user,
        "name": file.name,
        "title": file.name,
        "filetype": "text" if extension == "txt" else extension or "binary",
        "mimetype": guess_type(file.name)[0] or "application/octet-stream",
        "size": len(file.content),
        "mode": "hosted",
        "is_external": False,
        "file_access": "visible",
        "url_private_download": f"{folder}/download/{name}",
    } | file.extra


def message_json(workspace: Workspace, message: Message, *, all_metadata: bool = True) -> Json:
    wire: Json = {"type": "message", "ts": message.ts, "text": message.text, **_sender(workspace, message)}
    if message.blocks:
        wire["blocks"] = message.blocks
    if message.files:
        wire |= {"subtype": "file_share", "files": [file_json(workspace, each) for each in message.files]}
    if message.metadata:
        wire["metadata"] = (
            message.metadata if all_metadata else {"event_type": message.metadata["event_type"]}
        )
    if message.edits:
        wire["edited"] = {"user": message.user, "ts": message.edited_ts}
    if message.thread_ts:
        wire["thread_ts"] = message.thread_ts
        if parent := workspace.posted[message.channel].get(message.thread_ts):
            wire["parent_user_id"] = parent.user
    elif replies := workspace.messages(message.channel, thread_ts=message.ts):
        wire |= {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": replies[-1].ts}
    return wire | message.extra


def _sender(workspace: Workspace, message: Message) -> Json:
    user = workspace.users[message.user]
    sender = {"user": user.id, "team": team_of(workspace, user)}
    if user.id != workspace.bot_user_id:
        return {**sender, "bot_id": f"B{user.id}"} if user.bot else sender
    app = {"bot_id": workspace.bot_id, "app_id": workspace.app_id}
    if not (message.username or message.icon_emoji):
        return sender | app
    # A post under a custom name or icon carries no user.
    icons = {"icons": {"emoji": message.icon_emoji}} if message.icon_emoji else {}
    return {"subtype": "bot_message", "username": message.username or user.name, **icons, **app}


def message_event(workspace: Workspace, message: Message) -> Json:
    event = message_json(workspace, message) | _place(workspace, message, message.ts)
    if workspace.channels[message.channel].shared:
        team = team_of(workspace, workspace.users[message.user])
        event |= {"user_team": team, "source_team": team}
    return event | message.extra


def revision_event(workspace: Workspace, message: Message, previous: Json) -> Json:
    """The event for a message that has just been edited or deleted."""
    ts = workspace.next_ts()
    event = {"type": "message", "hidden": True, "ts": ts, "previous_message": previous}
    if workspace.holds(message):
        event |= {"subtype": "message_changed", "message": message_json(workspace, message)}
    else:
        event |= {"subtype": "message_deleted", "deleted_ts": message.ts}
    return event | _place(workspace, message, ts)


def _place(workspace: Workspace, message: Message, ts: str) -> Json:
    return {
        "channel": message.channel,
        "channel_type": workspace.channels[message.channel].kind,
        "event_ts": ts,
    }


def view_json(workspace: Workspace, view: View) -> Json:
    stack = workspace.modals[view.user]
    below = stack[: stack.index(view)] if view in stack else []
    return {
        "callback_id": "",
        "private_metadata": "",
        "external_id": "",
        "close": None,
        "submit": None,
        "clear_on_close": False,
        "notify_on_close": False,
        **view.definition,
        "id": view.id,
        "hash": view.hash,
        "state": view.state(),
        "root_view_id": below[0].id if below else view.id,
        "previous_view_id": below[-1].id if below else None,
        "team_id": workspace.team_id,
        "app_installed_team_id": workspace.team_id,
        "app_id": workspace.app_id,
        "bot_id": workspace.bot_id,
    }


def interaction(workspace: Workspace, kind: str, user: User) -> Json:
    return {
        "type": kind,
        "user": {
            "id": user.id,
            "username": user.handle,
            "name": user.handle,
            "team_id": team_of(workspace, user),
        },
        "team": {"id": workspace.team_id, "domain": DOMAIN},
        "api_app_id": workspace.app_id,
        "token": "unused",
        "enterprise": None,
        "is_enterprise_install": False,
    }


def origin_of_action(workspace: Workspace, surface: Message | View) -> Json:
    if isinstance(surface, View):
        return {"container": {"type": "view", "view_id": surface.id}, "view": view_json(workspace, surface)}
    channel = workspace.channels[surface.channel]
    container = {
        "type": "message",
        "message_ts": surface.ts,
        "channel_id": channel.id,
        "is_ephemeral": bool(surface.only_for),
        **({"thread_ts": surface.thread_ts} if surface.thread_ts else {}),
    }
    origin = {
        "container": container,
        "channel": {"id": channel.id, "name": channel.name},
        "state": surface.state(),
    }
    return origin if surface.only_for else {**origin, "message": message_json(workspace, surface)}


def slash_command(workspace: Workspace, user: User, channel: Channel, text: str) -> Json:
    return {
        "token": "unused",
        "team_id": workspace.team_id,
        "team_domain": DOMAIN,
        "channel_id": channel.id,
        "channel_name": channel.name,
        "user_id": user.id,
        "user_name": user.handle,
        "command": workspace.manifest.command,
        "text": text,
        "api_app_id": workspace.app_id,
        "is_enterprise_install": "false",
    }
