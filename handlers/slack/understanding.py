"""Reads typed text as a word, a goal and an argument. It is a command only if the whole of it parses."""

from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session, col

from bot.errors import Refusal
from bot.goals.lookup import SUFFIX, active, seen_by
from bot.people import is_admin
from bot.spec import slugify
from bot.validation import nearest
from handlers.slack.arguments import Tokens, tokens_of
from handlers.slack.words import WORDS, Word
from storage.tables import Person, Workflow

LONGEST_NAME = 5
LONGEST_COMMAND = 60


@dataclass(frozen=True)
class Request:
    """With no word, it is conversation."""

    word: Word | None = None
    argument: Any = None
    goal_id: int | None = None
    misspelt: str | None = None


def understand(tx: Session, who: Person, text: str, *, surely_a_command: bool) -> Request:
    tokens = tokens_of(text)[:LONGEST_COMMAND]
    if not tokens:
        return Request(WORDS["help"])
    reader = _Reader(tx, who, surely_a_command)
    if tokens[0].lower() in WORDS and (request := reader.command(tokens)):
        return request
    goal_id, rest = reader.leading_goal(tokens, None)
    misspelt = tokens[0] if goal_id is None and tokens[0].lower().endswith(SUFFIX) else None
    if goal_id or misspelt:
        request = (
            reader.command((rest if goal_id else tokens[1:]) or ["status"], goal_named=True) or Request()
        )
        return replace(request, goal_id=goal_id, misspelt=misspelt)
    return Request(
        goal_id=next(
            iter(reader.goals([token.lower().removesuffix(SUFFIX) for token in tokens], None).values()), None
        )
    )


@dataclass(frozen=True)
class _Reader:
    tx: Session
    who: Person
    surely_a_command: bool

    def command(self, tokens: Tokens, *, goal_named: bool = False) -> Request | None:
        if not (word := WORDS.get(tokens[0].lower())):
            return None
        rest, goal_id = tokens[1:], None
        seeks_goal = word.role is not None and not goal_named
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
            if self.surely_a_command or (len(rest) <= 3 and any(char.isdigit() for char in "".join(rest))):
                raise
            return None

    def leading_goal(self, tokens: Tokens, word: Word | None) -> tuple[int | None, Tokens]:
        """By its slug, or by its name, which may be several words."""
        sizes = range(min(LONGEST_NAME, len(tokens)), 0, -1)
        slugs = {size: "-".join(tokens[:size]).lower().removesuffix(SUFFIX) for size in sizes}
        plain = {
            size: slugify(slug)
            for size, slug in slugs.items()
            if slug.replace("-", "").isalnum() and slugify(slug) != "goal"
        }
        known = self.goals([*slugs.values(), *plain.values()], word)
        for size in sizes:
            if goal_id := known.get(slugs[size]) or known.get(plain.get(size, "")):
                return goal_id, tokens[size:]
        return None, tokens

    def goals(self, slugs: Tokens, word: Word | None) -> dict[str, int]:
        """A goal that the person may not see is as if it were not there."""
        visible = active() if word and word.admin and is_admin(self.who) else seen_by(self.who.id)
        return {goal.slug: goal.id for goal in self.tx.exec(visible.where(col(Workflow.slug).in_(slugs)))}

    def _misses_a_goal(self, token: str) -> bool:
        if token.lower().endswith(SUFFIX):
            return True
        if "=" in token or not token[0].isalpha():
            return False
        slugs = self.tx.scalars(seen_by(self.who.id).with_only_columns(col(Workflow.slug)))
        return nearest(token, slugs, cutoff=0.8) is not None


def _parses(word: Word, tokens: Tokens) -> bool:
    try:
        word.read(tokens)
    except Refusal:
        return False
    return True
