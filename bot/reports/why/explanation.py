"""Explains a metric's days, for `why` and for an alarm. It says what coincided, and claims no cause."""

from collections.abc import Sequence
from datetime import date

from sqlmodel import Session

from bot.alarms.survey import facts_of
from bot.forecast import HISTORY
from bot.lib import clock, phrases
from bot.metrics import anomaly_watch, breakdown, usual_ranges
from bot.metrics.anomalies import Shape
from bot.metrics.anomaly_text import Stretch, describe
from bot.metrics.finished_days import finished_days
from bot.metrics.jumps import rebased
from bot.metrics.readings import time_series
from bot.metrics.readings.latest import latest_of
from bot.metrics.readings.time_series import Series
from bot.metrics.usual import FEWEST, Range
from bot.metrics.usual_text import figure, from_to
from bot.reports.why.events import happened
from bot.reports.why.label_text import LabelText
from bot.spec import Kind, MetricSpec
from bot.workflows.queries import metric_named, spec_of
from storage.tables import Alarm, Anomaly, Workflow

# For so long after it, an anomaly is what a bare `why` is about.
RECENT = clock.WEEK
MOST_METRICS = 4
NO_EVENTS = (
    "I know of no failed or missing run, plan change, decision or note from then or the two days before."
)


def answer(tx: Session, workflow: Workflow, name: str, day: date | None) -> list[str]:
    """Answers `why`. With no day, it takes a reading in doubt, a recent anomaly, or the newest day."""
    it = _Metric(tx, workflow, name, day)
    doubted = latest_of(tx, workflow, it.name).suspect
    if doubted and day in (None, doubted.day):
        return it.without_a_figure(doubted.day, it.held_back(doubted.day, doubted.value or 0))
    anomaly = it.anomaly_on(day)
    if anomaly and (day is None or day == anomaly.first_day == anomaly.last_day):
        return [describe(workflow, anomaly), *it.of_anomaly(anomaly, in_full=True)]
    if day := day or max(it.totals, default=None):
        return it.of_day(day, anomaly.first_day if anomaly else day)
    return [f"There is no recent reading of {it.words}, so there is nothing to explain."]


def of_alarm(tx: Session, workflow: Workflow, alarm: Alarm) -> list[str]:
    """What there is to add to an alarm about an unusual number. Nothing for any other alarm."""
    facts = facts_of(alarm)
    if alarm.subject not in spec_of(workflow).metrics:
        return []
    if facts.anomaly:
        return _Metric(tx, workflow, alarm.subject, facts.anomaly.first_day).of_anomaly(facts.anomaly)
    if facts.doubted is None or alarm.closed_at:
        return []
    doubted = latest_of(tx, workflow, alarm.subject).suspect
    events = happened(tx, workflow, doubted.day, doubted.day) if doubted else ""
    return [events] * bool(events)


