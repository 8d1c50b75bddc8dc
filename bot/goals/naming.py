"""Finds goals by what people type for them, without reading every goal."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from sqlmodel import Session, col, func, or_, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.goals.lookup import SUFFIX
from bot.validation import nearest
from storage.queries import rows
from storage.tables import Workflow

ALIKE = 0.8
MOST_COMPARED = 100
_WRAPPING = "*_~`\"'“”‘’"
_INVISIBLE = re.compile("[\u200b-\u200d\u2060\ufeff]")
_SPELLINGS = col(Workflow.slug), col(Workflow.name_as_typed)


def bare_words(text: str) -> list[str]:
    words = (
        word.lstrip(_WRAPPING).rstrip(_WRAPPING + ".,:;!?…") for word in _INVISIBLE.sub("", text).split()
    )
    return [word for word in words if word]


def as_slug(words: Sequence[str]) -> str:
    return "-".join(words).lower().replace("’", "'").removesuffix(SUFFIX)


def called(tx: Session, among: SelectOfScalar[Workflow], names: Collection[str]) -> dict[str, int]:
    """The ids of the goals that bear these: as a slug, or as a name that no two share."""
    matching = among.where(or_(*(each.in_(names) for each in _SPELLINGS)))
    found = rows(tx, matching.with_only_columns(col(Workflow.id), *_SPELLINGS))
    bearers = Counter(name for _, _, name in found)
    # A goal called 2027 must not swallow a reading of 2027.
    by_name = {
        name: id for id, _, name in found if name in names and bearers[name] == 1 and not name.isdigit()
    }
    return by_name | {slug: id for id, slug, _ in found}


def is_a_near_miss(tx: Session, among: SelectOfScalar[Workflow], word: str) -> bool:
    """One slip of the fingers leaves a word its first two letters or its last two, and about its length."""
    word = word.lower()
    for spelling in _SPELLINGS:
        ends_alike = spelling.startswith(word[:2], autoescape=True) | spelling.endswith(
            word[-2:], autoescape=True
        )
        off_by = func.abs(func.length(spelling) - len(word))
        alike = select(spelling).correlate(None).where(ends_alike, off_by <= len(word) // 2)
        query = among.with_only_columns(spelling).where(
            spelling.in_(alike.order_by(off_by).limit(MOST_COMPARED))
        )
        if nearest(word, (each for (each,) in rows(tx, query)), cutoff=ALIKE):
            return True
    return False
