"""The owner's forms for Pulse's autonomy and for a focus area."""

from blocks.actions import Form, Target
from blocks.forms.inputs import choice, day, field, form, text
from blocks.kit import context
from blocks.text import Json
from bot.lib import clock
from bot.memory.focus import EXTENSION
from bot.spec.actions import OpenFocus
from bot.workflows.queries import spec_of
from storage.tables import Workflow

ASK_OR_AUTO = {"ask": "Ask me first", "auto": "Go ahead, and tell me"}
ANSWERING = {"recommend": "Recommend an answer", "act": "Answer, if every option is within the above"}
ALWAYS_ASKED = (
    "I always ask before spending, running past the budget, anything irreversible, a deletion, "
    "loosening an alarm, or changing the goal and its target."
)


def autonomy(workflow: Workflow, target: Target) -> Json:
    spec = spec_of(workflow)
    now, budget = spec.autonomy, spec.budget.monthly_usd
    change = (
        "Routes, schedules, a step’s settings and supporting metrics. "
        "With a Builder, going ahead allows any code."
    )
    blocks = [
        field(
            "run",
            "Starting a run",
            choice(ASK_OR_AUTO, now.run),
            hint="Only steps that others do not see, such as measuring.",
        ),
        field(
            "outward",
            "Anything that other people see",
            choice(ASK_OR_AUTO, now.outward),
            hint="Posting, sending, publishing.",
        ),
        field("change", "Changing the workflow", choice(ASK_OR_AUTO, now.change), hint=change),
        field(
            "answer",
            "The workflow’s questions",
            choice(ANSWERING, now.answer),
            hint="I never guess a preference.",
        ),
        field(
            "budget",
            "Monthly budget for its runs, in dollars",
            text("" if budget is None else f"{budget:.10g}", "40", longest=20),
            optional=True,
        ),
        context(ALWAYS_ASKED),
    ]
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
