"""The kinds of alarm, each with all its words and buttons.

A new kind is a member of `AlarmKind`, an entry in `KINDS`, and a check that puts it in `Survey.found`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto

from bot.alarms.survey import RUNS_COMPARED, Facts, facts_of
from bot.lib import phrases
from bot.metrics.anomalies import Shape
from bot.metrics.readings.doubts import MOST_COUNTED
from bot.runs.usual_runs import Oddity, Way
from storage.tables import Alarm, AlarmKind


class Button(Enum):
    """What an alarm's own button does. Every alarm also has Snooze and Pause."""

    VOUCH = auto()
    REJECT = auto()
    NEW_NORMAL = auto()
    # Shown only for a run whose report may have come while Pulse was down.
    CONFIRM_RUN = auto()
    TYPE_READING = auto()


@dataclass(frozen=True)
class Terms:
    """An alarm's facts as its sentences write them."""

    facts: Facts
    # Its subject, read as a metric and as a route.
    metric: str
    route: str
    # The start of a sentence about the route.
    the_route: str
    target: str
    since: str
    since_the_last: str
    detail: str
    anomaly: str
    amount: Callable[[float | None], str]
    ago: Callable[[datetime], str]


@dataclass(frozen=True)
class Kind:
    # To follow the name of the job or the goal.
    headline: str
    # What is wrong, and the one thing to do.
    account: Callable[[Terms], str]
    advice: str
    # It may use {metric}, {of_route} and {again}.
    ending: str
    buttons: Mapping[Button, str] = field(default_factory=dict)
    headline_after_downtime: str | None = None
    # For trouble that was over before an alarm could open.
    headline_when_past: str | None = None
    # Its subject is a route, and not a metric.
    of_a_route: bool = False
    # Something that was expected has not come.
    is_silence: bool = False


def _unusual(it: Terms) -> str:
    odd = it.amount(it.facts.doubted)
    of = "" if it.metric in odd else f" for {it.metric}"
    before = "" if it.facts.value is None else f", after {it.amount(it.facts.value)},"
    if (count := it.facts.count) > 1:
        several = f"{count}{' or more' * (count >= MOST_COUNTED)} readings of {it.metric}"
        return f"{several} are far from the usual, most recently {odd}. Are they real?"
    return f"A reading of {odd}{of}{before} is far from the usual. Is it real?"


def _not_measured(it: Terms) -> str:
    if it.detail:
        often = f" {it.facts.count:,} times" * (it.facts.count > 1)
        return (
            f"{'I' if it.facts.fetched else 'The workflow'} could not measure {it.metric}{often}: {it.detail}"
        )
    never = f"The goal was set {it.since}, and no reading of {it.metric} has arrived."
    return f"{never} {it.since_the_last}".rstrip()


def _stale(it: Terms) -> str:
    value = it.amount(it.facts.value)
    of = "" if it.metric in value else f" of {it.metric}"
    return f"The last reading{of}, {value}, was {it.since}. {it.since_the_last}".rstrip()


def _no_run(it: Terms) -> str:
    if it.facts.lost_at:
        due = f"{it.the_route} was due {it.ago(it.facts.lost_at)}"
        return f"{due}, but I was down around then and may have missed its report. Did it run?"
    if expected := it.facts.expected:
        last = f"last ran {it.since}" if it.since else f"was due {it.ago(expected)}, and has never run"
        return f"{it.the_route} has missed its schedule: it {last}."
    return f"{it.the_route} last ran {it.since}." if it.since else f"{it.the_route} has never reported a run."


def _failing(it: Terms) -> str:
    facts = it.facts
    if facts.among:
        when = f"{facts.count} of its last {facts.among} runs"
    elif facts.count == 1:
        when = it.since
    else:
        when = f"{facts.count}{' or more' * (facts.count >= RUNS_COMPARED)} times"
        when += "" if facts.alone else " in a row"
    which = f"A run of {it.route or 'the workflow'}" if facts.alone else it.the_route
    return f"{which} failed {when}" + (f": {it.detail}" if it.detail else ".")


def _stuck(it: Terms) -> str:
    started = f"{it.the_route} started a run {it.since}"
    if it.facts.down:
        return f"{started}, but I was down and may have missed its end. Did it finish?"
    return f"{started}, and it has not ended."


def _breach(it: Terms) -> str:
    last = it.amount(it.facts.value)
    if it.facts.count == 1:
        return f"A reading of {it.metric} went beyond {it.target}: {last}, {it.since}."
    if it.facts.count:
        several = f"{it.facts.count:,} readings of {it.metric}"
        return f"{several} went beyond {it.target}, most recently {last}, {it.since}."
    return f"Two readings in a row of {it.metric} went beyond {it.target}, most recently {last}."


