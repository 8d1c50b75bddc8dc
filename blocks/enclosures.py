"""A decision's draft and files, as its card and its forms show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from blocks.kit import DIVIDER, Drawn, context, plain, prose, section
from blocks.text import Json, brief, literal, mention
from bot.decisions.models import answer_of, quoted
from bot.lib import phrases
from bot.workflows.attachments import is_image
from storage.tables import Attachment, Decision, Draft, Upload

# Slack has an unpublished limit, of about 11,000 characters, on all the blocks of a message.
ROOM_ON_A_CARD = 6_500
# Of a longer draft, which is read in a window anyway.
OPENING = 1_000


class SharedFile(NamedTuple):
    attachment: Attachment
    # The reader's own copy, if one was asked for.
    upload: Upload | None


@dataclass(frozen=True)
class Enclosures:
    draft: Draft | None
    files: Sequence[SharedFile]


def draft_blocks(draft: Draft, room: int | None = None) -> list[Json]:
    by = f"edited by {mention(draft.person)}" if draft.person else None
    text = draft.text if room is None else phrases.trimmed(draft.text, room)
    cut = f"the first {len(text):,} of {len(draft.text):,} characters" if text != draft.text else None
    return [DIVIDER, context("*Draft*", by, cut), *prose(text).blocks, DIVIDER]


def file_blocks(files: Sequence[SharedFile], where: str) -> list[Json]:
    """Shows the pictures, and names every file. `where` says where the reader has them."""
    pictures = [
        {
            "type": "image",
            "slack_file": {"id": upload.file_id},
            "alt_text": file.name,
            "title": plain(file.name, 200),
        }
        for file, upload in files
        if upload and upload.file_id and is_image(file)
    ]
    lost = [file.name for file, upload in files if upload and not (upload.due_at or upload.file_id)]
    named = [f"{brief(file.name, 80)} ({size_of(file)})" for file, _ in files]
    missing = f":warning: Slack may not have taken {literal(phrases.listed(lost))}" if lost else None
    return [*pictures, context(f":paperclip: {phrases.listed(named)}, {where}", missing)] if files else []


def size_of(file: Attachment) -> str:
    return f"{file.size / 1024**2:.1f} MB" if file.size >= 1024**2 else f"{max(1, file.size // 1024)} kB"


def without_pictures(blocks: Sequence[Json]) -> list[Json]:
    return [block for block in blocks if block["type"] != "image"]


def page(decision: Decision, draft: Draft) -> Drawn:
    answer = answer_of(decision)
    title = "The answered draft" if answer and answer.option else "The draft"
    chosen = f" → {brief(answer.option)}" if answer and answer.option else ""
    return Drawn(title, [section(literal(quoted(decision)) + chosen), *draft_blocks(draft)[:-1]])
