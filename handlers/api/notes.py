"""Notes that a workflow sends, such as from a deploy script."""

from datetime import date

from pydantic import BaseModel, Field

from bot.metrics import notes
from handlers.api.calls import Call, Endpoint


class NoteView(BaseModel):
    text: str
    day: date = Field(description="in the goal's time zone")


async def post_note(call: Call) -> NoteView:
    """Mark a deploy, a campaign or a holiday. The same text on the same day is stored once."""
    note = await call.write(notes.add, call.body.text, call.body.at)
    return NoteView(text=note.text, day=note.day)


ENDPOINTS = [Endpoint("POST", "/v1/notes", post_note, "add_note", notes.NoteReport)]