class _Metric:
    """One metric's finished days, from well before the day that is asked about."""

    def __init__(self, tx: Session, workflow: Workflow, name: str, day: date | None) -> None:
        self._tx, self._workflow, self._today = tx, workflow, clock.today(workflow.timezone)
        self.name, self._metric = metric_named(workflow, name)
        self.words, self._since = self.name.replace("_", " "), (day or self._today) - HISTORY
        self.totals = dict(finished_days(tx, workflow, self.name, self._metric.kind, self._since).days)
        self._anomalies = [each for each in anomaly_watch.recent(tx, workflow) if each.metric == self.name]

    def anomaly_on(self, day: date | None) -> Anomaly | None:
        """The one that holds this day, or else the latest if it is open or recent."""
        for each in reversed(self._anomalies):
            if self._still_holds(each):
                is_recent = not each.ended or each.last_day >= self._today - RECENT
                if each.first_day <= day <= each.last_day if day else is_recent:
                    return each
        return None

    def of_anomaly(self, anomaly: Anomaly | Stretch, *, in_full: bool = False) -> list[str]:
        """Only `in_full` does it say what it looked for and did not find."""
        if not self._still_holds(anomaly):
            return []
        first, last = anomaly.first_day, anomaly.last_day
        days = [day for day in self.totals if first <= day <= last]
        ranges = usual_ranges.following(self._history(first), days, self._metric.kind)
        labels = []
        if ranges and anomaly.shape != Shape.FROZEN:
            expected = {day: each.middle for day, each in ranges.items()}
            labels = self._labels(
                first, expected, 1 if anomaly.value > anomaly.usual else -1, in_full=in_full
            )
        return [*labels, *self._around(first, last, in_full=in_full)]

    def of_day(self, day: date, usual_until: date) -> list[str]:
        if day not in self.totals:
            return self.without_a_figure(day, self._unmeasured(day))
        value, before = self.totals[day], self._history(usual_until)
        days = [each for each in self.totals if usual_until <= each <= day]
        came_to = f"{self._capitalized} came to {self._figure(value)} {phrases.on(day, self._today)}"
        if not (usual := usual_ranges.following(before, days, self._metric.kind).get(day)):
            have = f"that takes {FEWEST} earlier days with a reading, and there {_are(len(before))}"
            return self.without_a_figure(day, f"{came_to}. I cannot yet say what is usual: {have}.")
        way = usual_ranges.way(value, usual)
        return [
            f"{came_to}, {_standing(value, usual, self._metric)}.",
            *self._labels(usual_until, {day: usual.middle}, way, in_full=True),
            *self._around(usual_until, day, in_full=True),
        ]

    def without_a_figure(self, day: date, lead: str) -> list[str]:
        return [lead, *self._around(day, day, in_full=True)]

    def held_back(self, day: date, value: float) -> str:
        reading = f"A reading of {self._figure(value)} for {self.words} {phrases.on(day, self._today)}"
        return f"{reading} is held back as too odd to be true."

    @property
    def _capitalized(self) -> str:
        return self.words[0].upper() + self.words[1:]

    def _figure(self, value: float) -> str:
        return figure(value, self.name, self._metric)

    def _jumps(self, before: date) -> list[date]:
        found = anomaly_watch.jumps(self._anomalies, self._metric.kind, self._metric.direction)
        return [each.first_day for each in found if each.first_day < before]

    def _history(self, first: date) -> Series:
        return rebased(_before(list(self.totals.items()), first), self._metric.kind, self._jumps(first))

    def _still_holds(self, anomaly: Anomaly | Stretch) -> bool:
        """False once its readings have been corrected or left out."""
        return anomaly.first_day <= anomaly.last_day and self.totals.get(anomaly.last_day) == anomaly.value

    def _unmeasured(self, day: date) -> str:
        when = phrases.on(day, self._today)
        so_far = dict(time_series.daily(self._tx, self._workflow, self.name, self._metric.kind, day)).get(day)
        if so_far is None:
            return f"There is no reading of {self.words} {when}."
        came_to = f"{self._capitalized} came to {self._figure(so_far)} so far {when}"
        return f"{came_to}. That can still change, so I do not compare it yet."

    def _labels(self, first: date, expected: dict[date, float], way: int, *, in_full: bool) -> list[str]:
        before, kind = [day for day in self.totals if day < first][-breakdown.HISTORY :], self._metric.kind
        # A jump may have changed the shares for good. A level goes by its latest shares anyway.
        if kind is not Kind.LEVEL and (jumps := self._jumps(first)):
            before = [day for day in before if day >= max(jumps)] or before
        by_labels = time_series.by_labels(self._tx, self._workflow, self.name, kind, before[0], max(expected))
        change = breakdown.Change(kind, self.totals, before, expected, way)
        if found := breakdown.breakdowns(by_labels, change):
            return LabelText(self._metric, change, found).sentences()
        if not in_full:
            return []
        if any(labels for day in expected for labels in by_labels.get(day, ())):
            needed = (
                f"two values of a label, and {breakdown.FEWEST} earlier days with it at the present level"
            )
            return [f"To break it down, I need {needed}."]
        return ["Its readings have no labels to break it down by."]

    def _around(self, first: date, last: date, *, in_full: bool) -> list[str]:
        others = [each for each in spec_of(self._workflow).metrics if each != self.name]
        moves = sorted(filter(None, (self._move_of(each, first, last) for each in others)), reverse=True)
        said = [f"At the same time, {phrases.listed([each for _, each in moves[:MOST_METRICS]])}."] * bool(
            moves
        )
        if others and in_full and not moves:
            said.append("I see no other metric outside its usual range.")
        events = happened(self._tx, self._workflow, first, last) or NO_EVENTS * in_full
        return [*said, events] if events else said

    def _move_of(self, name: str, first: date, last: date) -> tuple[float, str] | None:
        """How far another metric left its range, if it did on most of these days, and that in words."""
        metric = spec_of(self._workflow).metrics[name]
        series = finished_days(self._tx, self._workflow, name, metric.kind, self._since).days
        values = {day: value for day, value in series if first <= day <= last}
        ranges = usual_ranges.following(_before(series, first), list(values), metric.kind) if values else {}
        strays = {day: abs(usual_ranges.stray(values[day], usual)) for day, usual in ranges.items()}
        outside = [day for day, stray in strays.items() if stray > 1]
        if not outside or 2 * len(outside) < len(strays):
            return None
        value, usual = values[outside[-1]], ranges[outside[-1]]
        moved = f"{'fell' if value < usual.middle else 'rose'} to {figure(value, name, metric)}"
        usually = "I expected" if metric.kind is Kind.LEVEL else "usually"
        return strays[outside[-1]], f"{name.replace('_', ' ')} {moved} ({usually} {from_to(usual, metric)})"


def _before(series: Sequence[tuple[date, float]], first: date) -> Series:
    return [each for each in series if each[0] < first]


def _standing(value: float, usual: Range, metric: MetricSpec) -> str:
    between = from_to(usual, metric)
    its_usual = f"its usual range of {between}" if usual.low < usual.high else f"the expected {between}"
    if usual.low <= value <= usual.high:
        return f"within {its_usual}" if usual.low < usual.high else "as expected"
    how_far = "" if usual_ranges.way(value, usual) else "a little "
    return f"{how_far}{'below' if value < usual.low else 'above'} {its_usual}"


def _are(how_many: int) -> str:
    return "is 1" if how_many == 1 else f"are {how_many or 'none'}"
