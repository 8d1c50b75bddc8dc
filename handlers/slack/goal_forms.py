"""What the forms for a goal and its metrics store."""

from collections.abc import Container
from itertools import count
from typing import Any, TypeVar

from pydantic import ValidationError

from bot.actions import workflow_edits
from bot.lib import clock
from bot.lib.validation import explain
from bot.messages import outbox, views
from bot.messages.views import View
from bot.spec import MetricSpec, WorkflowSpec, slugify
from bot.spec.names import LONGEST_SLUG
from bot.spec.soul import parse_soul, write_soul
from bot.spec.values import Section
from bot.workflows import success_criteria
from bot.workflows.access import Role, require_admin, require_creator
from bot.workflows.queries import by_slug, metric_named, spec_of, unit_of
from bot.workflows.targets import day_set, start_of
from handlers.slack.form_payload import Filled
from handlers.slack.modals import edited_state, metric_state
from pulse.errors import PERSON, Conflict, Refusal
from storage.tables import Workflow

Checked = TypeVar("Checked", bound=Section)

# A little longer than the longest wait between two readings.
FRESH_FOR = {"daily": None, "weekdays": "4d", "weekly": "8d", "monthly": "32d"}


def new_goal(form: Filled) -> View:
    require_creator(form.who, form.screen.settings)
    if form["owner"] != form.who.id:
        require_admin(form.who, "make a goal for someone else")
    fresh_for, name = FRESH_FOR[form["rhythm"]], _metric_name(form["number"])
    metric = _metric(form, MetricSpec(), form["from"], unit=form["number"], fresh_for=fresh_for)
    silence = "off" if form["source"] == "hand" else fresh_for or "3d"
    settings = {
        "slug": _free_slug(form),
        "name": form["name"],
        "owner": form["owner"],
        "private": bool(form["private"]),
    }
    spec = _checked(WorkflowSpec, settings | {"metrics": {name: metric}, "no_run_after": silence})
    success = success_criteria.written_for(name, metric)
    workflow = workflow_edits.create(
        form.tx, spec, _checked_soul(write_soul(form["objective"], success)), form.who.id
    )
    workflow.criteria_written = [success]
    welcome = views.Connect(goal=workflow.id, welcome=True)
    outbox.tell(form.tx, workflow.owner, welcome)
    if workflow.owner == form.who.id:
        return welcome
    return views.Say(
        text=f"{workflow.name} is made. I have sent {PERSON} the line that connects it.",
        people=[workflow.owner],
    )


def edit_goal(form: Filled) -> View:
    workflow = form.goal(Role.OWNER, "edit it")
    if form.target.name != edited_state(workflow):
        raise Conflict("The goal was changed while this form was open; close it and edit again.")
    spec = spec_of(workflow)
    changes = {
        "name": form["name"],
        "collaborators": form["collaborators"] or [],
        "private": bool(form["private"]),
    }
    changes |= {key: form[key] for key in ("check_at", "no_run_after") if form[key]}
    if spec.primary:
        changes["metrics"] = spec.metrics | {spec.primary: _edited_metric(form, workflow, spec.primary)}
    soul = workflow.soul
    if "soul" in form.values and form["soul"] != soul.strip():
        soul = _checked_soul(form["soul"] + "\n")
    elif any(parts := [form[key] or "" for key in ("objective", "success_criteria", "constraints")]):
        if not parts[0]:
            raise Refusal("Say what the goal is, too.", field="objective")
        soul = _checked_soul(write_soul(*parts))
    workflow_edits.update(
        form.tx, workflow, _checked(WorkflowSpec, spec.model_dump(mode="json") | changes), soul, form.who.id
    )
    return views.GoalStatus(goal=workflow.id, lead="Saved.")


def edit_metric(form: Filled) -> View:
    workflow = form.goal(Role.OWNER, "change its metrics")
    metrics = spec_of(workflow).metrics
    if form.target.name:
        name, _ = metric_named(workflow, form.target.name)
        if form.target.number != metric_state(workflow, name):
            raise Conflict("The metric was changed while this form was open; close it and edit again.")
        metric = _edited_metric(form, workflow, name)
    else:
        name = _metric_name(form["number"], metrics)
        if name in map(str.casefold, metrics):
            raise Conflict(f"There is already a metric {name}; choose another name.", field="number")
        unit = form["unit"] or (
            "" if unit_of(name, MetricSpec()) == form["number"].lower() else form["number"]
        )
        metric = _metric(form, MetricSpec(), form["from"], unit=unit)
    workflow_edits.set_metrics(form.tx, workflow, metrics | {name: metric}, form.who.id)
    return views.Metrics(goal=workflow.id)


def _edited_metric(form: Filled, workflow: Workflow, name: str) -> MetricSpec:
    """The form shows the date in force, which is stored only where it says more than the default."""
    before, in_force = spec_of(workflow).metrics[name], start_of(workflow, name)
    implied = before.start is None and (before.by or in_force == day_set(workflow))
    start = form["from"] or str(in_force)
    return _metric(form, before, None if implied and start == str(in_force) else start)


def _metric(form: Filled, before: MetricSpec, start: str | None, **given: object) -> MetricSpec:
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
    return _checked(MetricSpec, typed | shaped | given)


def _metric_name(typed: str, taken: Container[str] = ()) -> str:
    """It goes in a URL, so words in a script that has no slug become value, value_2 and so on."""
    if (name := slugify(typed).replace("-", "_")) != "goal":
        return name
    names = ("value" if number == 1 else f"value_{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _free_slug(form: Filled) -> str:
    """Two names in a script that has no slug, or that differ only in punctuation, still get one each."""
    stem = slugify(form["name"])
    slugs = (stem if number == 1 else f"{stem[: LONGEST_SLUG - 4]}-{number}" for number in count(1))
    return next(
        slug
        for slug in slugs
        if not (taken := by_slug(form.tx, slug)) or taken.name.casefold() == form["name"].casefold()
    )


def _checked(model: type[Checked], fields: dict[str, Any]) -> Checked:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        refusal = explain(error, model)
        raise Refusal(str(refusal).removeprefix(f"{refusal.field}: "), field=refusal.field) from None


def _checked_soul(soul: str) -> str:
    parse_soul(soul)
    return soul
