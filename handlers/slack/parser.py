"""Reads typed text as a word, a goal and an argument. It is a command only if the whole of it parses."""

import re
from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session

from bot.inbox import inbox
from bot.inbox.inbox import Typed
from bot.lib.validation import shown
from bot.wakeups.model_availability import has_model
from bot.workflows.names import Resolver, likeness, runs_of
from bot.workflows.queries import by_id
from handlers.slack.arguments import text_after, tokens_of
from handlers.slack.candidates import Candidates, fits
from handlers.slack.grammar import Phrasing, is_ordinary, without_a_name
from handlers.slack.words import METRIC, ROUTE, WORDS
from handlers.slack.words.word import Word
from pulse.errors import Refusal
from storage.tables import Person, Workflow

LONGEST_COMMAND = 250
LONGEST_NAME_IN_PASSING = 4
# In mid-sentence, any word might be like some goal's name.
ALIKE_IN_PASSING = 0.85
# Code answers this, so that nothing of one goal enters another's conversation.
ABOUT_ALL_GOALS = re.compile(
    r"(?i)(?:(?:so|and|hi|hey|ok) )?(?:how (?:are|is|about)|what(?:['’]s| is) the (?:status|state) of"
    r"|status(?: of)?|show(?: me)?|list|are|where (?:are|do)) "
    r"(?:(?:all|each)(?: of)?(?: my| our| the)?|my|our) goals"
    r"(?: (?:doing|going|looking|stand|on track|ok|okay))?(?: (?:today|now|this week))?"
)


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
    if not picked and ABOUT_ALL_GOALS.fullmatch(" ".join(tokens)):
        return Request(WORDS["goals"])
    here = by_id(tx, picked) if picked else inbox.bound_goal(tx, typed.channel, typed.thread_ts)
    request = _Reader(tx, who, typed, tokens, here, picked is not None).request()
    if request.word and request.word.takes_text:
        request = replace(request, argument=text_after(typed.text, len(tokens) - len(request.argument)))
    return Request(request.word, request.argument, picked) if picked else request


def prepared(text: str, goal: Workflow) -> Request:
    """Parses a command that the agent wrote. No name in it is looked up, so it is for this goal or none."""
    tokens = tokens_of(text)[:LONGEST_COMMAND]
    if not (tokens and (word := WORDS.get(tokens[0].lower()))):
        raise Refusal(f"That is not a command; begin with one of {', '.join(WORDS)}.")
    phrasing = without_a_name(tokens)
    if word.role is not None and "".join(tokens[1:2]).lower() == goal.slug:
        phrasing = without_a_name([tokens[0], *tokens[2:]])
    if phrasing.refusal:
        raise phrasing.refusal
    if not fits(phrasing, goal):
        raise Refusal(
            f"{goal.name} has nothing called {shown(phrasing.part)}; a command is only for this goal."
        )
    others = (
        [name for name in word.lists_goals(phrasing.argument) if name.lower() != goal.slug]
        if word.lists_goals
        else []
    )
    if others:
        raise Refusal(f"Leave {shown(' '.join(others))} out; a command is only for this goal.")
    argument = text_after(text, len(tokens) - len(phrasing.rest)) if word.takes_text else phrasing.argument
    return Request(word, argument, goal.id)


