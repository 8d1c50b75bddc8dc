"""A breakdown by label, in sentences."""

from collections.abc import Sequence
from statistics import fmean

from bot.lib import phrases
from bot.metrics.breakdown import Breakdown, Change, Part
from bot.metrics.usual import are_whole
from bot.metrics.usual_text import estimate
from bot.spec import Kind, MetricSpec

MOST_KEYS, MOST_VALUES = 2, 3
# A shorter value may be a code, such as "us" or "ios", which a capital would spoil.
SHORTEST_WORD = 4


class LabelText:
    def __init__(self, metric: MetricSpec, change: Change, found: Sequence[Breakdown]) -> None:
        self._metric, self._way, self._found = metric, change.way, found
        days = list(change.expected)[-1 if metric.kind is Kind.LEVEL else 0 :]
        self._total = fmean(change.totals[day] - change.expected[day] for day in days)
        self._is_average = len(days) > 1
        self._is_whole = metric.kind is not Kind.RATE and are_whole(change.totals.values())

    def sentences(self) -> list[str]:
        said: list[str] = []
        telling = [each for each in self._found if each.parts and each.parts[0].is_clear]
        for key, parts, _ in telling[:MOST_KEYS]:
            clear = [each for each in parts if each.is_clear]
            said += [f"{self._name(key, each)} {self._did(each)}." for each in clear[:MOST_VALUES]]
            if more := len(clear[MOST_VALUES:]):
                said.append(f"By {_words(key)}, {more} more {'stands' if more == 1 else 'stand'} out too.")
        return said or [self._none_stands_out()]

    def _none_stands_out(self) -> str:
        none = f"No {phrases.listed([_words(each.key) for each in self._found], 'or')} stands out"
        if self._way:
            alike = all(each.alike for each in self._found)
            return f"{none}: {'they moved alike' if alike else 'most of them moved'}."
        key, parts, _ = self._found[0]
        if not parts or self._amount(parts[0].figure or 0) == self._amount(parts[0].usual or 0):
            return f"{none}."
        furthest = f"{self._name(key, parts[0])} is the furthest from its own usual"
        return f"{furthest}: it {self._came_to(parts[0])}, which may be chance."

    def _did(self, part: Part) -> str:
        if not self._way or self._metric.kind is Kind.RATE or part.change * self._total <= 0:
            return self._came_to(part)
        own, total = self._amount(abs(part.change)), self._amount(abs(self._total))
        is_all = own == total or abs(part.change) > abs(self._total)
        change = f"the {'missing' if self._total < 0 else 'extra'} {total}{' a day' * self._is_average}"
        said = f"accounts for {'all' if is_all else own} of {change}"
        has_more_to_say = is_all or part.figure is None or part.usual is None
        return f"{said}: it {self._came_to(part)}" if has_more_to_say else said

    def _came_to(self, part: Part) -> str:
        if part.usual is None:
            return f"is new, at {self._amount(part.figure or 0)}"
        usual = f"against a usual {self._amount(part.usual)}"
        if part.figure is None:
            return f"had no reading, {usual}"
        moved = "averaged" if self._is_average else "fell to" if part.change < 0 else "rose to"
        return f"{moved} {self._amount(part.figure)}, {usual}"

    def _name(self, key: str, part: Part) -> str:
        value = part.value
        if value is None:
            return f"The part with no {_words(key)}"
        if len(self._found) == 1 and value.isalpha() and len(value) >= SHORTEST_WORD:
            return value.capitalize() if value.islower() else value
        return f"{_words(key).capitalize()} “{value}”"

    def _amount(self, value: float) -> str:
        return estimate(round(value) if self._is_whole and abs(value) >= 1 else value, self._metric)


def _words(key: str) -> str:
    return key.replace("_", " ")
