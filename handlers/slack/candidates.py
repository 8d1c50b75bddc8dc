"""What typed text could mean: its phrasings, and the goals that they may name."""

from dataclasses import dataclass
from functools import cached_property

from sqlmodel import Session

from bot.inbox.inbox import Typed
from bot.workflows.access import Role, role
from bot.workflows.names import Resolver, likeness
from bot.workflows.queries import seen_by, steered_by
from handlers.slack.arguments import Tokens
from handlers.slack.grammar import Phrasing, is_ordinary, with_a_name, without_a_name
from handlers.slack.words import WORDS
from storage.tables import Person, Workflow

# Misspellings and clashes are looked for among this many goals, however many there are.
MOST_NEARBY = 30


@dataclass
class Candidates:
    tx: Session
    who: Person
    typed: Typed
    tokens: Tokens
    # The goal that was picked, or else the thread's.
    here: Workflow | None
    picked: bool

    def steers(self, goal: Workflow) -> bool:
        return not goal.archived_at and role(self.who, goal) >= Role.COLLABORATOR

    @cached_property
    def plain(self) -> Phrasing:
        return without_a_name(self.tokens)

    @cached_property
    def phrasings(self) -> list[Phrasing]:
        return list(with_a_name(self.tokens))

    @cached_property
    def known(self) -> list[tuple[Phrasing, Workflow]]:
        """The phrasings whose name is a goal's. After a pick, no other goal counts."""
        resolver = Resolver(self.tx, self.who, [each.name for each in self.phrasings])
        found = [(each, _resolved(resolver, each)) for each in self.phrasings]
        return [(each, goal) for each, goal in found if goal and (not self.picked or goal is self.here)]

    @cached_property
    def nearby(self) -> list[Workflow]:
        """The goals that the person is likeliest to mean: their own first."""
        if self.picked and self.here:
            return [self.here]
        visible, theirs = seen_by(self.who.id), steered_by(self.who.id)
        goals = [*self.tx.exec(visible.where(theirs).limit(MOST_NEARBY))]
        if room := MOST_NEARBY - len(goals):
            goals += self.tx.exec(visible.where(~theirs).limit(room))
        return goals

    @cached_property
    def having_the_part(self) -> list[Workflow]:
        """The person's goals that have the metric or route that the words name, if they name no goal."""
        if self.here or not self.plain.part:
            return []
        goals = (*self.nearby, *(goal for _, goal in self.known))
        return [goal for goal in goals if self.steers(goal) and fits(self.plain, goal)]

    @cached_property
    def misspelt(self) -> list[tuple[int, Phrasing]]:
        """The phrasings with a word and a name, each with how like a nearby goal's that name is."""
        return [
            (max((likeness(each.name, goal) for goal in self.nearby), default=0), each)
            for each in self.phrasings
            if each.word and not each.is_mid_sentence and not all(map(is_ordinary, each.name))
        ]

    @cached_property
    def commands(self) -> list[Phrasing]:
        """The phrasings that are a command in every word, give or take a slip in a goal's name."""
        plain = self.plain
        has_its_part = not plain.part or (fits(plain, self.here) if self.here else self.having_the_part)
        found = [plain] if has_its_part else []
        found += [each for each, goal in self.known if fits(each, goal)]
        found += [
            each
            for alike, each in self.misspelt
            if (alike or each.surely_names_a_goal) and each.name_follows and not each.part
        ]
        return [each for each in found if each.is_a_command and not each.opens_a_clause]


def _resolved(resolver: Resolver, phrasing: Phrasing) -> Workflow | None:
    word = phrasing.word
    return resolver.find(
        phrasing.name, as_admin=bool(word and word.admin), archived=word is WORDS["unarchive"]
    )


def fits(phrasing: Phrasing, goal: Workflow) -> bool:
    """Whether the goal has the metric, route or step that the argument names, if it names one."""
    word, part = phrasing.word, phrasing.part
    return not (word and word.part and part) or part in word.part.names_of(goal)
