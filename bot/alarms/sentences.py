"""Puts an alarm into words, from its kind's entry and from what Pulse knows of the goal."""

from collections.abc import Callable, Sequence
from datetime import datetime

from bot.alarms.failure_checks import FAILURES_AMONG_THEM, LAST_RUNS
from bot.alarms.kinds import UNMEASURED, Terms, kind_of
from bot.alarms.survey import facts_of
from bot.decisions.models import OWN
from bot.lib import clock, phrases
from bot.metrics.anomaly_text import describe
from bot.metrics.status.sentence import target
from bot.spec import MetricSpec, WorkflowSpec
from bot.spec.plan import starts_any
from bot.spec.source_steps import sources_of
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Alarm, AlarmKind, Decision, Workflow


def headline(workflow: Workflow, alarm: Alarm) -> str:
    """An alarm's headline, to follow the name of its job or its goal."""
    if alarm.kind in UNMEASURED and alarm.subject != spec_of(workflow).primary:
        return "is missing a supporting number"
    facts = facts_of(alarm)
    if alarm.kind is AlarmKind.FAILING and facts.count == 1:
        return "had a failed run"
    kind = kind_of(alarm)
    return (
        (facts.past and kind.headline_when_past)
        or (facts.down and kind.headline_after_downtime)
        or kind.headline
    )


def account(
    workflow: Workflow,
    alarm: Alarm,
    ago: Callable[[datetime], str] = phrases.ago,
    text: Callable[[str], str] = str,
    room: int = 300,
) -> str:
    """What is wrong. A caller may say how to write a time, and how to keep others' text as text."""
    facts, metric = facts_of(alarm), spec_of(workflow).metrics.get(alarm.subject, MetricSpec())
    terms = Terms(
        facts,
        metric=text(alarm.subject.replace("_", " ")),
        route=text(alarm.subject),
        the_route=route_name(text(alarm.subject)),
        target=text(target(alarm.subject, metric, clock.today(workflow.timezone)) or "its target"),
        since=ago(facts.since) if facts.since else "",
        since_the_last=since_the_last(alarm),
        detail=text(phrases.cause(facts.detail or "", room)),
        anomaly=text(describe(workflow, facts.anomaly)) if facts.anomaly else "",
        amount=lambda value: text(phrases.amount(value or 0, unit_of(alarm.subject, metric))),
        ago=ago,
    )
    return kind_of(alarm).account(terms)


def route_name(route: str) -> str:
    return f"The {route} route" if route else "The workflow"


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
    is_silence = kind_of(alarm).is_silence and not facts.detail
    if is_silence and any(
        each.blocking and not each.closed_at and each.asker not in OWN for each in decisions
    ):
        return "It may be waiting: it has asked a question that blocks its work, and has no answer yet."
    if is_silence and alarm.kind in UNMEASURED and workflow.held_at and starts_any(spec):
        return "It is on hold, so no run of mine measures it. Its owner can resume it."
    if alarm.kind in UNMEASURED and (source := sources_of(spec).get(alarm.subject)):
        again = f"`/pulse run {workflow.slug} {alarm.subject}` fetches it again"
        return f"Check its source, {source.in_words()}. Once that is mended, {again}."
    if is_silence and alarm.kind in UNMEASURED and is_typed_in(spec):
        return "Type the next reading in."
    if alarm.kind is AlarmKind.NO_RUN and alarm.subject:
        return "Check that its schedule is on. If you stopped it on purpose, pause the job."
    return kind_of(alarm).advice


def is_typed_in(spec: WorkflowSpec) -> bool:
    """Whether the goal has a number, but expects no runs."""
    has_runs = spec.schedules or spec.steps or spec.primary in sources_of(spec)
    return bool(spec.primary) and spec.no_run_after is None and not has_runs


def ending(alarm: Alarm) -> str:
    """Why the alarm is no longer open."""
    if alarm.dropped:
        return f"Closed, because {alarm.dropped}."
    if (facts := facts_of(alarm)).alone:
        return "It is not expected to run again by itself, so no alarm stays open."
    if facts.past and not kind_of(alarm).of_a_route:
        return "I heard of it only afterwards, so no alarm stays open."
    return kind_of(alarm).ending.format(
        metric=alarm.subject.replace("_", " "),
        of_route=f" of the {alarm.subject} route" if alarm.subject else "",
        again=" again" if facts.since else "",
    )
