"""A goal's status, as a headline and as a row in a list."""

from collections.abc import Sequence

from blocks import charts
from blocks.actions import Action, Form, Target
from blocks.kit import button, context, link, sections
from blocks.text import Json, ago, brief, literal, on_day, when
from bot.lib import clock, phrases
from bot.messages.views import Decisions
from bot.metrics.chart import Chart
from bot.metrics.status import changes, sentence
from bot.metrics.status.assessment import Assessment, Ending, Gap, assessment_of, dissent
from bot.metrics.status.bands import percent
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Status, Workflow

LIGHTS = {
    Status.ON_TRACK: ":large_green_circle:",
    Status.AT_RISK: ":large_yellow_circle:",
    Status.OFF_TRACK: ":red_circle:",
    Status.NOT_MEASURED: ":white_circle:",
}
NO_HISTORY = "Have past numbers? Drop a spreadsheet (CSV or xlsx) into this goal’s thread or your DM with me."


def light(workflow: Workflow) -> str:
    if workflow.archived_at:
        return ":file_cabinet:"
    if workflow.paused_at:
        return ":double_vertical_bar:"
    assessment = assessment_of(workflow)
    # With no metric the status is always "not measured", so only an alarm can tell of trouble.
    if assessment.metric is None and workflow.open_alarms:
        return LIGHTS[Status.OFF_TRACK]
    return ":hourglass_flowing_sand:" if assessment.provisional else LIGHTS[workflow.status]


def headline(workflow: Workflow) -> str:
    return f"{light(workflow)} *{literal(sentence.verdict(workflow))}:* {literal(sentence.grounds(workflow))}"


def summary(workflow: Workflow, alarms: Sequence[str], chart: Chart | None) -> list[Json]:
    assessment = assessment_of(workflow)
    until = f"Paused until {when(workflow.paused_until)}" if workflow.paused_until else None
    # The headline already says since when nothing has come.
    measured = "" if assessment.gap in (Gap.NEVER, Gap.STALE) else _measured(workflow, assessment)
    details = [measured[:1].upper() + measured[1:], until]
    return [
        *sections([headline(workflow), *own_verdict(workflow), *hold(workflow), *alarms]),
        *charts.drawn(chart),
        *([context(*details)] if any(details) else []),
    ]


def own_verdict(workflow: Workflow) -> list[str]:
    """The line with the agent's verdict, where that differs from the status."""
    if not (verdict := dissent(workflow)):
        return []
    said = brief(verdict.reason)
    return [f"{LIGHTS[verdict.status]} *My own verdict is {verdict.status.replace('_', ' ')}:* {said}"]


def hold(workflow: Workflow) -> list[str]:
    if not workflow.held_at or workflow.archived_at:
        return []
    return [f":double_vertical_bar: *It was put on hold {ago(workflow.held_at)},* so I start no runs."]


def history_hint(workflow: Workflow) -> list[Json]:
    assessment = assessment_of(workflow)
    return [context(NO_HISTORY)] if assessment.gap is Gap.NEVER or assessment.provisional else []


def supporting(workflow: Workflow, assessments: Sequence[Assessment]) -> list[Json]:
    def line(assessment: Assessment) -> str:
        name, said = (assessment.metric or "").replace("_", " "), sentence.describe(workflow, assessment)
        return f"• {literal(said if name in said else f'{name}: {said}')}"

    return sections(map(line, assessments))


