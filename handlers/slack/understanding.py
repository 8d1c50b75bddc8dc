"""Reads typed text as a word, a goal and an argument. It is a command only if the whole of it parses."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session, col

from bot import inbox
from bot.errors import Refusal
from bot.goals.lookup import SUFFIX, active, seen_by, spec_of
from bot.inbox import Typed
from bot.people import is_admin
from bot.validation import nearest
from handlers.slack.arguments import Tokens, nothing, tokens_of
from handlers.slack.words import WORDS, Word
from storage.tables import Person, Workflow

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
    words = [_as_slug([token]) for token in tokens]
    known = reader.goals(None)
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
        known = self.goals(word)
        for size in range(min(LONGEST_NAME, len(tokens)), 0, -1):
            if goal_id := known.get(_as_slug(tokens[:size])):
                return goal_id, tokens[size:]
        return None, tokens

    def goals(self, word: Word | None) -> dict[str, int]:
        """By slug, and by name where no two share it. One that the person may not see is not there."""
        visible = active() if word and word.admin and is_admin(self.who) else seen_by(self.who.id)
        columns = visible.with_only_columns(col(Workflow.id), col(Workflow.slug), col(Workflow.name))
        rows = self.tx.connection().execute(columns).all()
        names = {row.id: _as_slug(tokens_of(row.name)) for row in rows}
        bearers = Counter(names.values())
        # A goal called 2027 must not swallow a reading of 2027.
        by_name = {name: id for id, name in names.items() if bearers[name] == 1 and not name.isdigit()}
        return by_name | {row.slug: row.id for row in rows}

    def _misses_a_goal(self, token: str) -> bool:
        if token.lower().endswith(SUFFIX):
            return True
        if "=" in token or not token[0].isalpha():
            return False
        return nearest(token, self.goals(None), cutoff=0.8) is not None


def _as_slug(tokens: Tokens) -> str:
    return "-".join(tokens).lower().replace("’", "'").removesuffix(SUFFIX)


def _parses(word: Word, tokens: Tokens) -> bool:
    try:
        word.read(tokens)
    except Refusal:
        return False
    return True
