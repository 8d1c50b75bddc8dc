"""The rounds of an inquiry, as they are asked and stored."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from bot.policy.permissions import Need
from bot.spec.bodies import WHOLE_WORDS, Body, Key, Remark
from storage.tables import Author, Inquiry

MOST_ROUNDS = 6
ASKERS = {Author.BUILDER: "The Builder", Author.WORKFLOW: "The workflow"}

Level = Literal["run", "outward", "change", "spend", "irreversible", "delete"]
NEEDS: dict[str, Need] = {
    "run": Need.RUN,
    "outward": Need.OUTWARD,
    "change": Need.CHANGE,
    "spend": Need.SPEND,
    "irreversible": Need.IRREVERSIBLE,
    "delete": Need.DELETION,
}


class Asking(Body):
    text: Annotated[str, Field(max_length=4_000), WHOLE_WORDS] = Field(description="what you want to know")
    id: Key | None = Field(default=None, description="makes a repeat of this request change nothing")
    thread: Key | None = Field(default=None, description="to go on from an earlier answer, its thread")
    would: list[Level] = Field(
        default=[], max_length=len(NEEDS), description="what you would do if Pulse agrees"
    )
    done: bool = Field(default=False, description="text is your one line on what you did; it ends the thread")
    owner_said: Remark | None = Field(
        default=None, description="the owner's own words of direction; needs a token made for the owner"
    )


class Round(BaseModel):
    id: str
    at: datetime
    asked: str
    # As it was written, where masking changed it. Only the owner's card shows this.
    unmasked: str | None = None
    answer: str | None = None
    ends_in: Literal["question", "decision"] | None = None
    # Why the owner is needed, if they are.
    owner_needed: str | None = None
    by_rule: bool = False


def rounds_of(inquiry: Inquiry) -> list[Round]:
    return [Round.model_validate(each) for each in inquiry.rounds]
