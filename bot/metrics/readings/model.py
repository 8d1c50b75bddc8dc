"""The model of a reading: what adds up and what replaces. Every way in is held to it by `ingest.store`.

- A reading with a time stands beside the others of its day, so amounts add up.
- A reading for a date is that day's figure, and replaces what the day had with the same action
  and labels.
- A file's or a source's day replaces the whole day. Its labelled row spares only other values of the same
  label keys.
- A request that gives a moment again, with other values and no ids, replaces what that moment had.
- A rerun of a step that gives a day's total replaces what the step's earlier runs gave, label set by
  label set.

Only what arrived earlier is replaced, and only by a reading that counts. So which of a day's readings count
follows from their order alone, and Undo is to leave one out and work that out again.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from bot.metrics.readings.labels import keys_of
from bot.spec import Kind
from storage.tables.readings import ReadingState, Restates
from storage.tables.runs import FailureState

# A metric's name, and a day.
Place = tuple[str, date]
# A part of a day that a later reading can replace.
Scope = Hashable
WHOLE_DAY: Scope = ()
# How the id of a source's run starts.
SOURCE_RUN = "pulse-source-"
REPLACEABLE = (ReadingState.COUNTED, ReadingState.SUSPECT, ReadingState.DISMISSED, ReadingState.WAITING)


@dataclass(slots=True, eq=False)
class ReadingRow:
    """A reading, stored or about to be, without the cost of a mapped row. The fields are `Reading`'s."""

    metric: str
    value: float | None
    state: ReadingState
    at: datetime
    day: date
    whole_day: bool
    unavailable: str | None = None
    key: str | None = None
    fingerprint: str | None = None
    run: str | None = None
    action: str | None = None
    labels: str | None = None
    typed_by: str | None = None
    import_id: int | None = None
    source: str | None = None
    restates: Restates | None = None
    replaced_by: int | None = None
    former_state: ReadingState | None = None
    failure_state: FailureState | None = None
    id: int = 0
    # Its sender gave the time of day. This alone is not stored.
    timed: bool = False

    @property
    def place(self) -> Place:
        return self.metric, self.day

    @property
    def is_fetched(self) -> bool:
        return (self.run or "").startswith(SOURCE_RUN)

    @property
    def is_of_a_table(self) -> bool:
        """Whether it is a row of a file or a source, which gives each of its days in full."""
        return bool(self.import_id) or (self.whole_day and self.is_fetched)

    @property
    def own_state(self) -> ReadingState:
        """The state that it has while nothing replaces it."""
        if self.state is ReadingState.REPLACED:
            return self.former_state or ReadingState.COUNTED
        return self.state

    @property
    def moment(self) -> Scope:
        return Restates.MOMENT, self.metric, self.at, self.action, self.labels

    @property
    def scopes(self) -> tuple[Scope, ...]:
        """The parts of its day that it lies in."""
        own = ("labels", self.labels), ("action", self.action, self.labels), self.moment, self._of_source
        return WHOLE_DAY, *own

    @property
    def _of_source(self) -> Scope:
        return Restates.SOURCE, self.source, self.labels

    def claim(self, kind: Kind) -> Scope | None:
        """The part of its day that it replaces."""
        if self.is_of_a_table and not self.labels:
            return WHOLE_DAY
        if self.whole_day:
            # A table knows no actions, nor do they split a level. A rate of no one action is the rate of all.
            whole = self.is_of_a_table or kind is Kind.LEVEL or (kind is Kind.RATE and self.action is None)
            return ("labels", self.labels) if whole else ("action", self.action, self.labels)
        if self.restates is Restates.MOMENT:
            return self.moment
        return self._of_source if self.restates else None


def successors(day: Sequence[ReadingRow], kind: Kind) -> dict[ReadingRow, ReadingRow]:
    """Of a day's readings, given in their order of arrival: which are replaced, and by which."""
    claimed_at: dict[Scope, int] = {}
    # By their label keys: the tables that split the day. Any other split holds the same amounts again.
    split_at: dict[frozenset[str], int] = {}
    found = {}
    for position, each in reversed(list(enumerate(day))):
        scopes = each.scopes
        if each.is_of_a_table and kind is Kind.COUNT:
            # A job that knows nothing of a table's labels still corrects its days.
            scopes += (("action", None, None),)
        later = [claimed_at[scope] for scope in scopes if scope in claimed_at]
        later += [at for keys, at in split_at.items() if keys != keys_of(each.labels)]
        if later:
            found[each] = day[min(later)]
        if each.own_state is ReadingState.COUNTED and (claim := each.claim(kind)) is not None:
            claimed_at[claim] = position
            if each.is_of_a_table and each.labels:
                split_at[keys_of(each.labels)] = position
    return found
