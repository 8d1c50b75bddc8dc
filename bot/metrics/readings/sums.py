"""One day of a metric, added up: as a whole, and for each label set."""

from dataclasses import dataclass
from datetime import datetime
from math import fsum
from typing import NamedTuple

from pydantic_core import from_json, to_json

from bot.metrics.readings.labels import UNLABELLED, keys_of
from bot.spec import Kind


class Part(NamedTuple):
    """The readings of one label set that count."""

    counted: int
    total: float
    last: float
    # As a Unix time.
    last_at: float

    def figure(self, kind: Kind) -> float:
        if kind is Kind.LEVEL:
            return self.last
        return self.total if kind is Kind.COUNT else self.total / self.counted


@dataclass(slots=True)
class Sum:
    """The fields are `DaySum`'s. All but `listed` are of the readings that count, whatever their labels."""

    listed: int = 0
    counted: int = 0
    total: float = 0.0
    # The level at the day's end: its last reading with no labels, or else the sum of each set's last.
    last: float | None = None
    last_at: datetime | None = None
    # None for a day with no labels. It stays JSON until it is needed, which most figures never do.
    parts: str | dict[str, Part] | None = None

    def figure(self, kind: Kind) -> float:
        """A level's last, a count's sum, a rate's mean."""
        if kind is Kind.LEVEL:
            return self.last or 0.0
        if kind is Kind.COUNT:
            return self.total
        whole = self.by_labels().get(UNLABELLED) if self.parts else None
        return whole.figure(kind) if whole else self.total / self.counted

    def by_labels(self) -> dict[str, Part]:
        if isinstance(self.parts, str):
            self.parts = {name: Part._make(each) for name, each in from_json(self.parts).items()}
        if self.parts is not None:
            return self.parts
        if self.last is None or self.last_at is None:
            return {}
        return {UNLABELLED: Part(self.counted, self.total, self.last, self.last_at.timestamp())}

    def add(self, value: float, at: datetime, label_set: str | None) -> None:
        """Counts a reading. Of two for one moment, the later added is the last. Call `close` afterwards."""
        if label_set or self.parts:
            self.parts = parts = self.by_labels()
            name, moment = label_set or UNLABELLED, at.timestamp()
            counted, total, last, last_at = parts.get(name) or (0, 0.0, value, moment)
            if moment >= last_at:
                last, last_at = value, moment
            parts[name] = Part(counted + 1, total + value, last, last_at)
        self.counted += 1
        self.total += value
        if self.last_at is None or at >= self.last_at:
            self.last, self.last_at = value, at

    def close(self) -> None:
        """Works out the level of a day whose label sets have changed."""
        if isinstance(self.parts, dict):
            whole = self.parts.get(UNLABELLED)
            # Rounded, or 0.1 and 0.2 would be over a limit of 0.3.
            summed = float(f"{fsum(each.last for each in self.parts.values()):.15g}")
            self.last = whole.last if whole else summed

    def fill_from(self, before: "Sum") -> None:
        """Gives a level's unread label sets their earlier value, unless it is now split otherwise."""
        own, earlier = self.by_labels(), before.by_labels()
        if {keys_of(name) for name in own if name} & {keys_of(name) for name in earlier}:
            self.parts = earlier | own
            self.close()

    def as_stored(self) -> dict[str, object]:
        parts = to_json(self.parts).decode() if isinstance(self.parts, dict) else self.parts
        return {name: getattr(self, name) for name in self.__slots__} | {"parts": parts}
