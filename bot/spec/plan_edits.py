"""The plan edits that need no Builder. None of them can reach a step's command, address or effect."""

from typing import Any, Literal

from bot.lib.validation import shown, validated
from bot.spec import ScheduleSpec, WorkflowSpec
from bot.spec.bodies import cleaned
from bot.spec.plan import Plan, steps_of
from bot.spec.schedules import with_times
from pulse.errors import NotFound, Refusal

Edit = Literal["route", "schedule", "step", "metric"]
Settings = dict[str, Any]

# Variables that choose which code runs, which files it uses, or where its data goes.
STEERING_STARTS = ("LD_", "DYLD_", "PYTHON", "GIT_")
STEERING_ENDS = (
    *("PATH", "HOME", "DIR", "FILE"),
    *("COMMAND", "CMD", "SHELL", "SCRIPT", "ARGS", "OPTIONS", "OPTS", "ENV"),
    *("PROXY", "URL", "URI", "HOST", "ENDPOINT", "WEBHOOK"),
)


def edited(spec: WorkflowSpec, edit: Edit, name: str, value: str | None) -> Plan:
    """The plan with one edit made. With no value, the thing is removed."""
    settings, value = spec.model_dump(mode="json"), cleaned(value or "")
    editors = {"route": _route, "schedule": _schedule, "step": _step, "metric": _metric}
    editors[edit](spec, settings, name, value)
    after = validated(WorkflowSpec, settings)
    if after == spec:
        raise Refusal("The plan is like that already, so nothing was changed.")
    if value and edit in ("route", "schedule"):
        steps_of(after, name)
    return Plan.of(after)


def with_source(spec: WorkflowSpec, name: str, kind: str, direction: str, source: Settings) -> Plan:
    """The plan with a supporting metric that is fetched. One that is there already must have no source."""
    settings = spec.model_dump(mode="json")
    if name == spec.primary or name not in spec.metrics:
        _metric(spec, settings, name, kind)
        settings["metrics"][name]["direction"] = direction
    elif spec.metrics[name].source:
        raise Refusal(f"{name} has a source already, which only a person can change.")
    elif spec.metrics[name].kind != kind:
        raise Refusal(f"{name} is a {spec.metrics[name].kind}; give that kind, or another name.")
    settings["metrics"][name]["source"] = source
    return Plan.of(validated(WorkflowSpec, settings))


def in_zone(spec: WorkflowSpec, routes: list[str], zone: str) -> Plan:
    """The plan with these routes' schedules read in that zone."""
    schedules = [
        each.in_zone(zone) if each.route in routes and not each.every else each for each in spec.schedules
    ]
    if schedules == spec.schedules:
        raise Refusal("That schedule has been changed or removed since, so nothing was changed.")
    return Plan.of(spec).model_copy(update={"schedules": schedules})


def expecting(spec: WorkflowSpec, schedules: list[ScheduleSpec]) -> Plan:
    """The plan with these schedules too. A route that has got one since keeps it."""
    if not (new := [each for each in schedules if not spec.schedules_of(each.route)]):
        raise Refusal("It has been given a schedule since, so nothing was changed.")
    after = spec.model_copy(update={"schedules": [*spec.schedules, *new]})
    return Plan.of(validated(WorkflowSpec, after.model_dump(mode="json")))


def _route(spec: WorkflowSpec, settings: Settings, name: str, steps: str) -> None:
    if name in spec.steps and name not in spec.routes:
        raise Refusal(f"{name} is a step’s name; give the route another.")
    if steps:
        settings["routes"][name] = steps
    elif any(each.route == name for each in spec.schedules):
        raise Refusal(f"The route {name} has a schedule; remove that first.")
    else:
        settings["routes"].pop(name, None)


def _schedule(spec: WorkflowSpec, settings: Settings, route: str, times: str) -> None:
    its = [each for each in settings["schedules"] if each["route"] == route]
    if any(each["external"] for each in its):
        raise Refusal(
            f"{route or 'That'} starts elsewhere, so its schedule must be changed there; ask the owner."
        )
    # It keeps its place, so that an export moves nothing else in the file.
    place = settings["schedules"].index(its[0]) if its else len(settings["schedules"])
    settings["schedules"] = [each for each in settings["schedules"] if each["route"] != route]
    before = [each for each in spec.schedules if each.route == route]
    wanted = dict.fromkeys(filter(None, map(str.strip, times.split(";"))))
    for line in reversed(wanted):
        was = next((each for each in before if each.expression == line), before[0] if before else None)
        settings["schedules"].insert(place, with_times(was, line) | {"route": route})


def _step(spec: WorkflowSpec, settings: Settings, name: str, setting: str) -> None:
    if name not in spec.steps:
        raise NotFound(f"There is no step {shown(name)}; read the plan.")
    key, equals, value = (part.strip() for part in setting.partition("="))
    # A new variable, or one that reads a secret, could change what the command is or leak through it.
    open_to_edit = [
        key for key, held in spec.steps[name].env.items() if "${" not in held and not _steers_programs(key)
    ]
    if equals and key == "timeout":
        settings["steps"][name]["timeout"] = value
    elif equals and key in open_to_edit and "${" not in value:
        settings["steps"][name]["env"][key] = value
    else:
        keys = ", ".join(["timeout", *open_to_edit])
        raise Refusal(f"Of {name} you can set only {keys}, as KEY=VALUE with no ${{…}}.")


def _metric(spec: WorkflowSpec, settings: Settings, name: str, kind: str) -> None:
    if spec.primary is None or name == spec.primary:
        raise Refusal("The primary metric is the owner’s to choose and change.")
    if not kind:
        settings["metrics"].pop(name, None)
    elif name in spec.metrics:
        raise Refusal(f"There is a metric {name} already.")
    else:
        settings["metrics"][name] = {"kind": kind}


def _steers_programs(variable: str) -> bool:
    name = variable.upper()
    return name.startswith(STEERING_STARTS) or name.endswith(STEERING_ENDS)
