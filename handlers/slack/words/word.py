"""What an entry in the table of words holds, and what its function is given."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlmodel import Session

from bot.actions.refresh import up_to_date
from bot.config.settings import Settings
from bot.inbox.inbox import Typed, lasting_address
from bot.lib import clock
from bot.messages.outbox import Address
from bot.messages.views import Say, View
from bot.workflows.access import Role
from bot.workflows.queries import by_id
from handlers.slack import arguments
from handlers.slack.arguments import Tokens
from jobs.services import Services
from storage.tables import Person, Workflow


@dataclass(frozen=True)
class Call:
    """One use of a word. By now its goal is known and its caller is allowed."""

    tx: Session
    settings: Settings
    who: Person
    typed: Typed
    goal_id: int | None
    argument: Any
    # What the word had to ask Slack first.
    learned: Any = None

    @property
    def goal(self) -> Workflow:
        return up_to_date(self.tx, by_id(self.tx, self.goal_id))

    @property
    def today(self) -> date:
        """The day on which it was said, which may be before the day on which it is acted on."""
        zone = self.goal.timezone if self.goal_id else self.who.timezone
        return clock.day_of(self.typed.late_from or clock.now(), zone)

    @property
    def later(self) -> Address:
        """Where a reply goes that takes a while."""
        return lasting_address(self.typed, self.goal)

    def say(self, text: str) -> Say:
        return Say(text=text, goal=self.goal_id)


@dataclass(frozen=True)
class Part:
    """Something of a goal's that an argument can name, and whose name may also be another goal's."""

    named_in: Callable[[Any], str | None]
    # All that a goal has, in lower case.
    names_of: Callable[[Workflow], Collection[str]]


@dataclass(frozen=True)
class Word:
    """A command: what it does, who may say it, and what follows it."""

    run: Callable[[Call], View]
    # Its line in `help`. None where the line before covers it too.
    help: str | None
    # What a refusal says that the person cannot do.
    doing: str = ""
    # The least that one must be to its goal. None for a word that is about no one goal.
    role: Role | None = None
    admin: bool = False
    read: Callable[[Tokens], Any] = arguments.nothing
    # A word that changes something never guesses its goal.
    changes: bool = False
    part: Part | None = None
    # What may stand between it and its goal, as in `status of substack`.
    links: tuple[str, ...] = ()
    # Ordinary sentences begin with it too.
    opens_sentences: bool = False
    # Its argument is whatever follows, as it was typed.
    takes_text: bool = False
    # Its argument is a list of goals.
    lists_goals: Callable[[Any], list[str]] | None = None
    # With no goal named, it is about every goal.
    for_all: bool = False
    # Answered privately wherever it is asked.
    personal: bool = False
    # It does nothing but show a page, so the agent may post it with no click.
    only_shows: bool = False
    # After a slash, its reply is a modal.
    opens_form: bool = False
    ask_slack: Callable[[Services, str, Any], Awaitable[Any]] | None = None
