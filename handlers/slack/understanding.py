"""Reads typed text as a word, a goal and an argument. It is a command only if the whole of it parses."""

from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session

from bot import inbox
from bot.errors import Refusal
from bot.goals.lookup import SUFFIX, active, seen_by, spec_of
from bot.goals.naming import as_slug, called, is_a_near_miss
from bot.inbox import Typed
from bot.people import is_admin
from handlers.slack.arguments import Tokens, nothing, tokens_of
from handlers.slack.words import WORDS, Word
from storage.tables import Person

LONGEST_NAME = 12
LONGEST_COMMAND = 250


@dataclass(frozen=True)
class Request:
    """With no word, it is conversation."""

    word: Word | None = None
    argument: Any = None
    goal_id: int | None = None
    misspelt: str | None = None
    # A goal that comes up in mid-sentence, which gives way to the thread's own.
    in_passing: int | None = None


def understand(tx: Session, who: Person, typed: Typed) -> Request:
    tokens = tokens_of(typed.text)[:LONGEST_COMMAND]
    if not tokens:
        return Request(WORDS["help"])
    bound = inbox.bound_goal(tx, typed.channel, typed.thread_ts)
    reader = _Reader(
        tx, who, typed.slash, {name.lower() for name in spec_of(bound).metrics} if bound else set()
    )
    goal_id, rest = reader.leading_goal(tokens, None)
    try:
        if tokens[0].lower() in WORDS and (request := reader.command(tokens)):
            return request
    except Refusal:
        # With a goal called Email, `email report 500` is about that goal.
        if goal_id is None or (rest and rest[0].lower() not in WORDS):
            raise
    misspelt = tokens[0] if goal_id is None and tokens[0].lower().endswith(SUFFIX) else None
    if goal_id or misspelt:
        request = (
            reader.command((rest if goal_id else tokens[1:]) or ["status"], goal_named=True) or Request()
        )
        return replace(request, goal_id=goal_id, misspelt=misspelt)
    words = [as_slug([token]) for token in tokens]
    known = reader.goals(None, words)
    return Request(in_passing=next((known[each] for each in words if each in known), None))


@dataclass(frozen=True)
class _Reader:
    tx: Session
    who: Person
    surely_a_command: bool
    # In a goal's thread, `report signups 5` means its metric, even if another goal is called so.
    metrics_here: set[str]

    def command(self, tokens: Tokens, *, goal_named: bool = False) -> Request | None:
        if not (word := WORDS.get(tokens[0].lower())):
            return None
        rest, goal_id = tokens[1:], None
        names_a_metric = word.takes_a_metric and bool(rest) and rest[0].lower() in self.metrics_here
        seeks_goal = word.role is not None and not (goal_named or names_a_metric)
        if seeks_goal:
            goal_id, rest = self.leading_goal(rest, word)
        misspelt = (
            rest[0] if seeks_goal and goal_id is None and rest and self._misses_a_goal(rest[0]) else None
        )
        try:
            return Request(word, word.read(rest[1:] if misspelt else rest), goal_id, misspelt)
        except Refusal:
            if self.surely_a_command and seeks_goal and goal_id is None and rest and _parses(word, rest[1:]):
                return Request(word, word.read(rest[1:]), misspelt=rest[0])
            # "pause 3 months" deserves to hear what is wrong with it; "stop worrying about that" does not.
            near_miss = word.read is not nothing and len(rest) <= 3 and any(map(str.isdigit, "".join(rest)))
            if self.surely_a_command or near_miss:
                raise
            return None

    def leading_goal(self, tokens: Tokens, word: Word | None) -> tuple[int | None, Tokens]:
        """By its slug, or by its name, which may be several words."""
        openings = {size: as_slug(tokens[:size]) for size in range(min(LONGEST_NAME, len(tokens)), 0, -1)}
        known = self.goals(word, list(openings.values()))
        for size, opening in openings.items():
            if goal_id := known.get(opening):
                return goal_id, tokens[size:]
        return None, tokens

    def goals(self, word: Word | None, names: list[str]) -> dict[str, int]:
        """One that the person may not see is not there."""
        visible = active() if word and word.admin and is_admin(self.who) else seen_by(self.who.id)
        return called(self.tx, visible, names) if names else {}

    def _misses_a_goal(self, token: str) -> bool:
        if token.lower().endswith(SUFFIX):
            return True
        if "=" in token or not token[0].isalpha():
            return False
        return is_a_near_miss(self.tx, seen_by(self.who.id), token)


def _parses(word: Word, tokens: Tokens) -> bool:
    try:
        word.read(tokens)
    except Refusal:
        return False
    return True
