"""Turns what a person types into the text that Slack's client would send."""

import html
import re

from sandbox.workspace import Workspace

URL = r"https?://[^\s<>|]*[^\s<>|.,;:!?)*_~]"


def encode(workspace: Workspace, typed: str) -> str:
    tokens = {f"@{word}": f"<!{word}>" for word in ("here", "channel", "everyone")}
    for channel in workspace.channels.values():
        if not channel.dm_with:
            tokens[f"#{channel.name.lower()}"] = f"<#{channel.id}|{channel.name}>"
    for user in workspace.users.values():
        tokens[f"@{user.name.lower()}"] = tokens[f"@{user.handle}"] = f"<@{user.id}>"
    # Longest first, so that "@Ana Ruiz" is not read as "@Ana".
    names = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
    parts = re.split(rf"({URL}|(?<!\w)(?:{names})(?![\w-]))", typed, flags=re.IGNORECASE)
    return "".join(
        tokens.get(part.lower(), f"<{_escape(part)}>") if index % 2 else _escape(part)
        for index, part in enumerate(parts)
    )


def _escape(text: str) -> str:
    return html.escape(text, quote=False)
