"""Alarms in words."""

from collections.abc import Callable
from datetime import datetime

from bot import clock, phrases
from bot.alarms.running import RUNS_COMPARED
from bot.alarms.survey import facts_of
from bot.goals.lookup import spec_of, unit_of
from bot.spec import MetricSpec
from bot.status.sentence import target
from storage.tables import Alarm, AlarmKind, Workflow

HEADLINES = {
    AlarmKind.NOT_MEASURED: "is not being measured",
    AlarmKind.STALE: "is no longer being measured",
    AlarmKind.NO_RUN: "has gone quiet",
    AlarmKind.FAILING: "keeps failing",
    AlarmKind.STUCK: "is stuck",
    AlarmKind.BREACH: "is out of bounds",
}
MEASURE_IT = "Check the step that measures it. Meanwhile, you can type the number in."
ADVICE = {
    AlarmKind.NOT_MEASURED: MEASURE_IT,
    AlarmKind.STALE: MEASURE_IT,
    AlarmKind.NO_RUN: "Check that its schedule is on. If you stopped it on purpose, pause the goal.",
    AlarmKind.FAILING: "Look at the workflow's log. The next good run ends this alarm.",
    AlarmKind.STUCK: "Check whether it is still running. The next run to finish ends this alarm.",
    AlarmKind.BREACH: "Two readings in a row within the target end this alarm.",
}


def account(
    workflow: Workflow, alarm: Alarm, when: Callable[[datetime], str], text: Callable[[str], str]
) -> str:
    """What is wrong. The caller says how to write a time, and how to keep others' text as text."""
    facts = facts_of(alarm)
    since = when(facts.since) if facts.since else ""
    metric = spec_of(workflow).metrics.get(alarm.subject, MetricSpec())
    name, value = (
        text(alarm.subject.replace("_", " ")),
        text(phrases.amount(facts.value or 0, unit_of(alarm.subject, metric))),
    )
    route = f" of {text(alarm.subject)}" if alarm.subject else ""
    detail = text(phrases.one_line(facts.detail or "", 300))
    match alarm.kind:
        case AlarmKind.NOT_MEASURED if detail:
            return f"The workflow could not measure {name}: {detail}"
        case AlarmKind.NOT_MEASURED:
            return f"No reading of {name} has arrived since the goal was set, {since}."
        case AlarmKind.STALE:
            green = f" {phrases.counted(facts.count, 'run')} succeeded since without measuring it." * bool(
                facts.count
            )
            return f"The last reading was {value}, {since}.{green}"
        case AlarmKind.NO_RUN:
            last = f"The last one was {since}." if since else "None has ever been reported."
            missed = (
                f"A run{route} was due {when(facts.expected)} and did not come." if facts.expected else ""
            )
            quiet = f"No run{route} for over {phrases.span(facts.allowed or clock.DAY)}."
            return f"{missed or quiet} {last}"
        case AlarmKind.FAILING:
            how_many = f"{facts.count}{' or more' * (facts.count == RUNS_COMPARED)}"
            return f"The last {how_many} runs{route} failed" + (f": {detail}" if detail else ".")
        case AlarmKind.STUCK:
            return f"A run{route} started {since} and has not ended."
        case AlarmKind.BREACH:
            bound = text(target(alarm.subject, metric, clock.today(workflow.timezone)) or "its target")
            return f"Two readings in a row of {name} went beyond {bound}, most recently {value}."


def ending(alarm: Alarm) -> str:
    name = alarm.subject.replace("_", " ")
    route = f" of {alarm.subject}" if alarm.subject else ""
    if alarm.dropped:
        return f"Closed, because {alarm.dropped}."
    return {
        AlarmKind.NOT_MEASURED: f"Readings of {name} are arriving.",
        AlarmKind.STALE: f"Readings of {name} are arriving again.",
        AlarmKind.NO_RUN: f"Runs{route} are arriving again.",
        AlarmKind.FAILING: f"Runs{route} are succeeding again.",
        AlarmKind.STUCK: f"Runs{route} are finishing again.",
        AlarmKind.BREACH: f"Readings of {name} are back within the target.",
    }[alarm.kind]
