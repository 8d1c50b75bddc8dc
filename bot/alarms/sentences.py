"""Alarms in words."""

from collections.abc import Callable, Sequence
from datetime import datetime

from bot.alarms.failure_checks import FAILURES_AMONG_THEM, LAST_RUNS
from bot.alarms.run_checks import RUNS_COMPARED
from bot.alarms.survey import Facts, facts_of
from bot.decisions.models import OWN
from bot.lib import clock, phrases
from bot.metrics.status.sentence import target
from bot.spec import MetricSpec, WorkflowSpec
from bot.spec.plan import starts_any
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Alarm, AlarmKind, Decision, Workflow

UNMEASURED = (AlarmKind.STALE, AlarmKind.NOT_MEASURED)
SILENCES = (*UNMEASURED, AlarmKind.NO_RUN, AlarmKind.STUCK)
HEADLINES = {
    AlarmKind.UNUSUAL: "has a reading in doubt",
    AlarmKind.NOT_MEASURED: "is not being measured",
    AlarmKind.STALE: "is no longer being measured",
    AlarmKind.NO_RUN: "has gone quiet",
    AlarmKind.FAILING: "keeps failing",
    AlarmKind.STUCK: "is stuck",
    AlarmKind.BREACH: "is out of bounds",
}
MEASURE_IT = "Check the step that measures it. Meanwhile, the number can be typed in."
ADVICE = {
    AlarmKind.UNUSUAL: "Until someone says whether it is real, I do not trust this number.",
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
    facts = facts_of(alarm)
    if alarm.kind is AlarmKind.FAILING and facts.count == 1:
        return "had a failed run"
    if facts.down and alarm.kind not in UNMEASURED:
        return "may have missed a run" if alarm.kind is AlarmKind.NO_RUN else "may be stuck"
    return HEADLINES[alarm.kind]


def account(
    workflow: Workflow,
    alarm: Alarm,
    ago: Callable[[datetime], str] = phrases.ago,
    text: Callable[[str], str] = str,
    room: int = 300,
) -> str:
    """What is wrong. A caller may say how to write a time, and how to keep others' text as text."""
    facts = facts_of(alarm)
    since = ago(facts.since) if facts.since else ""
    metric = spec_of(workflow).metrics.get(alarm.subject, MetricSpec())
    name = text(alarm.subject.replace("_", " "))
    unit = unit_of(alarm.subject, metric)
    value = text(phrases.amount(facts.value or 0, unit))
    route = route_name(text(alarm.subject))
    detail = text(phrases.cause(facts.detail or "", room))
    match alarm.kind:
        case AlarmKind.UNUSUAL:
            odd = text(phrases.amount(facts.doubted or 0, unit))
            of, before = "" if name in odd else f" for {name}", f", after {value}" * (facts.value is not None)
            return f"A reading of {odd}{of}{before}{',' * bool(before)} is far from the usual. Is it real?"
        case AlarmKind.NOT_MEASURED if detail:
            return f"The workflow could not measure {name}: {detail}"
        case AlarmKind.NOT_MEASURED:
            never = f"The goal was set {since}, and no reading of {name} has arrived."
            return f"{never} {since_the_last(alarm)}".rstrip()
        case AlarmKind.STALE:
            of = "" if name in value else f" of {name}"
            return f"The last reading{of}, {value}, was {since}. {since_the_last(alarm)}".rstrip()
        case AlarmKind.NO_RUN if facts.lost_at:
            due = f"{route} was due {ago(facts.lost_at)}"
            return f"{due}, but I was down around then and may have missed its report. Did it run?"
        case AlarmKind.NO_RUN if facts.expected:
            last = f"last ran {since}" if since else f"was due {ago(facts.expected)}, and has never run"
            return f"{route} has missed its schedule: it {last}."
        case AlarmKind.NO_RUN:
            return f"{route} last ran {since}." if since else f"{route} has never reported a run."
        case AlarmKind.FAILING:
            which = f"A run of {text(alarm.subject) or 'the workflow'}" if facts.alone else route
            return f"{which} {_failed(facts, since)}" + (f": {detail}" if detail else ".")
        case AlarmKind.STUCK if facts.down:
            return (
                f"{route} started a run {since}, but I was down and may have missed its end. Did it finish?"
            )
        case AlarmKind.STUCK:
            return f"{route} started a run {since}, and it has not ended."
        case AlarmKind.BREACH:
            bound = text(target(alarm.subject, metric, clock.today(workflow.timezone)) or "its target")
            return f"Two readings in a row of {name} went beyond {bound}, most recently {value}."


def route_name(route: str) -> str:
    return f"The {route} route" if route else "The workflow"


def _failed(facts: Facts, since: str) -> str:
    if facts.among:
        return f"failed {facts.count} of its last {facts.among} runs"
    if facts.count == 1:
        return f"failed {since}"
    times = f"{facts.count}{' or more' * (facts.count >= RUNS_COMPARED)} times"
    return f"failed {times}" if facts.alone else f"failed {times} in a row"


def since_the_last(alarm: Alarm) -> str:
    """What has happened since the last reading of a metric that is not measured, if anything."""
    facts = facts_of(alarm)
    if facts.doubted is not None:
        return f"What came since, {phrases.amount(facts.doubted)}, is in doubt."
    if facts.down:
        return "I was down when the last one was due, so it may have been lost."
    green = f"Since then, {phrases.counted(facts.count, 'run')} succeeded without measuring it."
    return green if facts.count else ""


def advice(workflow: Workflow, alarm: Alarm, decisions: Sequence[Decision]) -> str:
    """The one thing to do. A silence may have a cause that Pulse knows, such as one of its `decisions`."""
    spec, facts = spec_of(workflow), facts_of(alarm)
    if facts.lost_at:
        return "Check its own log. If the run went well, say so; if not, the next run ends this alarm."
    if facts.among:
        return (
            f"Look at the workflow’s log. This ends below {FAILURES_AMONG_THEM} failures in {LAST_RUNS} runs."
        )
    is_silence = alarm.kind in SILENCES and not facts.detail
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
    if facts_of(alarm).alone:
        return "It is not expected to run again by itself, so no alarm stays open."
    return {
        AlarmKind.UNUSUAL: "That reading is no longer in doubt.",
        AlarmKind.NOT_MEASURED: f"Readings of {name} are arriving.",
        AlarmKind.STALE: f"Readings of {name} are arriving again.",
        AlarmKind.NO_RUN: f"Runs{route} are arriving{' again' if facts_of(alarm).since else ''}.",
        AlarmKind.FAILING: f"Runs{route} are succeeding again.",
        AlarmKind.STUCK: f"Runs{route} are finishing again.",
        AlarmKind.BREACH: f"Readings of {name} are back within the target.",
    }[alarm.kind]
