"""The owner's forms: a goal, its metrics, its autonomy and its focus."""

from datetime import date
from decimal import Decimal

from blocks.actions import Form, Target
from blocks.forms.inputs import choice, day, field, form, people, text, tick
from blocks.forms.source import address_input, source_inputs
from blocks.kit import DIVIDER, context, link, section
from blocks.text import LONGEST_TEXT, Json, literal
from bot.lib import clock, phrases
from bot.lib.durations import format_duration
from bot.memory.focus import EXTENSION
from bot.messages.views import Metrics
from bot.spec import MetricSpec, WorkflowSpec
from bot.spec.actions import OpenFocus
from bot.spec.plan import own_schedules
from bot.spec.schedule_lines import expected, write_lines
from bot.spec.soul import Soul, parse_soul, write_soul
from bot.workflows.queries import spec_of
from bot.workflows.targets import start_of
from storage.tables import Workflow

KINDS = {
    "level": "A total so far, such as subscribers",
    "count": "An amount each time, such as new signups",
    "rate": "A figure that varies by day, such as an open rate",
}
DIRECTIONS = {"up": "Higher", "down": "Lower"}
SHAPES = {
    "by": "Reach it by a date",
    "week": "Reach it every week",
    "month": "Reach it every month",
    "quarter": "Reach it every quarter",
    "keep": "Always keep within it",
}
RHYTHMS = {
    "daily": "Every day, or more often",
    "weekdays": "Every weekday",
    "weekly": "Every week",
    "monthly": "Every month",
}
SOURCES = {
    "workflow": "From the address, or else a workflow reports it",
    "hand": "I type it in",
    "jobs": "There is no number: only watch its jobs",
}
SCHEDULES = (
    "A line for each job that runs elsewhere: its route, then a cron line, “every 5m” or an OnCalendar. "
    "I raise an alarm when one is missed."
)
PRIVATE = "Only its owner and collaborators can see it"
COUNTED_FROM = "Amounts add up from this day towards a target with a date. At first, the day the goal is set."
FROM_AN_ADDRESS = "Needed, unless I can take it from the address."
OBJECTIVE = "What is the goal?"
ASK_OR_AUTO = {"ask": "Ask me first", "auto": "Go ahead, and tell me"}
ANSWERING = {"recommend": "Recommend an answer", "act": "Answer, if every option is within the above"}
ALWAYS_ASKED = (
    "I always ask before spending, running past the budget, anything irreversible, a deletion, "
    "loosening an alarm, or changing the goal and its target."
)
A_CHANGE = (
    "Routes, schedules, a step’s settings and supporting metrics. "
    "With a Builder, going ahead allows any code."
)
# Each field of Autonomy, with its label, its choices and its hint.
LEVELS = (
    ("run", "Starting a run", ASK_OR_AUTO, "Only steps that others do not see, such as measuring."),
    ("outward", "Anything that other people see", ASK_OR_AUTO, "Posting, sending, publishing."),
    ("change", "Changing the workflow", ASK_OR_AUTO, A_CHANGE),
    ("answer", "The workflow’s questions", ANSWERING, "I never guess a preference."),
)


def new_goal(user_id: str, name: str = "") -> Json:
    """Which of the first inputs must be filled depends on the others, so Slack is told that none must."""
    objective = text(example="Grow the newsletter to 7,500 subscribers", lines=True)
    blocks = [
        address_input(),
        field("source", "Where does the number come from?", choice(SOURCES, "workflow")),
        field("name", "Name", text(name, "Substack", longest=60), optional=True, hint=FROM_AN_ADDRESS),
        field(
            "objective", OBJECTIVE, objective, optional=True, hint="Not needed with an address, or for jobs."
        ),
        field("number", "Which number shows it?", text(example="subscribers", longest=64), optional=True),
        _unit_input("", "Left empty, it is the number’s name."),
        *_metric_inputs(MetricSpec(), None),
        field("rhythm", "How often is there a new number, or a run?", choice(RHYTHMS, "daily", menu=True)),
        _schedules_input("", "In the owner’s time."),
        field("owner", "Owner", {"type": "users_select", "initial_user": user_id}),
        field("private", "Private", tick(PRIVATE), optional=True),
    ]
    return form(Form.NEW, Target(), "New goal", "Create", blocks)


def edit_goal(workflow: Workflow, target: Target, metric: str | None) -> Json:
    """The form has the settings of one metric, and remembers which."""
    spec = spec_of(workflow)
    blocks = [field("name", "Name", text(spec.name, longest=60)), *_soul_inputs(workflow.soul), DIVIDER]
    metrics = link("All metrics", Metrics(goal=workflow.id))
    if metric:
        blocks += [
            section(f"*The number: {literal(metric)}*", metrics),
            *_metric_settings(spec.metrics[metric], start_of(workflow, metric)),
        ]
    else:
        blocks.append(section("*No number is measured yet.*", metrics))
    blocks += _schedule_inputs(spec, workflow.timezone)
    if not spec.schedules or expected(spec):
        silence = format_duration(spec.no_run_after) if spec.no_run_after else "off"
        hint = "Such as 12h, 3d or 2w; off if you type the number in."
        blocks.append(
            field("no_run_after", "Alarm when no run comes for", text(silence, longest=40), hint=hint)
        )
    check_at = {"type": "timepicker", "initial_time": f"{spec.check_at:%H:%M}"}
    hint = "They can answer its cards."
    blocks += [
        DIVIDER,
        field("collaborators", "Collaborators", people(spec.collaborators), optional=True, hint=hint),
        field("private", "Private", tick(PRIVATE, ticked=spec.private), optional=True),
        field("check_at", "Daily check", check_at, hint=f"In {workflow.timezone} time."),
    ]
    return form(Form.EDIT, target.model_copy(update={"name": metric}), "Edit goal", "Save", blocks)


