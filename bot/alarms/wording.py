"""Alarms in words."""

from collections.abc import Callable, Sequence
from datetime import datetime

from bot import clock, phrases
from bot.alarms.running import RUNS_COMPARED
from bot.alarms.survey import facts_of
from bot.decisions.models import OWN
from bot.goals.lookup import spec_of, unit_of
from bot.spec import MetricSpec, WorkflowSpec
from bot.status.sentence import target
from bot.workflows.plan import starts_any
from storage.tables import Alarm, AlarmKind, Decision, Workflow

UNMEASURED = (AlarmKind.STALE, AlarmKind.NOT_MEASURED)
SILENCES = (*UNMEASURED, AlarmKind.NO_RUN, AlarmKind.STUCK)
HEADLINES = {
    AlarmKind.NOT_MEASURED: "is not being measured",
    AlarmKind.STALE: "is no longer being measured",
    AlarmKind.NO_RUN: "has gone quiet",
    AlarmKind.FAILING: "keeps failing",
    AlarmKind.STUCK: "is stuck",
    AlarmKind.BREACH: "is out of bounds",
}
MEASURE_IT = "Check the step that measures it. Meanwhile, the number can be typed in."
ADVICE = {
    AlarmKind.NOT_MEASURED: MEASURE_IT,
    AlarmKind.STALE: MEASURE_IT,
    AlarmKind.NO_RUN: "Check that its schedule is on. If you stopped it on purpose, pause the goal.",
    AlarmKind.FAILING: "Look at the workflow’s log. The next good run ends this alarm.",
    AlarmKind.STUCK: "Check whether it is still running. The next run to finish ends this alarm.",
    AlarmKind.BREACH: "Two readings in a row within the target end this alarm.",
}


def headline(workflow: Workflow, alarm: Alarm) -> str:
    """To follow the goal's name."""
    if alarm.kind in UNMEASURED and alarm.subject != spec_of(workflow).primary:
        return "is missing a supporting number"
    return HEADLINES[alarm.kind]


def account(
    workflow: Workflow,
    alarm: Alarm,
    ago: Callable[[datetime], str] = phrases.ago,
    text: Callable[[str], str] = str,
) -> str:
    """What is wrong. A caller may say how to write a time, and how to keep others' text as text."""
    facts = facts_of(alarm)
    since = ago(facts.since) if facts.since else ""
    metric = spec_of(workflow).metrics.get(alarm.subject, MetricSpec())
    name = text(alarm.subject.replace("_", " "))
    value = text(phrases.amount(facts.value or 0, unit_of(alarm.subject, metric)))
    route = f"The {text(alarm.subject)} route" if alarm.subject else "The workflow"
    detail = text(phrases.cause(facts.detail or "", 300))
    match alarm.kind:
        case AlarmKind.NOT_MEASURED if detail:
            return f"The workflow could not measure {name}: {detail}"
        case AlarmKind.NOT_MEASURED:
            return f"The goal was set {since}, and no reading of {name} has arrived."
        case AlarmKind.STALE:
            of = "" if name in value else f" of {name}"
            return f"The last reading{of}, {value}, was {since}. {since_the_last(alarm)}".rstrip()
        case AlarmKind.NO_RUN if facts.expected:
            last = f"last ran {since}" if since else f"was due {ago(facts.expected)}, and has never run"
            return f"{route} has missed its schedule: it {last}."
        case AlarmKind.NO_RUN:
            return f"{route} last ran {since}." if since else f"{route} has never reported a run."
        case AlarmKind.FAILING:
            how_many = f"{facts.count}{' or more' * (facts.count == RUNS_COMPARED)}"
            return f"{route} failed {how_many} times in a row" + (f": {detail}" if detail else ".")
        case AlarmKind.STUCK:
            return f"{route} started a run {since}, and it has not ended."
        case AlarmKind.BREACH:
            bound = text(target(alarm.subject, metric, clock.today(workflow.timezone)) or "its target")
            return f"Two readings in a row of {name} went beyond {bound}, most recently {value}."


def since_the_last(alarm: Alarm) -> str:
    """What has happened since the last reading of a metric that is not measured, if anything."""
    facts = facts_of(alarm)
    if facts.doubted is not None:
        return f"What came since fell to {phrases.amount(facts.doubted)}, and is suspect."
    green = f"Since then, {phrases.counted(facts.count, 'run')} succeeded without measuring it."
    return green if facts.count else ""


def advice(workflow: Workflow, alarm: Alarm, decisions: Sequence[Decision]) -> str:
    """The one thing to do. A silence may have a cause that Pulse knows, such as one of its `decisions`."""
    spec = spec_of(workflow)
    is_silence = alarm.kind in SILENCES and not facts_of(alarm).detail
    if is_silence and any(
        each.blocking and not each.closed_at and each.asker not in OWN for each in decisions
    ):
        return "It may be waiting: it has asked a question that blocks its work, and has no answer yet."
    if is_silence and alarm.kind in UNMEASURED and workflow.held_at and starts_any(spec):
        return "It is on hold, so no run of mine measures it. Its owner can resume it."
    if is_silence and alarm.kind in UNMEASURED and is_typed_in(spec):
        return "Type the next reading in."
    return ADVICE[alarm.kind]


def is_typed_in(spec: WorkflowSpec) -> bool:
    """A goal with a number, of which no runs are expected."""
    return bool(spec.primary) and spec.no_run_after is None and not (spec.schedules or spec.steps)


def ending(alarm: Alarm) -> str:
    name = alarm.subject.replace("_", " ")
    route = f" of the {alarm.subject} route" if alarm.subject else ""
    if alarm.dropped:
        return f"Closed, because {alarm.dropped}."
    return {
        AlarmKind.NOT_MEASURED: f"Readings of {name} are arriving.",
        AlarmKind.STALE: f"Readings of {name} are arriving again.",
        AlarmKind.NO_RUN: f"Runs{route} are arriving{' again' if facts_of(alarm).since else ''}.",
        AlarmKind.FAILING: f"Runs{route} are succeeding again.",
        AlarmKind.STUCK: f"Runs{route} are finishing again.",
        AlarmKind.BREACH: f"Readings of {name} are back within the target.",
    }[alarm.kind]