class _Reader(Candidates):
    def request(self) -> Request:
        return (
            self._as_a_sentence()
            or self._before_a_text()
            or self._for_this_goal()
            or self._for_a_named_goal()
            or self._with_no_name()
            or self._with_the_likeliest_name()
            or self._with_an_unknown_name()
            or self._as_it_stands()
        )

    def _as_a_sentence(self) -> Request | None:
        """Talk that only begins as a command does: "why did signups drop?", "note that I prefer mornings"."""
        if self.typed.slash or not any(WORDS[word].opens_sentences for word in _words_in(self.tokens)):
            return None
        every = [(self.plain, None), *self.known]
        opened = [(each, goal) for each, goal in every if each.word and each.word.opens_sentences]
        if not opened:
            return None
        is_question = self.typed.text.rstrip().endswith("?")
        if any(each.name_follows or not is_question for each in self.commands):
            return None
        if not is_question and any(each.name_follows and each.is_a_failed_command for each, _ in opened):
            return None
        phrasing, goal = opened[0]
        goals = [each for _, each in opened if each] or ([self.here] if self.here else self.nearby)
        has_a_listener = any(self.steers(each) and has_model(self.tx, each) for each in goals)
        is_wordy = phrasing.opens_a_clause or any(map(is_ordinary, phrasing.rest[:1]))
        return (
            self._talk_after(phrasing, goal) if has_a_listener or (is_wordy and not self.commands) else None
        )

    def _before_a_text(self) -> Request | None:
        """Any words make a note, so a goal's name at their start is looked for first."""
        plain = self.plain
        if not (plain.word and plain.word.takes_text):
            return None
        if named := [(each, goal) for each, goal in self.known if each.is_a_command]:
            phrasing, goal = named[0]
            # In another goal's thread, "note blog post went viral" can be for either.
            is_open = self.here and goal is not self.here and not phrasing.surely_names_a_goal
            return replace(_asking(phrasing), ambiguous=True) if is_open else _asking(phrasing, goal)
        may_be_a_slip = self.picked or not self.here
        slips = [
            (alike, each)
            for alike, each in self.misspelt
            if each.name_follows and ((alike and may_be_a_slip) or each.surely_names_a_goal)
        ]
        if not slips:
            return _asking(plain)
        _, phrasing = max(slips, key=lambda each: each[0])
        return _asking(phrasing) if self.picked else _asking_for_unknown(phrasing)

    def _for_this_goal(self) -> Request | None:
        """In a goal's thread, `report signups 5` means its metric, even if another goal is called so."""
        plain = self.plain
        return _asking(plain) if self.here and plain.is_a_command and fits(plain, self.here) else None

    def _for_a_named_goal(self) -> Request | None:
        plain = self.plain
        # With a goal called Email, `email off` is still the word.
        word_leads = plain.is_a_command and not plain.part
        readings = [
            (each, goal)
            for each, goal in self.known
            if each.is_a_command and fits(each, goal) and not (word_leads and each.name_leads)
        ]
        if not readings:
            return None
        phrasing, goal = readings[0]
        if not (phrasing.word and phrasing.word.part):
            return _asking(phrasing, goal)
        usable = [(each, goal) for each, goal in readings if self.steers(goal)]
        if not usable:
            return None if self.having_the_part else _asking(phrasing, goal)
        phrasing, goal = usable[0]
        if {each.id for each in (*self.having_the_part, *(goal for _, goal in usable))} != {goal.id}:
            return replace(_asking(phrasing), ambiguous=True)
        # A name that is both the goal's and its metric's means both. A route is never started on a guess.
        both = self.having_the_part and plain.word and plain.word.part is METRIC
        return _asking(plain if both else phrasing, goal)

    def _with_no_name(self) -> Request | None:
        plain = self.plain
        if not plain.is_a_command or (plain.part and not self.having_the_part):
            return None
        # `why signups` is about the one goal that has them. A word that changes something never guesses.
        is_sure = (
            len({each.id for each in self.having_the_part}) == 1 and plain.word and not plain.word.changes
        )
        return _asking(plain, self.having_the_part[0] if is_sure else None)

    def _with_the_likeliest_name(self) -> Request | None:
        """A misspelt name, or a known one with words after it that make no command."""
        scored = [(likeness(each.name, goal), each, goal) for each, goal in self.known]
        misspelt = [(alike, each, None) for alike, each in self.misspelt]
        sure = [(1, each, None) for each in self.phrasings if each.surely_names_a_goal]
        score, phrasing, goal = max([*scored, *misspelt, *sure], key=lambda each: each[0], default=_NO_NAME)
        if not score:
            return None
        if goal is None and not self.picked:
            return _asking_for_unknown(phrasing)
        if phrasing.is_a_command:
            return _asking(phrasing, goal)
        self._refuse_if_meant_as_a_command(phrasing)
        return self._talk_after(phrasing, goal)

    def _talk_after(self, phrasing: Phrasing, goal: Workflow | None) -> Request:
        # "Signups are down", in the thread of a goal that counts signups, is about that goal.
        its_own = self.here and _is_part_of(self.here, " ".join(phrasing.name))
        return Request(goal_id=goal.id) if goal and phrasing.name_leads and not its_own else self._talk()

    def _with_an_unknown_name(self) -> Request | None:
        """A name that is like no goal's. Once there is a goal, words are one only if nothing else fits."""
        possible = (each for each in self.phrasings if each.may_name_a_goal)
        shortest = min(possible, key=lambda each: (each.name_leads, len(each.name)), default=None)
        if shortest is None or self.typed.files or (self.here and self.plain.is_a_command):
            return None
        if not (self.picked and self.here):
            return _asking_for_unknown(shortest)
        # "Check logs" is something that the agent can do.
        may_be_talk = not (self.typed.slash or shortest.rest) and self.steers(self.here)
        return Request() if may_be_talk and has_model(self.tx, self.here) else _asking(shortest)

    def _as_it_stands(self) -> Request:
        if self.plain.is_a_command:
            return _asking(self.plain)
        self._refuse_if_meant_as_a_command(self.plain)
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
        others = [goal for goal in self.nearby if goal.id != self.who.last_workflow_id]
        for token in self.tokens if len(self.nearby) > 1 else ():
            alike = not is_ordinary(token) and any(
                likeness([token], goal, ALIKE_IN_PASSING) for goal in others
            )
            if alike and not any(_is_part_of(goal, token) for goal in self.nearby):
                return Request(unknown=token)
        return Request()


_NO_NAME = 0, Phrasing(None), None


def _words_in(tokens: list[str]) -> set[str]:
    return WORDS.keys() & {token.lower() for token in tokens}


def _is_part_of(goal: Workflow, name: str) -> bool:
    return any(name.casefold() in part.names_of(goal) for part in (METRIC, ROUTE))


def _asking(phrasing: Phrasing, goal: Workflow | None = None) -> Request:
    return Request(phrasing.word, phrasing.argument, goal.id if goal else None)


def _asking_for_unknown(phrasing: Phrasing) -> Request:
    return Request(phrasing.word, phrasing.argument, unknown=" ".join(phrasing.name))
