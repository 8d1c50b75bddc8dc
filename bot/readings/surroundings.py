"""What is already stored around a long list of readings, read once and not once for each of them."""

from collections.abc import Sequence
from enum import Enum, auto

from sqlmodel import Session, col, func, select

from bot.readings.suspicion import SMALLEST_USUAL, SUSPECT_SHARE
from storage.tables import Reading, ReadingState, Workflow


class Bearing(Enum):
    # It surely repeats nothing, replaces nothing and is no collapse.
    NONE = auto()
    REPEAT = auto()
    CORRECTION_OR_FALL = auto()


class Surroundings:
    def __init__(self, tx: Session, workflow: Workflow, readings: Sequence[Reading]) -> None:
        ours = col(Reading.workflow_id) == workflow.id
        measured = ours, col(Reading.metric).in_({each.metric for each in readings})
        same_key = col(Reading.key).in_({each.key for each in readings if each.key})
        self._keys = set(tx.exec(select(Reading.key).where(ours, same_key)))
        same_time = select(Reading.metric, Reading.at, Reading.value).where(
            *measured, col(Reading.at).in_({each.at for each in readings})
        )
        standing = tx.exec(same_time.where(Reading.state != ReadingState.REPLACED))
        self._values = {(metric, at): value for metric, at, value in standing}
        same_day = col(Reading.day).in_({each.day for each in readings if each.whole_day})
        self._days = set(
            tx.exec(select(col(Reading.metric), col(Reading.day)).where(*measured, same_day).distinct())
        )
        largest = select(Reading.metric, func.max(Reading.value)).where(*measured).group_by(Reading.metric)
        self._largest = {metric: value or 0 for metric, value in tx.exec(largest)}

    def take_in(self, reading: Reading, *, timed: bool) -> Bearing:
        bearing = self._bearing(reading, timed=timed)
        self._keys.add(reading.key)
        self._values[reading.metric, reading.at] = reading.value
        self._days.add((reading.metric, reading.day))
        self._largest[reading.metric] = max(self._largest.get(reading.metric, 0), reading.value or 0)
        return bearing

    def _bearing(self, reading: Reading, *, timed: bool) -> Bearing:
        if reading.key and reading.key in self._keys:
            return Bearing.REPEAT
        if timed and not reading.key and (reading.metric, reading.at) in self._values:
            is_same = self._values[reading.metric, reading.at] == reading.value
            return Bearing.REPEAT if is_same else Bearing.CORRECTION_OR_FALL
        largest = self._largest.get(reading.metric, 0)
        is_low = reading.value is not None and abs(reading.value) <= SUSPECT_SHARE * largest
        shares_its_day = reading.whole_day and (reading.metric, reading.day) in self._days
        if shares_its_day or (is_low and largest >= SMALLEST_USUAL):
            return Bearing.CORRECTION_OR_FALL
        # The store keeps a NUL as another character, so such a key is left for it to compare.
        return Bearing.NONE if {"\0", "\ufffd"}.isdisjoint(reading.key or "") else Bearing.REPEAT
