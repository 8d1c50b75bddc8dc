"""Finds goals by what people type for them. Every typed word resolves its goals here."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from sqlmodel import Session, col, select

from bot.lib import phrases
from bot.lib.validation import shown
from bot.messages.people import is_admin
from bot.workflows.access import Role, require, role
from bot.workflows.queries import SUFFIX
from pulse.errors import NotFound, Refusal
from storage.tables import Person, Workflow

# In words.
LONGEST_NAME = 12
ALIKE = 0.75
# A slip of the fingers leaves a name within this many letters of its length.
MOST_LETTERS_OFF = 2
MOST_SUGGESTED = 10
_WRAPPING = "*_~`\"'“”‘’"
_INVISIBLE = re.compile("[\u200b-\u200d\u2060\ufeff]")

Words = Sequence[str]


def bare_words(text: str) -> list[str]:
    words = (
        word.lstrip(_WRAPPING).rstrip(_WRAPPING + ".,:;!?…") for word in _INVISIBLE.sub("", text).split()
    )
    return [word for word in words if word]


def as_slug(words: Words) -> str:
    return "-".join(words).lower().replace("’", "'").removesuffix(SUFFIX)


class Resolver:
    """Resolves any of the `candidates` for one person, from one indexed query."""

    def __init__(self, tx: Session, who: Person, candidates: Iterable[Words]) -> None:
        spelt = set(map(as_slug, candidates))
        bearing = col(Workflow.slug).in_(spelt) | col(Workflow.name_as_typed).in_(spelt)
        self._who = who
        self._goals = (
            tx.exec(select(Workflow).where(bearing).order_by(col(Workflow.id))).all() if spelt else ()
        )

    def find(self, words: Words, *, as_admin: bool = False, archived: bool = False) -> Workflow | None:
        """The goal so named: a live one before an archived one, unless `archived`; a slug before a name.

        A goal that is closed to the person is not there, except to an admin who acts as one.
        """
        name, sees_all = as_slug(words), as_admin and is_admin(self._who)
        # A goal called 2027 must not swallow a reading of 2027.
        bearers = [goal for goal in self._goals if name in _spellings(goal) and not name.isdigit()]
        bearers = [goal for goal in bearers if sees_all or role(self._who, goal) > Role.NOBODY]

        def rank(goal: Workflow) -> tuple[bool, bool]:
            return bool(goal.archived_at) != archived, goal.slug != name

        best = min(map(rank, bearers), default=None)
        found = [goal for goal in bearers if rank(goal) == best]
        if len(found) > 1:
            slugs = phrases.listed([f"`{goal.slug}`" for goal in found[:MOST_SUGGESTED]], "or")
            raise Refusal(f"More than one goal is called {found[0].name}; write {slugs}.")
        return found[0] if found else None


def all_named(tx: Session, who: Person, words: Words, *, archived: bool = False) -> list[Workflow]:
    """The goals in a list of names, as in "weekly letter and blog". An admin may name a private one."""
    resolver = Resolver(tx, who, runs_of(words, LONGEST_NAME))
    goals: dict[int, Workflow] = {}
    unknown: list[str] = []
    while words:
        openings = (words[:size] for size in sizes_of(words))
        finds = ((each, resolver.find(each, as_admin=True, archived=archived)) for each in openings)
        name, goal = next((each for each in finds if each[1]), (words[:1], None))
        joins = name[0].lower() in ("and", "&")
        if unknown and (goal or joins):
            break
        if goal:
            goals[goal.id] = goal
        elif not joins:
            unknown += name
        words = words[len(name) :]
    if unknown:
        raise no_such_goal(" ".join(unknown))
    return list(goals.values())


def no_such_goal(name: str) -> NotFound:
    return NotFound(f"There is no goal {shown(name)}; `list` shows their short names.")


def require_live(who: Person, goal: Workflow) -> Workflow:
    """Refuses an archived goal, and says so to anyone who may know its name."""
    if not goal.archived_at:
        return goal
    if not is_admin(who):
        require(who, goal, Role.MEMBER)
    mend = "`unarchive {}` brings it back" if is_admin(who) else "an admin can say `unarchive {}`"
    raise NotFound(f"{goal.name} is archived; {mend.format(goal.slug)}.")


def likeness(words: Words, goal: Workflow, at_least: float = ALIKE) -> int:
    """How well the words spell the goal's slug or name: letters that match, less those that do not.

    It is 0 unless they could be a slip of the fingers for it.
    """
    name, best = as_slug(words), 0
    for spelling in _spellings(goal):
        close = abs(len(spelling) - len(name)) <= MOST_LETTERS_OFF
        if close and (ratio := SequenceMatcher(None, name, spelling).ratio()) >= at_least:
            best = max(best, round((2 * ratio - 1) * (len(name) + len(spelling))))
    return best


def sizes_of(words: Words) -> range:
    """The lengths that a name at the start of these words may have, the longest first."""
    return range(min(LONGEST_NAME, len(words)), 0, -1)


def runs_of(words: Words, longest: int) -> list[Words]:
    """Every run of neighbouring words: the earliest first, and of those the longest."""
    return [
        words[start : start + size]
        for start in range(len(words))
        for size in sizes_of(words[start : start + longest])
    ]


def _spellings(goal: Workflow) -> set[str]:
    return {goal.slug, goal.name_as_typed}
