"""Reads typed text as a word, a goal and an argument. It is a command only if the whole of it parses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sqlmodel import Session

from bot.inbox import inbox
from bot.inbox.inbox import Typed
from bot.wakeups.model_availability import has_model
from bot.workflows.access import Role, role
from bot.workflows.names import Resolver, likeness, runs_of
from bot.workflows.queries import by_id, seen_by, steered_by
from handlers.slack.arguments import Tokens, tokens_of
from handlers.slack.grammar import Phrasing, is_ordinary, with_a_name, without_a_name
from handlers.slack.words import METRIC, ROUTE, WORDS
from handlers.slack.words.word import Word
from storage.tables import Person, Workflow

LONGEST_COMMAND = 250
LONGEST_NAME_IN_PASSING = 4
# Misspellings and clashes are looked for among this many goals, however many there are.
MOST_NEARBY = 30
# In mid-sentence, any word might be like some goal's name.
ALIKE_IN_PASSING = 0.85


@dataclass(frozen=True)
class Request:
    """What typed text asks for. With no word, it is conversation."""

    word: Word | None = None
    argument: Any = None
    # It may be archived.
    goal_id: int | None = None
    # What stands where a goal's name would, and is none that the person may see.
    unknown: str | None = None
    # The words fit more than one goal.
    ambiguous: bool = False


def understand(tx: Session, who: Person, typed: Typed, picked: int | None = None) -> Request:
    """Parses typed text. Words that waited for a goal to be `picked` are read afresh for it."""
    tokens = tokens_of(typed.text)[:LONGEST_COMMAND]
    if not tokens:
        return Request(WORDS["help"], goal_id=picked)
    if len(tokens) > 1 and tokens[-1].lower() in ("please", "pls"):
        tokens.pop()
    here = by_id(tx, picked) if picked else inbox.bound_goal(tx, typed.channel, typed.thread_ts)
    request = _Reader(tx, who, typed, tokens, here, picked is not None).request()
    return Request(request.word, request.argument, picked) if picked else request


@dataclass
class _Reader:
    tx: Session
    who: Person
    typed: Typed
    tokens: Tokens
    # The goal that was picked, or else the thread's.
    here: Workflow | None
    picked: bool

    def request(self) -> Request:
        return (
            self._for_this_goal()
            or self._for_a_named_goal()
            or self._with_no_name()
            or self._with_the_likeliest_name()
            or self._with_an_unknown_name()
            or self._as_it_stands()
        )

    def _for_this_goal(self) -> Request | None:
        """In a goal's thread, `report signups 5` means its metric, even if another goal is called so."""
        plain = self._plain
        return _asking(plain) if self.here and plain.is_a_command and _fits(plain, self.here) else None

    def _for_a_named_goal(self) -> Request | None:
        plain = self._plain
        # With a goal called Email, `email off` is still the word.
        word_leads = plain.is_a_command and not plain.part
        readings = [
            (each, goal)
            for each, goal in self._known
            if each.is_a_command and _fits(each, goal) and not (word_leads and each.name_leads)
        ]
        if not readings:
            return None
        phrasing, goal = readings[0]
        if not (phrasing.word and phrasing.word.part):
            return _asking(phrasing, goal)
        usable = [(each, goal) for each, goal in readings if self._steers(goal)]
        if not usable:
            return None if self._having_the_part else _asking(phrasing, goal)
        phrasing, goal = usable[0]
        if {each.id for each in (*self._having_the_part, *(goal for _, goal in usable))} != {goal.id}:
            return replace(_asking(phrasing), ambiguous=True)
        # A name that is both the goal's and its metric's means both. A route is never started on a guess.
        both = self._having_the_part and plain.word and plain.word.part is METRIC
        return _asking(plain if both else phrasing, goal)

    def _with_no_name(self) -> Request | None:
        plain = self._plain
        return _asking(plain) if plain.is_a_command and (not plain.part or self._having_the_part) else None

    def _with_the_likeliest_name(self) -> Request | None:
        """A misspelt name, or a known one with words after it that make no command."""
        scored = [(likeness(each.name, goal), each, goal) for each, goal in self._known]
        misspelt = [
            (max((likeness(each.name, goal) for goal in self._nearby), default=0), each, None)
            for each in self._phrasings
            if each.word and not all(map(is_ordinary, each.name))
        ]
        sure = [(1, each, None) for each in self._phrasings if each.surely_names_a_goal]
        score, phrasing, goal = max([*scored, *misspelt, *sure], key=lambda each: each[0], default=_NO_NAME)
        if not score:
            return None
        if goal is None and not self.picked:
            return _asking_for_unknown(phrasing)
        if phrasing.is_a_command:
            return _asking(phrasing, goal)
        self._refuse_if_meant_as_a_command(phrasing)
        # "Signups are down", in the thread of a goal that counts signups, is about that goal.
        its_own = self.here and _is_part_of(self.here, " ".join(phrasing.name))
        return Request(goal_id=goal.id) if goal and phrasing.name_leads and not its_own else self._talk()

    def _with_an_unknown_name(self) -> Request | None:
        """A name that is like no goal's. Once there is a goal, words are one only if nothing else fits."""
        possible = (each for each in self._phrasings if each.may_name_a_goal)
        shortest = min(possible, key=lambda each: (each.name_leads, len(each.name)), default=None)
        if shortest is None or self.typed.files or (self.here and self._plain.is_a_command):
            return None
        if not (self.picked and self.here):
            return _asking_for_unknown(shortest)
        # "Check logs" is something that the agent can do.
        may_be_talk = not (self.typed.slash or shortest.rest) and self._steers(self.here)
        return Request() if may_be_talk and has_model(self.tx, self.here) else _asking(shortest)

    def _as_it_stands(self) -> Request:
        if self._plain.is_a_command:
            return _asking(self._plain)
        self._refuse_if_meant_as_a_command(self._plain)
        return self._talk()

    def _refuse_if_meant_as_a_command(self, phrasing: Phrasing) -> None:
        if phrasing.refusal and (self.typed.slash or phrasing.is_a_failed_command):
            raise phrasing.refusal

    def _talk(self) -> Request:
        """Conversation, for a goal that it names in passing unless the thread has its own."""
        if self.here or self.typed.slash:
            return Request()
        runs = [
            run for run in runs_of(self.tokens, LONGEST_NAME_IN_PASSING) if not all(map(is_ordinary, run))
        ]
        resolver = Resolver(self.tx, self.who, runs)
        if named := [goal for run in runs if (goal := resolver.find(run))]:
            return Request(goal_id=min(named, key=lambda goal: bool(goal.archived_at)).id)
        # A slip for the goal that the words would reach anyway needs no question.
        others = [goal for goal in self._nearby if goal.id != self.who.last_workflow_id]
        for token in self.tokens if len(self._nearby) > 1 else ():
            alike = not is_ordinary(token) and any(
                likeness([token], goal, ALIKE_IN_PASSING) for goal in others
            )
            if alike and not any(_is_part_of(goal, token) for goal in self._nearby):
                return Request(unknown=token)
        return Request()

    def _steers(self, goal: Workflow) -> bool:
        return not goal.archived_at and role(self.who, goal) >= Role.COLLABORATOR

    @cached_property
    def _plain(self) -> Phrasing:
        return without_a_name(self.tokens)

    @cached_property
    def _phrasings(self) -> list[Phrasing]:
        return list(with_a_name(self.tokens))

    @cached_property
    def _known(self) -> list[tuple[Phrasing, Workflow]]:
        """The phrasings whose name is a goal's. After a pick, no other goal counts."""
        resolver = Resolver(self.tx, self.who, [each.name for each in self._phrasings])
        found = [(each, _resolved(resolver, each)) for each in self._phrasings]
        return [(each, goal) for each, goal in found if goal and (not self.picked or goal is self.here)]

    @cached_property
    def _nearby(self) -> list[Workflow]:
        """The goals that the person is likeliest to mean: their own first."""
        if self.picked and self.here:
            return [self.here]
        visible, theirs = seen_by(self.who.id), steered_by(self.who.id)
        goals = [*self.tx.exec(visible.where(theirs).limit(MOST_NEARBY))]
        if room := MOST_NEARBY - len(goals):
            goals += self.tx.exec(visible.where(~theirs).limit(room))
        return goals

    @cached_property
    def _having_the_part(self) -> list[Workflow]:
        """The person's goals that have the metric or route that the words name, if they name no goal."""
        if self.here or not self._plain.part:
            return []
        goals = (*self._nearby, *(goal for _, goal in self._known))
        return [goal for goal in goals if self._steers(goal) and _fits(self._plain, goal)]


_NO_NAME = 0, Phrasing(None), None


def _resolved(resolver: Resolver, phrasing: Phrasing) -> Workflow | None:
    word = phrasing.word
    return resolver.find(
        phrasing.name, as_admin=bool(word and word.admin), archived=word is WORDS["unarchive"]
    )


def _fits(phrasing: Phrasing, goal: Workflow) -> bool:
    """Whether the goal has the metric, route or step that the argument names, if it names one."""
    word, part = phrasing.word, phrasing.part
    return not (word and word.part and part) or part in word.part.names_of(goal)


def _is_part_of(goal: Workflow, name: str) -> bool:
    return any(name.casefold() in part.names_of(goal) for part in (METRIC, ROUTE))


def _asking(phrasing: Phrasing, goal: Workflow | None = None) -> Request:
    return Request(phrasing.word, phrasing.argument, goal.id if goal else None)


def _asking_for_unknown(phrasing: Phrasing) -> Request:
    return Request(phrasing.word, phrasing.argument, unknown=" ".join(phrasing.name))
