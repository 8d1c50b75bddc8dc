"""Each method's arguments, and the scopes of which the bot needs at least one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    required: set[str]
    optional: set[str]
    scopes: set[str]


def _method(required: str = "", optional: str = "", scopes: str = "") -> Method:
    return Method(set(required.split()), set(optional.split()), set(scopes.split()))


_CONTENT = "as_user attachments blocks link_names markdown_text metadata parse text"
_SENDER = "icon_emoji icon_url username"
_WINDOW = "cursor include_all_metadata inclusive latest limit oldest"
_READ = "channels:read groups:read im:read mpim:read"
_HISTORY = "channels:history groups:history im:history mpim:history"

METHODS = {
    "auth.test": _method(),
    "apps.connections.open": _method(),
    "chat.postMessage": _method(
        "channel",
        f"{_CONTENT} {_SENDER} thread_ts reply_broadcast mrkdwn unfurl_links unfurl_media"
        " current_draft_last_updated_ts",
        "chat:write",
    ),
    "chat.postEphemeral": _method("channel user", f"{_CONTENT} {_SENDER} thread_ts", "chat:write"),
    "chat.update": _method(
        "channel ts", f"{_CONTENT} file_ids reply_broadcast unfurled_attachments", "chat:write"
    ),
    "chat.delete": _method("channel ts", "as_user", "chat:write"),
    "conversations.open": _method(
        "", "channel prevent_creation return_im users", "channels:manage groups:write im:write mpim:write"
    ),
    "conversations.info": _method("channel", "include_locale include_num_members", _READ),
    "conversations.history": _method("channel", _WINDOW, _HISTORY),
    "conversations.replies": _method("channel ts", _WINDOW, _HISTORY),
    "files.info": _method("file", "count cursor limit page", "files:read"),
    "files.getUploadURLExternal": _method("filename length", "alt_txt snippet_type", "files:write"),
    "files.completeUploadExternal": _method(
        "files", f"{_SENDER} blocks channel_id channels initial_comment thread_ts", "files:write"
    ),
    "users.conversations": _method(
        "", "cursor exclude_archived exclude_muted limit team_id types user", _READ
    ),
    "users.info": _method("user", "include_locale", "users:read"),
    "views.open": _method("view", "interactivity_pointer trigger_id"),
    "views.push": _method("view", "interactivity_pointer trigger_id"),
    "views.update": _method("view", "external_id hash view_id"),
    "views.publish": _method("user_id view", "hash interactivity_pointer"),
}
