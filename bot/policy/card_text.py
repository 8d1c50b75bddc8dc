"""What an action will do, in words that code writes from the stored action."""

from difflib import unified_diff

from bot.lib import clock, phrases
from bot.metrics.readings.reruns import rerun_question
from bot.metrics.status.sentence import target
from bot.spec import ScheduleSpec, WorkflowSpec
from bot.spec.actions import (
    Action,
    CountReruns,
    EditPlan,
    ExpectSchedules,
    Fix,
    LiftHold,
    OpenFocus,
    SetDirection,
    SetScheduleZone,
    SetSoul,
    SetTarget,
    StartRun,
)
from bot.spec.plan import Plan
from bot.spec.plan_diff import MARKS, differences
from bot.spec.source_steps import is_source, metric_of
from bot.workflows.queries import spec_of
from storage.tables import Workflow

TO_BUILDER = "This goes to the Builder, which may edit any of the workflow’s files."
NO_BUILDER = (
    "No Builder is connected, so it then waits in `pulse context` for whoever maintains the workflow."
)


def question(workflow: Workflow, action: Action) -> tuple[str, str]:
    """The question, with everything that the action does; and the label of the option that does it."""
    spec, today = spec_of(workflow), clock.today(workflow.timezone)
    match action:
        case StartRun(name=name, draft=str()):
            # An edit may change any of its words, so the question quotes none.
            runs = f"This runs {_steps(spec, name)}, with the text that you approve."
            return f"Publish this draft through {name}?\n{runs}", "Publish"
        case StartRun(name=name):
            return _run_question(spec, name), "Run it"
        case EditPlan():
            return _edit_question(action, workflow.timezone), "Make the change"
        case SetScheduleZone():
            return _zone_question(spec, action, workflow.timezone), f"Use {action.zone}"
        case ExpectSchedules():
            several = len(action.schedules) > 1
            return _expect_question(action, workflow.timezone), f"Expect {'them' if several else 'it'} then"
        case SetTarget():
            name = spec.primary or ""
            was, new = (target(name, each, today) or "none" for each in (spec.metrics[name], action.metric))
            return f"Change the target for {name}?\nFrom {was} to {new}.", "Change the target"
        case SetDirection():
            return f"Should {action.name} go {action.direction}?", "Set the direction"
        case SetSoul():
            changes = _changed_lines(workflow.soul, action.soul)
            return "\n".join(["Change what the goal says?", *changes]), "Change the goal"
        case Fix():
            then = TO_BUILDER if action.to_builder else NO_BUILDER
            return f"Have this fixed?\n{action.request}\n{then}", "Have it fixed"
        case OpenFocus():
            until = phrases.day(action.ends_on, today)
            title = f"Focus on “{action.title}” until {until}?"
            return f"{title}\nThe work: {action.work}\nThe check: {action.check}", "Focus on it"
        case LiftHold():
            return f"{workflow.name} is on hold, so I start no runs. Lift the hold?", "Lift the hold"
        case CountReruns():
            return rerun_question(action)


def _run_question(spec: WorkflowSpec, name: str) -> str:
    if is_source(name):
        return f"Fetch {metric_of(name)} from its source now?"
    if name not in spec.routes:
        return f"Run the step {name}{MARKS[spec.steps[name].effect]} now?"
    return f"Run the route {name} now?\nIt runs {_steps(spec, name)}."


def _zone_question(spec: WorkflowSpec, action: SetScheduleZone, goals_zone: str) -> str:
    which = phrases.listed([route or "the workflow" for route in action.routes])
    lines = [f"Read the schedule{'s' * (len(action.routes) > 1)} of {which} in {action.zone}?"]
    lines += [
        f"I would expect {each.route or 'a run'} {each.in_words()} in {action.zone}, "
        f"instead of {each.stated_zone or goals_zone}."
        for each in spec.schedules
        if each.route in action.routes
    ]
    return "\n".join([*lines, f"The goal’s days and its daily check stay in {goals_zone}."])


def _expect_question(action: ExpectSchedules, zone: str) -> str:
    def job(schedule: ScheduleSpec) -> str:
        return f"{schedule.route or 'a run'} {schedule.in_words()}"

    first, *others = schedules = action.schedules
    lines = (
        ["Expect these jobs at these times?", *map(job, schedules)] if others else [f"Expect {job(first)}?"]
    )
    graces = phrases.listed([phrases.exact_span(each) for each in sorted({s.grace for s in schedules})], "or")
    in_zone = f"Times are in {zone}. " * any(each.cron for each in schedules)
    return "\n".join([*lines, f"{in_zone}I would raise an alarm when a run is {graces} late."])


def _edit_question(edit: EditPlan, zone: str) -> str:
    changes = differences(edit.before, edit.after)
    lines = [f"{changes[0]}?"] if len(changes) == 1 else ["Change the plan?", *changes]
    # A schedule is standing permission for its steps, so the card says what they do.
    new = [each.route for each in edit.after.schedules if each not in edit.before.schedules]
    lines += [f"Each run of {route} is {_steps(edit.after, route)}." for route in dict.fromkeys(new) if route]
    if any(not (each.stated_zone or each.every) for each in edit.after.schedules if each.route in new):
        lines.append(f"Times are in {zone}.")
    return "\n".join(lines)


def _steps(plan: Plan | WorkflowSpec, name: str) -> str:
    steps = plan.routes.get(name, [name])
    return " → ".join(step + (MARKS[plan.steps[step].effect] if step in plan.steps else "") for step in steps)


def _changed_lines(before: str, after: str) -> list[str]:
    signs = {"+": "+", "-": "−"}
    # The first two lines of a diff name its files.
    diff = list(unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))[2:]
    return [f"{signs[line[0]]} {line[1:]}" for line in diff if line[0] in signs and line[1:].strip()]
