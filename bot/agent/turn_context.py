"""The base class of every kind of turn: its rows, and the settings and hooks that a kind overrides."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import ClassVar, TypeVar

from sqlmodel import Session, col, select

from bot.actions.gate import Actor, Restriction
from bot.agent.outside import Errand, Outside
from bot.lib import phrases
from bot.messages.outbox import Address
from bot.wakeups import prompt_files
from pulse.errors import Refusal
from storage.tables import Conversation, Turn, Wakeup, Workflow

Row = TypeVar("Row")

READING_TOOLS = ("read", "query")
QA_TOOLS = (*READING_TOOLS, "run", "hold", "change_plan", "ask_builder", "concern")
USUAL_TOOLS = (
    *(*QA_TOOLS, "propose_goal", "ask_qa", "ask_owner", "advise", "withdraw", "remember", "focus"),
    *("remind", "draft", "measure"),
)
# All that a routine check is sent, until it reads a skill.
LIGHT_TOOLS = ("read", "hold", "focus", "conclude")
REFLECTION_TOOLS = ("read_entry", "write_entry", "raise_concern")


class Kept(Enum):
    """What a goal's transcript keeps of a turn that ended well."""

    ALL = auto()
    ALL_BUT_READS = auto()
    ONE_LINE = auto()


class Rejection(StrEnum):
    """The failures that a turn's own words may have caused, and would cause again."""

    DECLINED = "the model declined"
    KEPT_FAILING = "Anthropic kept failing on that request, though it answers others"


@dataclass(frozen=True)
class Receipt:
    """What the model gave to `conclude`."""

    outcome: str
    summary: str
    days: int | None

    def one_of(self, allowed: list[str]) -> str:
        return _allowed(self.outcome, allowed)

    def some_of(self, allowed: list[str]) -> list[str]:
        parts = re.split(r",(?:_and_)?|_and_", self.outcome)
        named = dict.fromkeys(_allowed(part.strip("_"), [*allowed, "none"]) for part in parts)
        return [each for each in named if each != "none"]


@dataclass
class TurnContext:
    """A turn under way. Each kind in `turn_kinds` is a subclass that overrides the defaults below."""

    tx: Session
    workflow: Workflow
    conversation: Conversation
    turn: Turn
    # Why it was cut short. A turn that only left out its receipt was not.
    stopped_by: str | None = None
    # Set while its tools run.
    outside: Outside | None = None

    # How many wake-ups for one address may join in one turn.
    most_joined = 1
    # A pause drops its wake-ups, unless someone waits for the reply.
    dropped_by_pause = False
    tools: ClassVar[tuple[str, ...]] = USUAL_TOOLS
    # The results that it must record with `receipt_tool`, named as a reminder names them.
    receipts: ClassVar[tuple[str, ...]] = ()
    receipt_tool = "conclude"
    # Whether its opening gives its permissions, and says who reads its last text.
    told_permissions = True
    told_audience = False
    most_requests = 12
    # It does not wait for another turn to warm the cache.
    urgent = False
    # A model that goes silent fails it. Any other turn waits and tries again.
    fails_on_silence = False
    # If it ends with no text, what it last wrote beside a call is its answer.
    answers_beside_calls = False
    # The facts that it reads go back to the last review, and not to the last check.
    looks_back_to_review = False

    @staticmethod
    def is_overtaken(tx: Session, workflow: Workflow, wakeup: Wakeup) -> bool:
        """Whether a waiting wake-up no longer needs its turn."""
        return False

    @staticmethod
    def must_wait(tx: Session, workflow: Workflow) -> bool:
        return False

    @staticmethod
    def without_model(tx: Session, workflow: Workflow, wakeup: Wakeup, began_at: datetime | None) -> None:
        """Frees whatever waits for this wake-up while the model is down. Its turn may have begun."""

    def is_routine(self) -> bool:
        """Whether it will most likely only read and conclude."""
        return False

    def missing_enclosure(self) -> Errand | None:
        """What fetches the things that its first request must show beside the opening."""
        return None

    def owed(self) -> list[str]:
        return list(self.receipts)

    def task(self) -> str:
        return prompt_files.prompt(self.turn.kind)

    def briefing(self) -> list[str]:
        """The lines of its opening that follow the task."""
        return [wakeup.text for wakeup in self.wakeups]

    @property
    def restriction(self) -> Restriction:
        return Restriction.RUNS_ONLY if self.conversation.after_failure else Restriction.NONE

    def why_not(self, tool: str) -> str | None:
        """Why one of its tools may not be used this time."""
        return None

    def plan_edited(self, revision_before: int, *, needs_approval: bool) -> None:
        """Follows `change_plan`, which a Refusal from here undoes."""

    def why_stop(self) -> str | None:
        """Why it should make no further request, as a clause."""
        return None

    def owes_words(self) -> bool:
        """Whether somebody waits for the text that it ends with."""
        return False

    def conclude(self, receipt: Receipt) -> None:
        """Acts on a receipt, or refuses it."""

    def kept(self) -> Kept:
        return Kept.ALL_BUT_READS

    def unfinished(self) -> str:
        """What a failed turn was meant to do, as a clause for the next turn's opening."""
        return ""

    def end(self, words: str) -> None:
        """Acts on the turn's end. A failed turn has no words, and must tell whoever waited for it."""
        raise NotImplementedError

    @property
    def wakeups(self) -> list[Wakeup]:
        its = select(Wakeup).where(Wakeup.turn_id == self.turn.id)
        return list(self.tx.exec(its.order_by(col(Wakeup.id))))

    def about(self, table: type[Row]) -> Row:
        """The row that its wake-up is about."""
        return self.tx.get_one(table, self.wakeups[0].about)

    @property
    def address(self) -> Address | None:
        """Where someone waits for this turn's reply."""
        return next((Address.read(each.address) for each in self.wakeups if each.address), None)

    @property
    def tools_used(self) -> set[str]:
        return {call.partition(" ")[0] for call in self.turn.calls}

    @property
    def tools_that_acted(self) -> set[str]:
        return self.tools_used.difference(READING_TOOLS)

    @property
    def actor(self) -> Actor:
        waiting = [Address.read(to) for each in self.wakeups if (to := each.address or each.reply_to)]
        people = [each.user_id for each in waiting if each.user_id]
        people += [each.prompted_by for each in self.wakeups if each.prompted_by]
        return Actor(
            restriction=self.restriction,
            conversation_id=self.conversation.id,
            address=self.address,
            prompted_by=people,
        )


def _allowed(outcome: str, allowed: list[str]) -> str:
    if outcome not in allowed:
        raise Refusal(f"outcome must be {phrases.listed(allowed, 'or')}.")
    return outcome