def _unusual_run(it: Terms) -> str:
    how = " It ".join(map(_oddity, it.facts.oddities))
    if it.facts.count > 1:
        return f"{it.the_route} had {it.facts.count:,} unusual runs in a row. The last {how}"
    return f"{it.the_route} reported a success {it.since}, but the run {how}"


def _oddity(odd: Oddity) -> str:
    if odd.way is Way.COSTLY:
        return f"cost ${odd.figure:,.2f}, against a usual ${odd.usual:,.2f}."
    took, usual = (phrases.span(timedelta(seconds=each)) for each in (odd.figure, odd.usual))
    took = "under a second" if odd.figure < 1 else "only " * (odd.way is Way.SHORT) + took
    return f"took {took}, against a usual {usual}."


_MEASURE_IT = "Check the step that measures it. Meanwhile, the number can be typed in."
_IS_IT_REAL = {
    Button.VOUCH: "It’s real",
    Button.REJECT: "The source is broken",
    Button.NEW_NORMAL: "This is the new normal",
}
_TYPE_IT = {Button.TYPE_READING: "Type a reading"}

KINDS = {
    AlarmKind.UNUSUAL: Kind(
        "has a reading in doubt",
        _unusual,
        advice="Until someone says whether it is real, I do not trust this number.",
        ending="That reading is no longer in doubt.",
        buttons=_IS_IT_REAL,
    ),
    AlarmKind.NOT_MEASURED: Kind(
        "is not being measured",
        _not_measured,
        advice=_MEASURE_IT,
        ending="Readings of {metric} are arriving.",
        buttons=_TYPE_IT,
        headline_when_past="was not measured for a while",
        is_silence=True,
    ),
    AlarmKind.STALE: Kind(
        "is no longer being measured",
        _stale,
        advice=_MEASURE_IT,
        ending="Readings of {metric} are arriving again.",
        buttons=_TYPE_IT,
        is_silence=True,
    ),
    AlarmKind.NO_RUN: Kind(
        "has gone quiet",
        _no_run,
        advice="Check that its schedule is on. If you stopped it on purpose, pause the goal.",
        ending="Runs{of_route} are arriving{again}.",
        buttons={Button.CONFIRM_RUN: "It ran"},
        headline_after_downtime="may have missed a run",
        of_a_route=True,
        is_silence=True,
    ),
    AlarmKind.FAILING: Kind(
        "keeps failing",
        _failing,
        advice="Look at the workflow’s log. The next good run ends this alarm.",
        ending="Runs{of_route} are succeeding again.",
        headline_when_past="had a failed run",
        of_a_route=True,
    ),
    AlarmKind.STUCK: Kind(
        "is stuck",
        _stuck,
        advice="Check whether it is still running. The next run to finish ends this alarm.",
        ending="Runs{of_route} are finishing again.",
        buttons={Button.CONFIRM_RUN: "It finished"},
        headline_after_downtime="may be stuck",
        of_a_route=True,
        is_silence=True,
    ),
    AlarmKind.BREACH: Kind(
        "is out of bounds",
        _breach,
        advice="Two readings in a row within the target end this alarm.",
        ending="Readings of {metric} are back within the target.",
        headline_when_past="was out of bounds",
    ),
    AlarmKind.UNUSUAL_RUN: Kind(
        "had an unusual run",
        _unusual_run,
        advice="Check in the workflow’s log what the run did. The next usual run ends this alarm.",
        ending="Runs{of_route} are back to the usual.",
        buttons={each: _IS_IT_REAL[each] for each in (Button.VOUCH, Button.NEW_NORMAL)},
        of_a_route=True,
    ),
}
# `unusual` speaks in these words of days that are counted, and in its own of a reading that is held back.
_CHANGED = Kind(
    "has an unusual change",
    lambda it: it.anomaly,
    advice="If it is real, I will say when it is back. If it is the new normal, I go by it from now on.",
    ending="Readings of {metric} are back to the usual.",
    buttons=_IS_IT_REAL,
)
_BY_SHAPE: dict[str, Kind] = {
    Shape.WORSE: _CHANGED,
    Shape.TOO_ODD: replace(
        _CHANGED, headline="has a number in doubt", account=lambda it: f"{it.anomaly} Is it real?"
    ),
    Shape.FROZEN: replace(
        _CHANGED,
        headline="has a number that stopped changing",
        advice="Check that its source is not serving an old figure.",
        ending="Readings of {metric} are changing again.",
    ),
}
RUN_ALARMS = {name for name, kind in KINDS.items() if kind.of_a_route}
UNMEASURED = {name for name, kind in KINDS.items() if kind.is_silence and not kind.of_a_route}


def kind_of(alarm: Alarm) -> Kind:
    anomaly = facts_of(alarm).anomaly if alarm.kind is AlarmKind.UNUSUAL else None
    return _BY_SHAPE[anomaly.shape] if anomaly else KINDS[alarm.kind]
