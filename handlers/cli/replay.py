"""Show the status, the chance and the alarms that a history would have had on each day. Nothing is stored.

Judge it against a goal that exists:   pulse replay stats.csv --goal substack
or against a target of your own:       pulse replay stats.csv --target 7500 --by 2027-03-31
"""

import argparse
import json
import re
from datetime import date
from itertools import groupby
from pathlib import Path

from pydantic import ValidationError

from bot.admin.store import one_look
from bot.config.settings import read_settings
from bot.imports import sentences
from bot.imports.extract import Extract
from bot.imports.replay import ReplayedDay, replay
from bot.lib.validation import explain
from bot.spec import Direction, Kind, MetricSpec, Period, WorkflowSpec
from bot.workflows.queries import metric_named, named, spec_of
from bot.workflows.targets import start_of
from handlers.cli.spreadsheet import add_choices, read_history
from pulse.errors import Refusal

METRIC_OPTIONS = ("kind", "direction", "unit", "target", "by", "from", "per", "keep", "fresh_for")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="or - for standard input")
    parser.add_argument("--goal", metavar="SLUG", help="take the metric and its target from this goal")
    parser.add_argument("--changes", action="store_true", help="only the days with a new status or an alarm")
    parser.add_argument("--json", action="store_true", help="print the days as JSON")
    group = parser.add_argument_group("the metric, as in workflow.yml; with --goal, these override its own")
    group.add_argument("--kind", choices=[each.value for each in Kind], help="by default level")
    group.add_argument("--direction", choices=[each.value for each in Direction], help="by default up")
    group.add_argument("--unit")
    group.add_argument("--target", metavar="NUMBER")
    shape = group.add_mutually_exclusive_group()
    shape.add_argument("--by", metavar="DATE")
    shape.add_argument("--per", choices=[each.value for each in Period])
    shape.add_argument("--keep", action="store_const", const=True)
    group.add_argument("--from", metavar="DATE", help="where a count's sum starts")
    group.add_argument("--fresh-for", metavar="DURATION", help="by default 3d; give more for weekly readings")
    add_choices(parser)


def run(args: argparse.Namespace) -> int:
    spec, set_on = _goal(args)
    extract = read_history(args, spec.metrics, spec.timezone or "UTC")
    metric = spec.metrics[extract.metric]
    if not (args.goal or args.metric or metric.unit or not extract.column_titled):
        metric = metric.model_copy(update={"unit": extract.column})
    spec = spec.model_copy(update={"metrics": {extract.metric: metric}})
    days = replay(spec, extract.days, _start(extract, set_on))
    if args.changes:
        spells = (enumerate(alike) for _, alike in groupby(days, key=lambda day: day.label))
        days = (day for spell in spells for place, day in spell if day.alarms or not place)
    if args.json:
        print(json.dumps({"column": extract.column, "notes": extract.notes, "days": [*map(_as_json, days)]}))
    else:
        print(sentences.source(extract), *extract.notes, sep="\n")
        for day in days:
            print(f"{day.day}  {day.label:<16}  {day.grounds}")
            for kind, words in day.alarms:
                print(f"{day.day}  {f'ALARM {kind}':<16}  {words}")
    return 0


def _goal(args: argparse.Namespace) -> tuple[WorkflowSpec, date | None]:
    """A spec with only the metric to replay, and the day from which a real goal adds that up."""
    if not args.goal:
        spec = WorkflowSpec(slug="replay", owner="UREPLAY", timezone="UTC")
        metrics = {args.metric or "value": _metric(args, MetricSpec())}
        return spec.model_copy(update={"metrics": metrics}), None
    with one_look(read_settings()) as tx:
        workflow = named(tx, args.goal)
    name, metric = metric_named(workflow, args.metric)
    changes = {"metrics": {name: _metric(args, metric)}, "timezone": workflow.timezone}
    return spec_of(workflow).model_copy(update=changes), start_of(workflow, name)


def _metric(args: argparse.Namespace, known: MetricSpec) -> MetricSpec:
    given = {key: value for key in METRIC_OPTIONS if (value := getattr(args, key)) is not None}
    reshaped = (
        {"by", "start", "per", "keep"} if args.per or args.keep else {"per", "keep"} if args.by else set()
    )
    fields = known.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude=reshaped)
    try:
        return MetricSpec.model_validate(fields | given)
    except ValidationError as error:
        said = str(explain(error, MetricSpec)).replace(": true", "").replace("kind: ", "kind ")
        keys = r"^\w+|(?<=add )by|(?<=use )by|(?<=, )per|(?<=or )keep|(?<=set )kind"
        raise Refusal(re.sub(keys, lambda key: f"--{key[0].replace('_', '-')}", said)) from None


def _start(extract: Extract, set_on: date | None) -> date:
    """When the goal starts: a count on the day that it was set, and any other with its history."""
    first, last = extract.days[0][0], extract.days[-1][0]
    return set_on if set_on and set_on <= last and extract.kind is Kind.COUNT else first


def _as_json(day: ReplayedDay) -> dict[str, object]:
    judged = day.assessment.model_dump(mode="json", include={"status", "provisional", "chance", "value"})
    return {
        "date": day.day.isoformat(),
        "reading": day.reading,
        **judged,
        "said": f"{day.label}: {day.grounds}",
        "alarms": [{"kind": kind, "said": words} for kind, words in day.alarms],
    }
