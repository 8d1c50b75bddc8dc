"""Says what became of readings: what they replaced, and which do not count. Every reply has these words."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlmodel import Session

from bot.lib import phrases
from bot.metrics.readings import entries, labels
from bot.metrics.readings.corrections import kind_of
from bot.metrics.readings.model import REPLACEABLE, Place, ReadingRow
from bot.spec import Kind
from storage.tables import Reading, ReadingState, Workflow

MOST_WARNINGS = 20
NOT_COUNTED = {
    ReadingState.FUTURE: "is dated in the future, so it is stored but not counted",
    ReadingState.SUSPECT: "is far from the readings before it, so it counts only if confirmed in Slack",
    ReadingState.DISMISSED: "is far from the readings before it, so it is stored but not counted",
    ReadingState.WAITING: "comes from a rerun, so it is not counted until the question in Slack is answered",
    ReadingState.REPLACED: "has been replaced by a later one, so it is not counted",
    ReadingState.RETRACTED: "was retracted, so it is not counted",
}


@dataclass
class Tally:
    stored: int = 0
    repeated: int = 0
    warnings: list[str] = field(default_factory=list)


def tally(
    workflow: Workflow,
    new: Sequence[ReadingRow],
    repeated: Sequence[ReadingRow],
    days: Mapping[Place, list[ReadingRow]],
) -> Tally:
    """Sums up a request. `days` are those on which something may have been replaced, as they now are."""
    said = [(each, NOT_COUNTED[each.state]) for each in (*new, *repeated) if each.state in NOT_COUNTED]
    arrived = Counter(each.place for each in new if each.state in REPLACEABLE)
    for place, day in days.items():
        effects = _effects(day, kind_of(workflow, place[0]))
        said += [(each, effects[each.id]) for each in day[len(day) - arrived[place] :] if each.id in effects]
    # An amount with a time replaces nothing, so its day was not read. Its own request may still overlap.
    undated = defaultdict(list)
    for each in new:
        if each.place not in days and each.state is ReadingState.COUNTED:
            undated[each.place].append(each)
    for (metric, _), its in undated.items():
        if overlap := _overlap(its, kind_of(workflow, metric)):
            said.append((its[-1], overlap))
    warnings = [
        f"The reading of {labels.named(each.metric, each.labels)} for {each.day} ({_value(each)}) {what}."
        for each, what in said[:MOST_WARNINGS]
    ]
    if rest := said[MOST_WARNINGS:]:
        uncounted = sum(each.state in NOT_COUNTED for each, _ in rest)
        more = {"not counted": uncounted, "in place of others or beside them": len(rest) - uncounted}
        listed = phrases.listed([f"{many:,} more {what}" for what, many in more.items() if many])
        warnings.append(f"The list has {listed}.")
    return Tally(len(new), len(repeated), warnings)


def effect(tx: Session, workflow: Workflow, reading: Reading) -> str | None:
    """What a stored reading does to its day, if it does not simply count. It goes on from "It"."""
    if reading.state in NOT_COUNTED or not reading.whole_day:
        return NOT_COUNTED.get(reading.state)
    place = reading.metric, reading.day
    day = entries.on_days(tx, workflow, [place], (*REPLACEABLE, ReadingState.REPLACED))[place]
    return _effects(day, kind_of(workflow, reading.metric)).get(reading.id)


def _effects(day: Sequence[ReadingRow], kind: Kind) -> dict[int, str]:
    replaced = defaultdict(list)
    for each in day:
        if each.replaced_by:
            replaced[each.replaced_by].append(each)
    effects = {id: f"replaced {_summary(earlier, kind)}" for id, earlier in replaced.items()}
    counted = [each for each in day if each.state is ReadingState.COUNTED]
    # Whoever gives a day's figure with no action may take it for the whole day.
    attributed, besides = defaultdict(list), []
    for each in counted if kind is Kind.COUNT else []:
        if each.action:
            attributed[each.labels].append(each)
    for each in counted:
        if each.whole_day and not each.action and (others := attributed.get(each.labels)):
            besides.append((each, f"adds to the {_total(others)} that the day has under named actions"))
    if overlap := _overlap(counted, kind):
        besides.append((counted[-1], overlap))
    for each, beside in besides:
        effects[each.id] = ", and ".join(filter(None, [effects.get(each.id), beside]))
    return effects


def _overlap(counted: Sequence[ReadingRow], kind: Kind) -> str | None:
    """What the last of a day's readings adds to that may be the same again: a total, or another split."""
    if kind is Kind.RATE or not any(each.labels for each in counted):
        return None
    if kind is Kind.LEVEL:
        if not all(each.labels for each in counted):
            return None
        last_of_each = {each.labels: each for each in sorted(counted, key=lambda each: each.at)}
        parts: Sequence[ReadingRow] = list(last_of_each.values())
    else:
        parts = counted
    own = labels.keys_of(counted[-1].labels)
    others = [each for each in parts if (own or each.labels) and own.isdisjoint(labels.keys_of(each.labels))]
    keys = sorted({key for each in others for key in labels.keys_of(each.labels)})
    how = f"by {phrases.listed(keys)}" if keys else "with no labels"
    return f"adds to the {_total(others)} that the day has {how}" if others else None


def _summary(readings: Sequence[ReadingRow], kind: Kind) -> str:
    if len(readings) == 1:
        return _value(readings[0])
    if kind is Kind.COUNT:
        return f"{len(readings):,} amounts that came to {_total(readings)}"
    return f"{len(readings):,} readings, the last of them {_value(readings[-1])}"


def _total(readings: Sequence[ReadingRow]) -> str:
    return phrases.amount(sum(each.value or 0 for each in readings))


def _value(reading: ReadingRow) -> str:
    return "could not measure" if reading.value is None else phrases.amount(reading.value)
