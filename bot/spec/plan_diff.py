"""How two plans differ, in words for an owner who has never seen workflow.yml."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.lib import phrases
from bot.spec import Effect, MetricSpec, ScheduleSpec, StepSpec
from bot.spec.plan import Plan
from bot.spec.source_text import described
from pulse.masking import MASK, mask

WARNINGS = {Effect.SPEND: " (spends money)", Effect.IRREVERSIBLE: " (cannot be undone)"}
MARKS = WARNINGS | {Effect.RUN: "", Effect.OUTWARD: " (others see it)"}
STEP_SETTINGS = {
    "measures": "what the step {} measures",
    "needs": "what the step {} needs",
    "produces": "what the step {} produces",
    "learn": "what the step {} learns",
    "knowledge": "the knowledge that the step {} adds",
}
METRIC_SETTINGS = {
    "direction": "better when lower",
    "unit": "in {}",
    "target": "with a target of {}",
    "by": "by {}",
    "start": "counted from {}",
    "per": "each {}",
    "keep": "to keep within",
    "fresh_for": "fresh for {}",
    "unusual": "watched for unusual days",
}


@dataclass(frozen=True)
class Part:
    name: str
    value: str
    # What stands between "Set" and the value, where that is not the name and "to".
    lead: str = ""
    # A thing is added, where a setting is simply set.
    is_a_thing: bool = False
    # It looks like a secret, so it is compared but not shown.
    hidden: bool = False

    @property
    def shown(self) -> str:
        return MASK if self.hidden else self.value


def differences(before: Plan, after: Plan, *, made: bool = False) -> list[str]:
    """One line for each thing that changes, with all that it changes from and to."""
    was, now = ({part.name: part for part in _parts(plan)} for plan in (before, after))
    remove, add = ("Removed", "Added") if made else ("Remove", "Add")
    lines = []
    for name, part in (was | now).items():
        # Whoever is asked to approve a new value must see it.
        setting = f"Set {part.lead or f'{name} to'} {part.shown if made else part.value}"
        if name not in now:
            lines.append(f"{remove} {name} ({part.shown})")
        elif name not in was:
            lines.append(f"{add} {name} ({part.shown})" if part.is_a_thing else setting)
        elif part != was[name]:
            lines.append(f"{setting}, instead of {was[name].shown}")
    return lines


def _parts(plan: Plan) -> Iterator[Part]:
    for name, steps in plan.routes.items():
        yield Part(f"the route {name}", " → ".join(steps), f"the route {name} to run", is_a_thing=True)
    for route in dict.fromkeys(each.route for each in plan.schedules):
        times = phrases.listed([_times(each) for each in plan.schedules if each.route == route])
        runs = route or "the workflow"
        yield Part(f"the schedule of {runs}", times, f"{runs} to run")
    for name, step in plan.steps.items():
        yield from _step_parts(name, step)
    for name, metric in plan.supporting.items():
        yield Part(f"the supporting metric {name}", _metric(metric), is_a_thing=True)
        if metric.source:
            yield Part(f"the source of {name}", described(metric.source))


def _step_parts(name: str, step: StepSpec) -> Iterator[Part]:
    yield Part(f"the step {name}", _how_it_starts(step) + MARKS[step.effect], is_a_thing=True)
    for variable, value in step.env.items():
        line = f"{variable}={value}"
        yield Part(f"{variable} in the step {name}", f"“{value}”", hidden=mask(line) != line)
    for key, setting in STEP_SETTINGS.items():
        if stated := getattr(step, key):
            yield Part(setting.format(name), f"“{stated}”" if isinstance(stated, str) else ", ".join(stated))
    if step.draft:
        yield Part(f"what the step {name} is handed", "an approved draft")
    if step.timeout:
        yield Part(f"the time limit of the step {name}", phrases.exact_span(step.timeout))


def _times(schedule: ScheduleSpec) -> str:
    usual = schedule.grace == schedule.usual_grace
    late = "" if usual else f", up to {phrases.exact_span(schedule.grace)} late"
    failures = schedule.fail_after and phrases.counted(schedule.fail_after, "failure")
    alarm = f", with an alarm after {failures}" if failures else ""
    zone = f" ({schedule.stated_zone})" if schedule.stated_zone else ""
    return f"{schedule.in_words()}{zone}{', started elsewhere' * schedule.external}{late}{alarm}"


def _how_it_starts(step: StepSpec) -> str:
    if remote := step.remote:
        return remote.in_words()
    return f"the command “{' '.join(step.command)}”" if step.command else "work that starts elsewhere"


def _metric(metric: MetricSpec) -> str:
    stated = metric.model_dump(mode="json", exclude_defaults=True, exclude={"kind", "source"})
    settings = (METRIC_SETTINGS[key].format(value) for key, value in stated.items() if value is not False)
    return ", ".join([phrases.KINDS[metric.kind], *settings])
