"""A change to a goal's settings or soul in words for its log: each old and new value, and no secret."""

import re
import shlex
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from sqlmodel import Session

from bot.lib import phrases
from bot.messages.people import person
from bot.spec import Direction, MetricSpec, WorkflowSpec
from bot.spec.source_text import described
from bot.spec.workflow import WATCHES
from bot.workflows.queries import spec_of
from bot.workflows.targets import start_of
from pulse.masking import MASK, mask
from storage.tables import Workflow

PARTS = {
    "metrics": "metrics and target",
    "private": "privacy",
    "check_at": "daily check",
    "timezone": "time zone",
    "escalate_after": "wait before collaborators are told",
    "readable": "files and databases that the agent may read",
    "unusual_runs": "alarm for unusual runs",
    **{key: f"{watch.connector} settings" for key, watch in WATCHES.items()},
}
_HOST = re.compile(r"\w+://(?:[^/?#]*@)?([^/?#]*)")

Settings = dict[str, Any]


def changed_parts(before: WorkflowSpec, after: WorkflowSpec) -> list[str]:
    return [_part(key) for key in _changed_keys(before, after)]


def changes(tx: Session, workflow: Workflow, spec: WorkflowSpec, soul: str, *, by_operator: bool) -> str:
    """One sentence for each part in which these differ from what the workflow holds."""
    before = spec_of(workflow)
    was, now = (_in_words(tx, workflow, each) for each in (before, spec))
    said = [_change(_part(key), was[key], now[key], key) for key in _changed_keys(before, spec)]
    if soul != workflow.soul:
        said.append(f"the soul: {'; '.join(_soul_edits(workflow.soul, soul)) or 'only its spacing'}")
    return ". ".join(f"{'The operator changed' if by_operator else 'Changed'} {each}" for each in said)


def settings_of(spec: WorkflowSpec) -> Settings:
    """As in workflow.yml, but with schedules by route, so that a difference can name its schedule."""
    schedules: dict[str, list[object]] = {}
    for each in spec.schedules:
        stated = each.model_dump(mode="json", exclude={"route"}, exclude_defaults=True)
        schedules.setdefault(each.route or "(no route)", []).append(stated)
    return spec.model_dump(mode="json", by_alias=True) | {"schedules": schedules}


def _changed_keys(before: WorkflowSpec, after: WorkflowSpec) -> list[str]:
    return [
        key
        for key in WorkflowSpec.model_fields
        if getattr(before, key) != getattr(after, key)
        or (key == "metrics" and before.primary != after.primary)
    ]


def _part(key: str) -> str:
    return PARTS.get(key, key.replace("_", " "))


def _in_words(tx: Session, workflow: Workflow, spec: WorkflowSpec) -> Settings:
    """The settings, with those that an owner sets in Slack put as Slack puts them."""
    owner, *collaborators = (person(tx, each).name or each for each in (spec.owner, *spec.collaborators))
    budget = spec.budget.monthly_usd
    metrics = {name: _metric(workflow, name, metric) for name, metric in spec.metrics.items()}
    return settings_of(spec) | {
        "name": f"“{spec.name}”",
        "owner": owner,
        "collaborators": phrases.listed(collaborators),
        "unusual_runs": spec.unusual_runs,
        "readable": phrases.listed(spec.readable),
        "private": "private" if spec.private else "open",
        "budget": None if budget is None else f"{phrases.amount(budget, '$', exact=True)} a month",
        "metrics": {"the primary metric": spec.primary} | metrics,
    }


def _metric(workflow: Workflow, name: str, metric: MetricSpec) -> Settings:
    undated = f"a {metric.per}" if metric.per else "to keep"
    shape = f"by {phrases.full_day(metric.by)}" if metric.by else undated
    # With no date of its own, it goes on from the one in force.
    start = metric.start or (start_of(workflow, name) if name in spec_of(workflow).metrics else None)
    return {
        "kind": phrases.KINDS[metric.kind],
        "direction": f"{'higher' if metric.direction is Direction.UP else 'lower'} is better",
        "unit": metric.unit,
        "target": None if metric.target is None else f"{phrases.amount(metric.target, exact=True)} {shape}",
        "start date": start and phrases.full_day(start),
        "freshness": metric.fresh_for and phrases.exact_span(metric.fresh_for),
        "source": metric.source and described(metric.source),
    }


def _change(part: str, was: object, now: object, key: str) -> str:
    if isinstance(was, dict) and isinstance(now, dict):
        return f"the {part}: {'; '.join(_differences([key], was, now)) or 'only how they are written'}"
    return f"the {part} from {_shown([key], was)} to {_shown([key], now)}"


def _differences(path: list[str], was: Settings, now: Settings) -> Iterator[str]:
    for key in was | now:
        place, old, new = [*path, key], was.get(key), now.get(key)
        name = " ".join(place[1:])
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(place, old, new)
        elif key not in was:
            yield f"added {name} ({_shown(place, new)})"
        elif key not in now:
            yield f"removed {name} ({_shown(place, old)})"
        elif old != new:
            yield f"{name} from {_shown(place, old)} to {_shown(place, new)}"


def _shown(path: list[str], value: object) -> str:
    if value in (None, "", [], {}):
        return "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        stated = (f"{key}: {_shown([*path, key], each)}" for key, each in value.items() if each)
        return ", ".join(stated)
    if isinstance(value, list):
        if path[-1] == "command":
            return f"“{mask(shlex.join(value))}”"
        return phrases.listed([_shown(path, each) for each in value])
    return _without_secrets(path, str(value))


def _without_secrets(path: list[str], text: str) -> str:
    # The rest of such an address is often all that guards it.
    if path[-1] == "webhook" and (address := _HOST.match(text)):
        return f"an address at {address[1]}"
    if path[-1] == "apprise" and "://" in text:
        return f"a {text.partition('://')[0]} address"
    if path[-2:-1] == ["headers"] and "${" not in text:
        return MASK
    # Many a secret is known only by the name that it is given.
    named = f"{path[-1]}={text}"
    return MASK if path[-2:-1] in (["env"], ["inputs"]) and mask(named) != named else mask(text)


def _soul_edits(before: str, after: str) -> Iterator[str]:
    was, now = ([line.strip() for line in each.splitlines() if line.strip()] for each in (before, after))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, was, now).get_opcodes():
        old, new = (f"“{mask(' '.join(lines))}”" for lines in (was[start:end], now[new_start:new_end]))
        if kind != "equal":
            yield {"insert": f"added {new}", "delete": f"removed {old}"}.get(kind, f"from {old} to {new}")
