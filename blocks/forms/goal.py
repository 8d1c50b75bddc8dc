"""Making and editing a goal, and its metrics."""

from datetime import date
from decimal import Decimal

from blocks.actions import Form, Target
from blocks.forms.inputs import choice, day, field, form, people, text, tick
from blocks.kit import DIVIDER, LONGEST_TEXT, context, link, section
from blocks.text import Json, literal
from bot.lib.durations import format_duration
from bot.messages.views import Metrics
from bot.spec import MetricSpec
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
SOURCES = {"workflow": "A workflow reports it", "hand": "I type it in"}
PRIVATE = "Only its owner and collaborators can see it"
COUNTED_FROM = "Amounts add up from this day towards a target with a date. At first, the day the goal is set."
OBJECTIVE = "What is the goal?"


def new_goal(user_id: str) -> Json:
    blocks = [
        field("name", "Name", text(example="Substack", longest=60)),
        field("objective", OBJECTIVE, text(example="Grow the newsletter to 7,500 subscribers", lines=True)),
        field("number", "Which number shows it?", text(example="subscribers", longest=64)),
        *_metric_inputs(MetricSpec(), None),
        field("rhythm", "How often does the number arrive?", choice(RHYTHMS, "daily", menu=True)),
        field("source", "From where?", choice(SOURCES, "workflow")),
        field("owner", "Owner", {"type": "users_select", "initial_user": user_id}),
        field("private", "Private", tick(PRIVATE), optional=True),
    ]
    return form(Form.NEW, Target(), "New goal", "Create", blocks)


def edit_goal(workflow: Workflow, target: Target) -> Json:
    spec = spec_of(workflow)
    blocks = [field("name", "Name", text(spec.name, longest=60)), *_soul_inputs(workflow.soul), DIVIDER]
    metrics = link("All metrics", Metrics(goal=workflow.id))
    if spec.primary:
        blocks += [
            section(f"*The number: {literal(spec.primary)}*", metrics),
            *_metric_settings(spec.metrics[spec.primary], start_of(workflow, spec.primary)),
        ]
    else:
        blocks.append(section("*No number is measured yet.*", metrics))
    if not spec.schedules:
        silence = format_duration(spec.no_run_after) if spec.no_run_after else "off"
        hint = "Such as 12h, 3d or 2w; off if you type the number in."
        blocks.append(
            field("no_run_after", "Alarm when no run comes for", text(silence, longest=40), hint=hint)
        )
    check_at = {"type": "timepicker", "initial_time": f"{spec.check_at:%H:%M}"}
    blocks += [
        DIVIDER,
        field(
            "collaborators",
            "Collaborators",
            people(spec.collaborators),
            optional=True,
            hint="They can answer its cards.",
        ),
        field("private", "Private", tick(PRIVATE, ticked=spec.private), optional=True),
        field("check_at", "Daily check", check_at, hint=f"In {workflow.timezone} time."),
    ]
    return form(Form.EDIT, target, "Edit goal", "Save", blocks)


def edit_metric(metric: MetricSpec, target: Target, start: date | None = None) -> Json:
    name = field("number", "Which number?", text(example="open rate", longest=64))
    first = section(f"*{literal(target.name)}*") if target.name else name
    return form(
        Form.METRIC,
        target,
        "Edit metric" if target.name else "Add a metric",
        "Save",
        [first, *_metric_settings(metric, start)],
    )


def _soul_inputs(written: str) -> list[Json]:
    soul = parse_soul(written) if written else Soul("")
    if len(written) > LONGEST_TEXT:
        return [
            context("The soul is too long for a Slack form. Change it in `soul.md`, and run `pulse apply`.")
        ]
    # A soul written in a file may hold more than these three parts, and none of it may be lost.
    if written and written != write_soul(**vars(soul)):
        return [field("soul", "The goal, in Markdown", text(written, lines=True))]
    return [
        field("objective", OBJECTIVE, text(soul.objective, lines=True), optional=not written),
        field(
            "success_criteria",
            "What counts as success?",
            text(soul.success_criteria, lines=True),
            optional=True,
        ),
        field("constraints", "What must never happen?", text(soul.constraints, lines=True), optional=True),
    ]


def _metric_settings(metric: MetricSpec, start: date | None) -> list[Json]:
    fresh = format_duration(metric.fresh_for) if metric.fresh_for else ""
    hint = "Such as 12h or 8d. Left empty: 3 days, or longer if its schedule needs it."
    return [
        field("unit", "Unit", text(metric.unit, "subscribers, ms, % or $", longest=64), optional=True),
        *_metric_inputs(metric, start),
        field("fresh_for", "A reading stays fresh for", text(fresh, longest=40), optional=True, hint=hint),
    ]


def _metric_inputs(metric: MetricSpec, start: date | None) -> list[Json]:
    shape = "keep" if metric.keep else metric.per or "by"
    target = "" if metric.target is None else f"{Decimal(str(metric.target)).normalize():f}"
    hint = "With no target, I watch whether it moves the right way."
    return [
        field("kind", "Each reading is", choice(KINDS, metric.kind)),
        field("direction", "Which is better?", choice(DIRECTIONS, metric.direction)),
        field("target", "Target", text(target, "7,500", longest=40), optional=True, hint=hint),
        field("shape", "Kind of target", choice(SHAPES, shape, menu=True)),
        field("by", "By when?", day(metric.by), optional=True, hint="Only for a target to reach by a date."),
        field("from", "Counted from", day(start), optional=True, hint=COUNTED_FROM),
    ]