def row(
    workflow: Workflow,
    actions_this_week: int | None = None,
    *,
    in_full: bool = False,
    worst: Workflow | None = None,
    owner: str | None = None,
) -> str:
    """Draws a goal as a row of a list. `in_full` adds the pace and the chance to the key number.

    A shared goal takes the status of the `worst` of its members. With its `owner`, the row is a review's.
    """
    if workflow.archived_at:
        return f"{light(workflow)} *{literal(workflow.name)}* · {sentence.label(workflow)}"
    assessment = assessment_of(workflow)
    state = sentence.label(workflow)
    if paused := sentence.paused_for(workflow):
        state += f" {paused}"
    if verdict := dissent(workflow):
        state += f" (my verdict: {verdict.status.replace('_', ' ')})"
    state += ", on hold" * bool(workflow.held_at and not workflow.paused_at)
    if worst and worst is not workflow:
        because = f", as {literal(worst.name)} is" * (light(worst) != LIGHTS[Status.ON_TRACK])
        state = f"{sentence.label(worst)}{because}" + f" (itself {state})" * bool(
            assessment.metric or workflow.paused_at
        )
    top = f"{light(worst or workflow)} *{literal(workflow.name)}*{' :lock:' * workflow.private} · {state}"
    if assessment.metric and not assessment.gap:
        metric = spec_of(workflow).metrics[assessment.metric]
        number = sentence.key_number(assessment, assessment.metric, metric)
        week = changes.week_in_brief(assessment.week_change, metric.kind, unit_of(assessment.metric, metric))
        in_brief = f"{number}, {week}" if week else number
        said = sentence.describe(workflow, assessment).removesuffix(".") if in_full else in_brief
        top += f" · {literal(said)}"
    waiting = f":raising_hand: *{workflow.open_decisions} to decide*"
    if workflow.paused_at:
        waiting = f"{phrases.counted(workflow.open_decisions, 'decision')} held"
    facts = [
        owner and _aim(workflow, assessment),
        owner,
        workflow.open_decisions and waiting,
        workflow.open_alarms and f":rotating_light: *{phrases.counted(workflow.open_alarms, 'alarm')}*",
        workflow.untold_failures
        and f":warning: {phrases.counted(workflow.untold_failures, 'recent problem')}",
        workflow.paused_routes
        and f":double_vertical_bar: {phrases.counted(len(workflow.paused_routes), 'paused job')}",
        _measured(workflow, assessment),
        actions_this_week is not None and f"{phrases.counted(actions_this_week, 'action')} in 7 days",
        actions_this_week is None and not owner and f"`{workflow.slug}`",
    ]
    return f"{top}\n{' · '.join(str(fact) for fact in facts if fact)}"


def _aim(workflow: Workflow, assessment: Assessment) -> str | None:
    if not (name := assessment.metric):
        return None
    aim = sentence.target(name, spec_of(workflow).metrics[name], clock.today(workflow.timezone))
    has_chance = assessment.chance is not None and not (assessment.gap or assessment.ending)
    chance = f", {percent(assessment.chance or 0)}% chance" if has_chance else ""
    ending = f", {'met' if assessment.ending is Ending.REACHED else 'missed'}" if assessment.ending else ""
    return f"Target: {literal(aim)}{chance}{ending}" if aim else "No target"


def members(goals: Sequence[Workflow], *, hidden: int) -> list[Json]:
    if not (goals or hidden):
        return []
    return [context("*Its members*", unseen(hidden)), *sections(map(row, goals), "\n\n")]


def unseen(hidden: int) -> str | None:
    return f"{hidden} not shown: private, archived or unknown" if hidden else None


def next_steps(workflow: Workflow, *, for_owner: bool) -> list[Json | None]:
    """The buttons for what a goal's people most often do next."""
    goal = Target(goal=workflow.id)
    decide = link(f"{workflow.open_decisions} to decide", Decisions(goal=workflow.id))
    stopped = workflow.paused_at or workflow.held_at
    return [
        decide | {"style": "primary"} if workflow.open_decisions else None,
        button("Resume", Action.RESUME, goal) if for_owner and stopped else None,
        button("Type a reading", Form.REPORT, goal) if spec_of(workflow).metrics else None,
    ]


def _measured(workflow: Workflow, assessment: Assessment) -> str:
    if assessment.measured_at is None:
        return "never measured" if assessment.metric else ""
    # A day's reading is as of the midnight that ends it, which a reader would take for the next day.
    at_midnight = clock.day_of(assessment.measured_at, workflow.timezone) != assessment.measured_on
    if assessment.measured_on and at_midnight:
        day = phrases.day(assessment.measured_on, clock.today(workflow.timezone))
    else:
        day = on_day(assessment.measured_at) if assessment.gap else ago(assessment.measured_at)
    return f"not measured since {day}" if assessment.gap else f"measured {day}"