def edit_metric(metric: MetricSpec, target: Target, start: date | None = None) -> Json:
    name = field("number", "Which number?", text(example="open rate", longest=64))
    first = section(f"*{literal(target.name)}*") if target.name else name
    title = "Edit metric" if target.name else "Add a metric"
    return form(Form.METRIC, target, title, "Save", [first, *_metric_settings(metric, start)])


def autonomy(workflow: Workflow, target: Target) -> Json:
    spec = spec_of(workflow)
    levels = [
        field(name, label, choice(choices, getattr(spec.autonomy, name)), hint=hint)
        for name, label, choices, hint in LEVELS
    ]
    dollars = spec.budget.monthly_usd
    amount = text("" if dollars is None else f"{dollars:.10g}", "40", longest=20)
    budget = field("budget", "Monthly budget for its runs, in dollars", amount, optional=True)
    blocks = [*levels, budget, context(ALWAYS_ASKED)]
    return form(Form.AUTONOMY, target, "What I may do alone", "Save", blocks)


def focus_area(workflow: Workflow, target: Target) -> Json:
    blank = OpenFocus(title="", work="", check="", ends_on=clock.today(workflow.timezone) + EXTENSION)
    return form(Form.FOCUS, target, "New focus", "Add", focus_inputs(blank))


def focus_inputs(area: OpenFocus) -> list[Json]:
    return [
        field("title", "What matters now?", text(area.title, "Clear the backlog of drafts", longest=120)),
        field("work", "What work does that mean?", text(area.work, "Publish two drafts a week", longest=500)),
        field("check", "How will we know?", text(area.check, "Drafts waiting 3 → 0", longest=500)),
        field("ends_on", "Until when?", day(area.ends_on), hint="Within 90 days."),
    ]


def by_input(by: date | None) -> Json:
    return field("by", "By when?", day(by), optional=True, hint="Only for a target to reach by a date.")


def _schedule_inputs(spec: WorkflowSpec, timezone: str) -> list[Json]:
    lines, blocks = write_lines(spec), []
    if len(lines) > LONGEST_TEXT:
        return [context("Its schedules are too long for a Slack form. Change them in `workflow.yml`.")]
    if started := list(dict.fromkeys(each.route for each in own_schedules(spec))):
        said = f"I start {phrases.one_line(phrases.listed(started), 1_000)} myself, as workflow.yml says."
        blocks.append(context(literal(said)))
    elsewhere = ", unless workflow.yml gives it a zone" * any(each.timezone for each in expected(spec))
    return [_schedules_input(lines, f"In {timezone} time{elsewhere}."), *blocks]


def _schedules_input(lines: str, zone: str) -> Json:
    typed = text(lines, "nightly: 0 3 * * *", lines=True)
    return field("schedules", "Expected schedules", typed, optional=True, hint=f"{SCHEDULES} {zone}")


def _soul_inputs(written: str) -> list[Json]:
    soul = parse_soul(written) if written else Soul("")
    if len(written) > LONGEST_TEXT:
        return [
            context("The soul is too long for a Slack form. Change it in `soul.md`, and run `pulse apply`.")
        ]
    # A soul written in a file may hold more than these three parts, and none of it may be lost.
    if written and written != write_soul(**vars(soul)):
        return [field("soul", "The goal, in Markdown", text(written, lines=True))]
    criteria = text(soul.success_criteria, lines=True)
    return [
        field("objective", OBJECTIVE, text(soul.objective, lines=True), optional=not written),
        field("success_criteria", "What counts as success?", criteria, optional=True),
        field("constraints", "What must never happen?", text(soul.constraints, lines=True), optional=True),
    ]


def _metric_settings(metric: MetricSpec, start: date | None) -> list[Json]:
    fresh = format_duration(metric.fresh_for) if metric.fresh_for else ""
    hint = "Such as 12h or 8d. Left empty: 3 days, or longer if its schedule needs it."
    return [
        _unit_input(metric.unit),
        *_metric_inputs(metric, start),
        field("fresh_for", "A reading stays fresh for", text(fresh, longest=40), optional=True, hint=hint),
        *source_inputs(metric.source),
    ]


def _unit_input(unit: str, hint: str = "") -> Json:
    return field("unit", "Unit", text(unit, "subscribers, ms, % or $", longest=64), optional=True, hint=hint)


def _metric_inputs(metric: MetricSpec, start: date | None) -> list[Json]:
    shape = "keep" if metric.keep else metric.per or "by"
    target = "" if metric.target is None else f"{Decimal(str(metric.target)).normalize():f}"
    hint = "With no target, I watch whether it moves the right way."
    return [
        field("kind", "Each reading is", choice(KINDS, metric.kind)),
        field("direction", "Which is better?", choice(DIRECTIONS, metric.direction)),
        field("target", "Target", text(target, "7,500", longest=40), optional=True, hint=hint),
        field("shape", "Kind of target", choice(SHAPES, shape, menu=True)),
        by_input(metric.by),
        field("from", "Counted from", day(start), optional=True, hint=COUNTED_FROM),
    ]
