"""The success criteria that Pulse writes from a target, and keeps in step with it."""

from bot.lib import phrases
from bot.spec import Direction, MetricSpec, WorkflowSpec
from bot.spec.metrics import is_ceiling
from bot.spec.soul import parse_soul
from bot.workflows.queries import unit_of
from storage.tables import Workflow


def written_for(name: str, metric: MetricSpec) -> str:
    """The criterion that states a target. The soul outlasts the year, so its date is written in full."""
    unit = unit_of(name, metric)
    if metric.target is None:
        return f"The number ({unit}) keeps going {metric.direction}."
    aim = phrases.amount(metric.target, unit, exact=True)
    if metric.by:
        return f"{'At most' if is_ceiling(metric) else 'Reach'} {aim} by {phrases.full_day(metric.by)}."
    bound = "At least" if metric.direction is Direction.UP else "At most"
    return f"{bound} {aim}, {f'every {metric.per}' if metric.per else 'at all times'}."


def brought_up_to_date(workflow: Workflow, spec: WorkflowSpec, soul: str) -> str:
    """The soul, with the line that Pulse wrote restated for this target. A folder may hold an old one."""
    if not (spec.primary and any(line in soul for line in workflow.criteria_written)):
        return soul
    for line in parse_soul(soul).success_criteria.splitlines():
        if line in workflow.criteria_written:
            lines = soul.splitlines(keepends=True)
            # The last, since the objective above it may say the same in the owner's words.
            if places := [place for place, each in enumerate(lines) if each.strip() == line]:
                restated = written_for(spec.primary, spec.metrics[spec.primary])
                lines[places[-1]] = lines[places[-1]].replace(line, restated)
            return "".join(lines)
    return soul


def follow(workflow: Workflow, spec: WorkflowSpec, soul: str) -> str:
    """Gives the soul to store with these settings, and remembers the line that Pulse wrote for it."""
    followed = brought_up_to_date(workflow, spec, soul)
    if spec.primary and followed != soul:
        line = written_for(spec.primary, spec.metrics[spec.primary])
        workflow.criteria_written = list(dict.fromkeys([*workflow.criteria_written, line]))
    return followed
