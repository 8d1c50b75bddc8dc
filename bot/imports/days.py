"""Turns a file's rows into one figure a day, and into each day's labelled parts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from itertools import pairwise
from statistics import fmean

from bot.imports.choices import Choice, Choices, Question
from bot.imports.label_columns import NO_LABELS, LabelColumns, Split
from bot.lib import phrases
from bot.lib.numbers import LARGEST, tidy
from bot.metrics.readings import labels
from bot.spec import Kind
from pulse.errors import Refusal

LAST, SUM, MEAN = "last", "sum", "mean"
USUAL = {Kind.LEVEL: LAST, Kind.COUNT: SUM, Kind.RATE: MEAN}
COMBINED: dict[str, tuple[str, Callable[[list[float]], float]]] = {
    LAST: ("Take the last of each day", lambda values: values[-1]),
    SUM: ("Add up each day", lambda values: float(sum(Decimal(str(each)) for each in values))),
    MEAN: ("Average each day", fmean),
}
WORDS = {LAST: "last", SUM: "sum", MEAN: "average"}
TOTALS = ("total", "totals", "grand total", "subtotal", "all")

# As in bot.metrics.readings.time_series, which a process that only reads a file would be slow to import.
Series = list[tuple[date, float]]
Timed = list[tuple[datetime, float]]
# Each day's figure for each label set.
Parts = dict[date, dict[str, float]]
# A day's rows of one label set, oldest first.
Groups = dict[tuple[date, str], Timed]


@dataclass
class Days:
    days: Series
    notes: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    parts: Parts = field(default_factory=dict)


def to_days(timed: Timed, columns: LabelColumns, kind: Kind, choices: Choices) -> Days:
    """Takes the labels that a person chose, or else the first that leave every day's figure as it is."""
    given = choices.given.get(Choice.LABELS)
    split = columns.named(given) if given else ()
    groups = _grouped(timed, columns.label_sets(split) if split else [labels.UNLABELLED] * len(timed))
    way = _way_to_combine(groups, kind, choices) if len(groups) < len(timed) else LAST
    found = _combined(groups, way, kind, split)
    if any(abs(value) > LARGEST for _, value in found.days):
        raise Refusal("A day adds up to too large a number; use a bigger unit, so that it stays within 1e15.")
    offered = _within_limits(columns, [] if given else found.notes)
    for each in [] if given else filter(columns.is_plain, offered):
        labelled = _combined(_grouped(timed, offered[each]), way, kind, each)
        if [tidy(value) for _, value in labelled.days] == [tidy(value) for _, value in found.days]:
            split, found.columns, found.parts = each, labelled.columns, labelled.parts
            break
    if splits := [*offered, *[split] * bool(split)]:
        answers = {",".join(each): phrases.trimmed(phrases.listed(each), 70) for each in splits}
        answers[NO_LABELS], asks = "No labels", "Which columns split a day into parts?"
        chosen = ",".join(split) or NO_LABELS
        choices.settled.append(Question(about=Choice.LABELS, asks=asks, answers=answers, chosen=chosen))
    found.notes += _totals_among(found)
    return found


def _within_limits(columns: LabelColumns, notes: list[str]) -> dict[Split, list[str]]:
    """The splits on offer that could be stored, with each row's label set."""
    found, why_not = {}, None
    for split in columns.offered():
        try:
            found[split] = columns.label_sets(split)
        except Refusal as refusal:
            why_not = refusal
    if why_not and not found:
        notes.append(f"It is read without labels. {why_not}")
    return found


def _grouped(timed: Timed, label_sets: Sequence[str]) -> Groups:
    rows = list(zip(timed, label_sets, strict=True))
    newest_first = timed[0][0] > timed[-1][0]
    groups: Groups = defaultdict(list)
    for row, name in sorted(reversed(rows) if newest_first else rows, key=lambda each: each[0][0]):
        groups[row[0].date(), name].append(row)
    return groups


def _combined(groups: Groups, way: str, kind: Kind, split: Split) -> Days:
    """`way` is for the rows of one label set. A day's sets come together as they do in the store."""
    parts: Parts = defaultdict(dict)
    for (day, name), rows in groups.items():
        parts[day][name] = COMBINED[way][1]([value for _, value in rows])
    across = MEAN if kind is Kind.RATE else SUM
    days = [(day, COMBINED[across][1](list(its.values()))) for day, its in parts.items()]
    found, rows_read = (
        Days(days, [], list(split), dict(parts) if split else {}),
        sum(map(len, groups.values())),
    )
    if len(days) < rows_read:
        how = f"each day is the {WORDS[across if split else way]} of its {'parts' if split else 'rows'}"
        if split and len(groups) < rows_read:
            how += f", and each part the {WORDS[way]} of its rows"
        found.notes.append(f"{rows_read:,} rows fall on {phrases.counted(len(days), 'day')}; {how}.")
    return found


def _way_to_combine(groups: Groups, kind: Kind, choices: Choices) -> str:
    """How a day's rows become one value. Two levels with no times may be a correction or parts: it asks."""
    clashes = (a for rows in groups.values() for (a, x), (_, y) in pairwise(rows) if x != y)
    timeless = all(moment.time() == time() for rows in groups.values() for moment, _ in rows)
    clash = next(clashes, None) if kind is Kind.LEVEL and timeless else None
    which = phrases.full_day(clash) if clash else "A day"
    asks = f"{which} has several rows. Is its value the last of them, their sum or their mean?"
    answers = {way: label for way, (label, _) in COMBINED.items()}
    return choices.settle(Choice.SAME_DAY, asks, answers, None if clash else USUAL[kind])


def _totals_among(found: Days) -> Iterator[str]:
    sets = {name for parts in found.parts.values() for name in parts}
    values = {value for name in sets for value in labels.decoded(name).values()}
    if totals := sorted(each for each in values if each.lower() in TOTALS):
        yield f"The rows labelled “{totals[0]}” count as one more part; if they are totals, delete them."
