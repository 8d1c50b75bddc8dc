"""Applies the test for a value that is too odd to be true to single readings, as they arrive.

It sees only readings with no labels, on either side of a comparison.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import date, datetime
from functools import cached_property
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col

from bot.lib import clock
from bot.metrics.anomalies import COLLAPSE, LEAP, falls, leaps
from bot.metrics.readings import day_sums, time_series
from bot.metrics.readings.labels import UNLABELLED
from bot.metrics.readings.model import ReadingRow
from bot.spec import Kind
from storage.queries import rows
from storage.tables import Reading, ReadingState, Workflow

COMPARED_WITH = 7
FEWEST_COMPARED = 3
WEEKS_COMPARED = 3
# What is older hardly bears on a status, and a jump back then would put all that followed in doubt.
CHECKED_FOR = 200 * clock.DAY
# How many labelled readings are passed over in search of others, so that a million cost no more.
MOST_PASSED_OVER = 3_000
_UP_TO = (
    time_series.newest_first(
        col(Reading.workflow_id) == bindparam("workflow"),
        col(Reading.metric) == bindparam("metric"),
        col(Reading.state) == ReadingState.COUNTED,
        col(Reading.at) <= bindparam("at"),
    )
    .with_only_columns(col(Reading.at), col(Reading.day), col(Reading.value), col(Reading.labels))
    .limit(bindparam("most"))
)


class Detector:
    def __init__(self, tx: Session, workflow: Workflow, metric: str, kind: Kind) -> None:
        self._tx, self._workflow, self._metric, self._kind = tx, workflow, metric, kind
        self._today = clock.today(workflow.timezone)
        self._new_days = defaultdict[date, float](float)

    def unbelievable(self, new: Sequence[ReadingRow]) -> list[ReadingRow]:
        """The new readings that are too far from those before them in time, in whatever order they came."""
        in_order, most = sorted(new, key=lambda each: each.at), 2 * (COMPARED_WITH + len(new))
        if len(new) == 1 and not (new[0].whole_day or new[0].restates):
            # It corrects none of those before it.
            most = COMPARED_WITH
        stored = self._stored(in_order[-1].at, most)
        recent, found = deque[ReadingRow](maxlen=2 * COMPARED_WITH), []
        for each in in_order:
            while stored and stored[-1].at <= each.at:
                recent.append(stored.pop())
            if each.day >= self._today - CHECKED_FOR and self._is_far(each, _before(each, recent)):
                found.append(each)
            else:
                recent.append(each)
                self._new_days[each.day] += abs(each.value or 0)
        return found

    def _stored(self, up_to: datetime, most: int) -> list[Any]:
        """The last readings before a time, newest first."""
        which = {"workflow": self._workflow.id, "metric": self._metric, "at": up_to}
        found = rows(self._tx, _UP_TO, **which, most=most)
        if any(each.labels for each in found):
            found = rows(self._tx, _UP_TO, **which, most=most + MOST_PASSED_OVER)
        return [each for each in found if not each.labels][:most]

    def _is_far(self, reading: ReadingRow, before: list[float]) -> bool:
        value = abs(reading.value or 0)
        if self._kind is Kind.LEVEL:
            if before:
                return leaps(value, before) or falls(value, before, LEAP)
            # With nothing else to go by, a correction downwards is taken for the mending of a slip.
            return leaps(value, [abs(self._days.get(reading.day, 0))])
        # A workflow's single amounts and samples vary more than days do, and do not slip on a keyboard.
        if len(before) < (FEWEST_COMPARED if reading.whole_day or reading.typed_by else COMPARED_WITH):
            return False
        if leaps(value, before):
            # Amounts differ widely, so one is doubted only if it dwarfs every whole day too.
            return self._kind is Kind.RATE or leaps(value, self._figures(self._days_before(reading.day)))
        finished = reading.whole_day and reading.action is None and reading.day < self._today
        if (self._kind is Kind.COUNT and not finished) or len(before) < COMPARED_WITH:
            return False
        # Quiet weekends make no week look steady, so a day is also compared with the same day of other weeks.
        weekdays = [reading.day - weeks * clock.WEEK for weeks in range(1, WEEKS_COMPARED + 1)]
        is_low = value * COLLAPSE <= max(before)
        return is_low and (falls(value, before, COLLAPSE) or falls(value, self._figures(weekdays), COLLAPSE))

    def _days_before(self, day: date) -> list[date]:
        return [each for each in (*self._days, *self._new_days) if each < day]

    def _figures(self, days: Sequence[date]) -> list[float]:
        return [abs(self._days.get(day, self._new_days.get(day, 0))) for day in days]

    @cached_property
    def _days(self) -> dict[date, float]:
        since = self._today - CHECKED_FOR - WEEKS_COMPARED * clock.WEEK
        sums = day_sums.as_read(self._tx, self._workflow, self._metric, since, date.max)
        parts = ((day, each.by_labels().get(UNLABELLED)) for day, each in sums.items())
        return {day: part.figure(self._kind) for day, part in parts if part}


def _before(reading: ReadingRow, recent: deque[ReadingRow]) -> list[float]:
    """The sizes of the last few readings, but for those that this one corrects."""
    if reading.whole_day:
        others = [each for each in recent if each.day != reading.day]
    else:
        others = [each for each in recent if not (reading.restates and each.at == reading.at)]
    return [abs(each.value or 0) for each in others[-COMPARED_WITH:]]
