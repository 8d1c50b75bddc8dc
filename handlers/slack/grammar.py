"""The ways in which typed text can be cut into a word, a goal's name and an argument."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bot.workflows.names import sizes_of
from bot.workflows.queries import SUFFIX
from handlers.slack.arguments import Tokens, nothing
from handlers.slack.words import WORDS
from handlers.slack.words.word import Word
from pulse.errors import Refusal

LONGEST_UNKNOWN_NAME = 3
# These make "stop that" and "please pause" talk, where "stop blgo" and "blgo pause" name a goal.
_ORDINARY = """
a about after again all also am an and any anything are as at back bad be because been before but by can
can't could current did do does doing don't dont done down everything fine first for forever from full get
give going good great has have he hello her here hey hi him his how i i'd i'll i'm if in is it it's its just
last later latest let's lets look looks maybe me more much my need needs never next nice no not now
of off ok okay on once only or our out over please pls quick seems she should show so some something soon
sorry still sure thank thanks that that's the their them then there these they this those till to too until
up us very want was we well were what what's when where which who why will with won't would yeah yes yet you
your today tomorrow tonight yesterday day days week weeks weekend month months monday tuesday wednesday
thursday friday saturday sunday one two three four five six seven eight nine ten
"""
ORDINARY_WORDS = frozenset(_ORDINARY.split())
# These make "note that I prefer mornings" and "note taken" talk, where "note new form" is a note.
_CLAUSE_OPENERS = """
also down how however i i'd i'll i'm i've is it me my please taken that this though to was well what you
you're your
"""
CLAUSE_OPENERS = frozenset(_CLAUSE_OPENERS.split())


@dataclass(frozen=True)
class Phrasing:
    """One way to read typed text. With no word, it is talk that begins with a goal's name."""

    word: Word | None
    name: Tokens = field(default_factory=list)
    # What is left for the word to read, and what it makes of that.
    rest: Tokens = field(default_factory=list)
    argument: Any = None
    refusal: Refusal | None = None
    name_leads: bool = False
    # The name is all that was typed.
    bare: bool = False

    @property
    def is_a_command(self) -> bool:
        return self.word is not None and self.refusal is None

    @property
    def part(self) -> str | None:
        """The metric, route or step that its argument names."""
        named = self.word and self.word.part and self.argument and self.word.part.named_in(self.argument)
        return named.casefold() if named else None

    @property
    def is_a_failed_command(self) -> bool:
        """Whether it was meant as a command, as "pause 3 months" is and "pause for thought" is not."""
        takes_more = self.word is not None and self.word.read is not nothing
        return takes_more and len(self.rest) <= 3 and any(map(str.isdigit, "".join(self.rest)))

    @property
    def name_follows(self) -> bool:
        return bool(self.name) and not self.name_leads

    @property
    def is_mid_sentence(self) -> bool:
        """In "explain why" and "release note", what leads is no name unless it is exactly a goal's."""
        return self.name_leads and self.word is not None and self.word.opens_sentences

    @property
    def opens_a_clause(self) -> bool:
        """Whether the text that its word would take reads as the rest of a sentence."""
        takes_text = self.word is not None and self.word.takes_text and not self.name_follows
        return takes_text and _plain("".join(self.rest[:1])) in CLAUSE_OPENERS

    @property
    def surely_names_a_goal(self) -> bool:
        return len(self.name) == 1 and self.name[0].lower().endswith(SUFFIX)

    @property
    def may_name_a_goal(self) -> bool:
        """Whether a name that is like no goal's is worth calling unknown."""
        if self.word is None or not (self.word.role is not None or self.word.lists_goals):
            return False
        return (
            self.is_a_command
            and not self.bare
            and not self.is_mid_sentence
            and len(self.name) <= LONGEST_UNKNOWN_NAME
            # A number is more likely a faulty argument, where the word takes one.
            and (self.name[0][0].isalpha() or self.word.read is nothing)
            and not all(token.lower() in WORDS for token in self.name)
            and not any(is_ordinary(token) or "=" in token for token in self.name)
        )


def is_ordinary(token: str) -> bool:
    return _plain(token) in ORDINARY_WORDS


def _plain(token: str) -> str:
    return token.lower().replace("’", "'")


def without_a_name(tokens: Tokens) -> Phrasing:
    word = WORDS.get(tokens[0].lower())
    return _read(word, [], tokens[1:]) if word else Phrasing(None)


def with_a_name(tokens: Tokens) -> Iterator[Phrasing]:
    """Every phrasing that names a goal: after the word and then before it, the longest name first."""
    first = WORDS.get(tokens[0].lower())
    if first and first.role is not None:
        linked = "".join(tokens[1:2]).lower() in first.links
        has_article = "".join(tokens[2:3]).lower() in ("the", "my", "our")
        for start in range(1 + linked + (linked and has_article), 0, -1):
            after = tokens[start:]
            for size in sizes_of(after):
                yield _read(first, after[:size], after[size:])
    for size in sizes_of(tokens):
        name, rest = tokens[:size], tokens[size:]
        if not rest:
            yield Phrasing(WORDS["status"], name, name_leads=True, bare=True)
        elif word := WORDS.get(rest[0].lower()):
            yield _read(word, name, rest[1:], name_leads=True)
        elif size > 1 or not first:
            yield Phrasing(None, name, rest, name_leads=True)


def _read(word: Word, name: Tokens, rest: Tokens, *, name_leads: bool = False) -> Phrasing:
    try:
        return Phrasing(word, name, rest, word.read(rest), name_leads=name_leads)
    except Refusal as refusal:
        return Phrasing(word, name, rest, refusal=refusal, name_leads=name_leads)
