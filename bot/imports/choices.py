"""What a file can leave open, and what a person has said about it."""

import re
import shlex
import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel

from bot.lib import phrases
from bot.lib.validation import shown
from pulse.errors import Refusal

MOST_NAMED = 12


class Choice(StrEnum):
    """What a file can leave open. Each is also an option of the command line."""

    METRIC = "metric"
    COLUMN = "column"
    SHEET = "sheet"
    TABLE = "table"
    DATE_COLUMN = "date-column"
    DATE_ORDER = "date-order"
    DECIMAL = "decimal"
    SAME_DAY = "same-day"
    LABELS = "labels"


class Question(BaseModel):
    about: Choice
    asks: str
    # From each value of the option to its label in Slack.
    answers: dict[str, str]
    chosen: str | None = None

    @property
    def options(self) -> str:
        values = [shlex.quote(phrases.one_line(each, 80)) for each in self.answers]
        if len(values) > MOST_NAMED:
            values[MOST_NAMED:] = [f"one of {len(values) - MOST_NAMED:,} more"]
        return f"--{self.about} {phrases.listed(values, 'or')}"


class Unclear(Refusal):
    """A choice that only a person can make. The command line prints it, and Slack asks its question."""

    def __init__(self, question: Question) -> None:
        super().__init__(f"{question.asks} Say which with {question.options}.")
        self.question = question

    def __reduce__(self) -> tuple[type["Unclear"], tuple[Question]]:
        """So that it can come back from the process that reads a long file."""
        return Unclear, (self.question,)


@dataclass
class Choices:
    given: dict[Choice, str] = field(default_factory=dict)
    # Every question that had several answers and got one, so that a preview can offer the others.
    settled: list[Question] = field(default_factory=list)

    def settle(self, about: Choice, asks: str, answers: dict[str, str], evident: str | None = None) -> str:
        """Makes a choice: as it was given, or else as the file makes evident. Otherwise raises Unclear."""
        question = Question(about=about, asks=asks, answers=answers)
        if (given := self.given.get(about)) is not None:
            question.chosen = given if given in answers else named(given, list(answers))
            if question.chosen is None:
                raise Refusal(f"--{about} {shown(given)} does not fit this file; use {question.options}.")
        else:
            question.chosen = next(iter(answers)) if len(answers) == 1 else evident
        if question.chosen is None:
            raise Unclear(question)
        if len(answers) > 1:
            self.settled.append(question)
        return question.chosen


def named(wanted: str, names: list[str]) -> str | None:
    """The one name that is `wanted`, whatever its capitals, spaces and brackets."""
    alike = [name for name in names if plain_name(name) == plain_name(wanted)]
    return alike[0] if len(alike) == 1 else None


def plain_name(name: str) -> str:
    return re.sub(r"[\s_()-]+", "", unicodedata.normalize("NFKC", phrases.visible(name)).casefold())
