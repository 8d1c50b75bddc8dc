"""Stores the owner's forms: a goal, its metrics, its autonomy and its focus."""

from collections.abc import Container
from datetime import date
from itertools import count

from sqlmodel import select

from blocks.forms import goal as forms
from bot.actions import workflow_edits
from bot.actions.answers import answer
from bot.decisions import cards
from bot.decisions.models import Answer
from bot.lib import clock
from bot.memory import focus
from bot.messages import outbox, views
from bot.messages.people import person
from bot.messages.views import View
from bot.spec import Autonomy, Budget, MetricSpec, WorkflowSpec, slugify
from bot.spec.actions import OpenFocus
from bot.spec.bodies import cleaned
from bot.spec.names import LONGEST_SLUG
from bot.spec.schedule_lines import read_lines
from bot.spec.soul import parse_soul, write_soul
from bot.workflows import success_criteria
from bot.workflows.access import require_admin, require_creator
from bot.workflows.names import as_slug, bare_words
from bot.workflows.queries import by_slug, metric_named, spec_of, unit_of
from bot.workflows.targets import day_set, start_of
from handlers.slack.form_merge import CHANGED_MEANWHILE, merged
from handlers.slack.form_payload import Submission, checked
from handlers.slack.modals import autonomy_state
from handlers.slack.source_field import source_of
from pulse.errors import PERSON, Conflict, Refusal
from storage.queries import first
from storage.tables import DecisionState, Workflow

BLANK = "This is blank; fill it in."
LONGEST_NAME = 60
# A little longer than the longest wait between two readings.
FRESH_FOR = {"daily": None, "weekdays": "4d", "weekly": "8d", "monthly": "32d"}


def new_goal(form: Submission) -> View | None:
    require_creator(form.who, form.screen.settings)
    if form["owner"] != form.who.id:
        require_admin(form.who, "make a goal for someone else")
    if form["address"] and form["source"] != "workflow":
        other = "has no number" if form["source"] == "jobs" else "is typed in"
        raise Refusal(f"You chose a goal that {other}; empty the address, or choose again.", field="source")
    number, metrics = _first_metric(form)
    name = form["name"] or (number and form["address"] and number[:LONGEST_NAME])
    if not name:
        raise Refusal(BLANK, field="name")
    if not (form["objective"] or form["address"] or form["source"] == "jobs"):
        raise Refusal(BLANK, field="objective")
    silence = "off" if form["source"] == "hand" or form["address"] else FRESH_FOR[form["rhythm"]] or "3d"
    settings = {
        "slug": _free_slug(form, name),
        "name": name,
        "owner": form["owner"],
        "private": bool(form["private"]),
    }
    spec = checked(WorkflowSpec, settings | {"metrics": metrics, "no_run_after": silence})
    _require_own_name(form, spec)
    spec = spec.model_copy(update={"schedules": read_lines(form["schedules"] or "", spec)})
    criteria = [success_criteria.written_for(*each) for each in metrics.items()]
    objective = form["objective"] or (number and _plain_objective(number, form["direction"]))
    soul = _checked_soul(write_soul(objective, "".join(criteria))) if objective else ""
    workflow = workflow_edits.create(form.tx, spec, soul, form.who.id)
    workflow.criteria_written = criteria
    welcome = views.Connect(goal=workflow.id, welcome=True)
    outbox.tell(form.tx, workflow.owner, welcome)
    if workflow.owner == form.who.id:
        # There is nothing to paste anywhere, and only the message can draw a chart.
        return None if form["address"] else welcome
    sent = "its chart" if form["address"] else "the line that connects it"
    return views.Say(text=f"{workflow.name} is made. I have sent {PERSON} {sent}.", people=[workflow.owner])


