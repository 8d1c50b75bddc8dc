"""Spreadsheets that come with a message."""

from pathlib import PurePath

from sqlmodel import Session

from blocks.text import Json
from bot.imports import imports
from bot.inbox.inbox import Attachment, Typed, lasting_address
from bot.messages import outbox, views
from bot.workflows.access import Role, require
from pulse.errors import Refusal
from storage.tables import Person, Workflow

# The last four cannot be read, but whoever sends one is to hear how to save it.
SPREADSHEETS = {"csv", "tsv", "tab", "txt", "xlsx", "xlsm", "xls", "ods", "numbers", "gsheet"}
MOST_AT_ONCE = 10


def spreadsheets_in(event: Json) -> list[Attachment]:
    return [
        Attachment(id=file["id"], name=file.get("name") or "the file")
        for file in event.get("files") or ()
        if {PurePath(file.get("name") or "").suffix.lower()[1:], file.get("filetype")} & SPREADSHEETS
    ]


def offer_all(tx: Session, who: Person, typed: Typed, goal: Workflow) -> None:
    require(who, goal, Role.COLLABORATOR, "import history")
    if len(typed.files) > MOST_AT_ONCE:
        raise Refusal(f"That is more files than I take at once; send at most {MOST_AT_ONCE}.")
    for file in typed.files:
        offered = imports.offer(tx, goal, file.name, file.id)
        outbox.post(tx, views.DroppedFile(goal=goal.id, id=offered.id), lasting_address(typed, goal))