def _first_metric(form: Submission) -> tuple[str | None, dict[str, MetricSpec]]:
    """What a new goal's number is called, and its metrics: one, or none where only jobs are watched."""
    if form["source"] == "jobs":
        if given := next((key for key in ("number", "unit", "target") if form[key]), None):
            raise Refusal("You chose to watch only jobs; empty this, or choose again above.", field=given)
        return None, {}
    if not (form["number"] or form["address"]):
        raise Refusal("Name the number, or choose above to watch only jobs.", field="number")
    # The date that a preview suggested is dropped if it is given no target.
    blank = MetricSpec().model_copy(update={"by": form.previewed.suggested_by})
    unit = form["unit"] or form["number"]
    metric = _metric(form, blank, form["from"], unit=unit, fresh_for=FRESH_FOR[form["rhythm"]])
    typed_name = form["number"] and _metric_name(form["number"])
    source = source_of(form, None, typed_name, metric, person(form.tx, form["owner"]).timezone)
    if not (number := form["number"] or form.previewed.number):
        raise Refusal("The address does not say what its number is called; name it.", field="number")
    unit = metric.unit or (number.lower() if number.istitle() else number)
    return number, {_metric_name(number): metric.model_copy(update={"unit": unit, "source": source})}


def _plain_objective(number: str, direction: str) -> str:
    return f"{'Raise' if direction == 'up' else 'Lower'} the number “{number}”."


def edit_goal(form: Submission) -> View:
    workflow = form.goal
    spec = spec_of(workflow)
    # Under All metrics, the one that the form shows may have been changed, demoted or removed.
    shown = form.target.name if form.target.name in spec.metrics else None
    form = merged(form, forms.edit_goal(workflow, form.target, shown))
    changes = {
        "name": form["name"],
        "collaborators": form["collaborators"] or [],
        "private": bool(form["private"]),
    }
    changes |= {key: form[key] for key in ("check_at", "no_run_after") if form[key]}
    if "schedules" in form.values:
        changes["schedules"] = read_lines(form["schedules"] or "", spec)
    if shown:
        changes["metrics"] = spec.metrics | {shown: _edited_metric(form, workflow, shown)}
    soul = workflow.soul
    if "soul" in form.values and form["soul"] != soul.strip():
        soul = _checked_soul(form["soul"] + "\n")
    elif any(parts := [form[key] or "" for key in ("objective", "success_criteria", "constraints")]):
        if not parts[0]:
            raise Refusal("Say what the goal is, too.", field="objective")
        soul = _checked_soul(write_soul(*parts))
    changed = checked(WorkflowSpec, spec.model_dump(mode="json") | changes)
    if changed.name != spec.name:
        _require_own_name(form, changed)
    workflow_edits.update(form.tx, workflow, changed, soul, form.who.id)
    return views.GoalStatus(goal=workflow.id, lead="Saved.")


def edit_metric(form: Submission) -> View:
    workflow = form.goal
    metrics = spec_of(workflow).metrics
    if form.target.name:
        name, stored = metric_named(workflow, form.target.name)
        present = forms.edit_metric(stored, form.target, start_of(workflow, name))
        metric = _edited_metric(merged(form, present), workflow, name)
    else:
        name = _metric_name(form["number"], metrics)
        if name in map(str.casefold, metrics):
            raise Conflict(f"There is already a metric {name}; choose another name.", field="number")
        name_is_the_unit = unit_of(name, MetricSpec()) == form["number"].lower()
        unit = form["unit"] or ("" if name_is_the_unit else form["number"])
        metric = _metric(form, MetricSpec(), form["from"], unit=unit)
        source = source_of(form, None, name, metric, workflow.timezone)
        metric = metric.model_copy(update={"source": source})
    workflow_edits.set_metrics(form.tx, workflow, metrics | {name: metric}, form.who.id)
    return views.Metrics(goal=workflow.id)


def set_autonomy(form: Submission) -> View:
    goal = form.goal
    if form.target.name != autonomy_state(goal):
        raise Conflict(f"The autonomy or the budget {CHANGED_MEANWHILE}")
    budget = form.number("budget") if form["budget"] else None
    if budget is not None and budget < 0:
        raise Refusal("A budget cannot be below zero; leave it empty for none.", field="budget")
    levels = Autonomy(**{level: form[level] for level in Autonomy.model_fields})
    changed = spec_of(goal).model_copy(update={"autonomy": levels, "budget": Budget(monthly_usd=budget)})
    workflow_edits.update(form.tx, goal, changed, goal.soul, form.who.id)
    return views.Say(text=f"Saved. This applies to {goal.name} from my very next action.", goal=goal.id)


def add_focus(form: Submission) -> View:
    goal = form.goal
    words = {name: cleaned(form[name]) for name in ("title", "work", "check")}
    wanted = OpenFocus(**words, ends_on=date.fromisoformat(form["ends_on"]))
    if form.target.id:
        _answer_with(form, goal, wanted)
    focus.open_area(form.tx, goal, wanted, form.who.id)
    return views.FocusAreas(goal=goal.id)


def _answer_with(form: Submission, goal: Workflow, changed: OpenFocus) -> None:
    """Answers the card of a focus that ran out of time, from which the form was opened."""
    decision = form.decision
    if not focus.extension_in(decision):
        raise Refusal("That card is not about a focus that has ended.")
    answer(form.tx, goal, decision, form.who, Answer(text=changed.title, by=form.who.id))
    cards.close(form.tx, goal, decision, DecisionState.APPLIED, "It is now a focus area.")


def _edited_metric(form: Submission, workflow: Workflow, name: str) -> MetricSpec:
    """Reads an edited metric. The start date that the form showed is not stored if it was only implied."""
    before, in_force = spec_of(workflow).metrics[name], start_of(workflow, name)
    implied = before.start is None and (before.by or in_force == day_set(workflow))
    start = form["from"] or str(in_force)
    metric = _metric(form, before, None if implied and start == str(in_force) else start)
    source = source_of(form, before.source, name, metric, workflow.timezone)
    return metric.model_copy(update={"source": source})


def _metric(form: Submission, before: MetricSpec, start: str | None, **given: object) -> MetricSpec:
    # A date that was there before simply goes with its target.
    if not form["target"] and form["by"] not in (None, str(before.by)):
        raise Refusal("A date needs a target to reach by then; add one.", field="target")
    shape = form["shape"] if form["target"] else None
    by = form["by"] if shape == "by" else None
    if shape == "by" and not by:
        raise Refusal("Pick a date for the target, or choose another kind of target.", field="by")
    if by and by != str(before.by) and by < str(clock.today(form.who.timezone)):
        raise Refusal("That date has passed; pick one to come.", field="by")
    per = None if shape in (None, "by", "keep") else shape
    if per and form["kind"] != "count":
        raise Refusal(
            f"Only amounts add up over a {per}; choose “An amount each time”, or another kind of target.",
            field="shape",
        )
    typed = {key: form[key] for key in ("kind", "direction", "unit", "target", "fresh_for")}
    shaped = {"by": by, "from": start if by else None, "per": per, "keep": shape == "keep"}
    return checked(MetricSpec, typed | shaped | {"unusual": before.unusual} | given)


def _metric_name(typed: str, taken: Container[str] = ()) -> str:
    """Makes a name fit for a URL. Words in a script that has no slug become value, value_2 and so on."""
    if (name := slugify(typed).replace("-", "_")) != "goal":
        return name
    names = ("value" if number == 1 else f"value_{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _free_slug(form: Submission, name: str) -> str:
    """Finds a slug for the name, numbering it where a goal of another name already has the same one."""
    stem = slugify(name)
    slugs = (stem if number == 1 else f"{stem[: LONGEST_SLUG - 4]}-{number}" for number in count(1))
    return next(
        slug
        for slug in slugs
        if not (taken := by_slug(form.tx, slug)) or taken.name.casefold() == name.casefold()
    )


def _require_own_name(form: Submission, spec: WorkflowSpec) -> None:
    """Refuses a name that, when typed, would mean another goal too."""
    typed = as_slug(bare_words(spec.name))
    others = select(Workflow).where(Workflow.name_as_typed == typed, Workflow.slug != spec.slug)
    if typed and (other := first(form.tx, others)):
        which = "An archived goal" if other.archived_at else "A goal"
        raise Conflict(f"{which} is already called {spec.name}; choose another name.", field="name")


def _checked_soul(soul: str) -> str:
    parse_soul(soul)
    return soul
