"""Send readings of a goal's metrics.

  pulse report subscribers=6490 open_rate=0.41
  pulse report subscribers --unavailable "the login expired"

If Pulse is down, the report is kept and a later command sends it.
"""

from __future__ import annotations

import argparse
import json

from pulse.api import Client, Json, given, new_id, now
from pulse.errors import Refusal
from pulse.masking import mask
from pulse.metric_lines import parse_at, parse_reading
from pulse.report_sender import ReportSender
from pulse.settings import known_secrets, pulse_run


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("readings", nargs="+", metavar="NAME=VALUE", help="with --unavailable, just NAME")
    parser.add_argument("--unavailable", metavar="REASON", help="why the metrics could not be measured")
    parser.add_argument("--at", metavar="WHEN", help="the date or time measured (default: now)")
    parser.add_argument("--action", help="what the readings are attributed to")
    parser.add_argument("--id", help="your own id for the report; Pulse stores an id once")
    parser.add_argument("--json", action="store_true", help="print Pulse's reply as JSON")


def run(args: argparse.Namespace) -> int:
    readings = _readings(args)
    reply = ReportSender(Client()).send("/v1/readings", readings)
    if args.json:
        nothing_yet = {"stored": 0, "repeated": 0, "warnings": []}
        print(json.dumps({**(reply or nothing_yet), "spooled": reply is None}))
    return 0


def _readings(args: argparse.Namespace) -> list[Json]:
    measured = _measured(args.readings, args.unavailable)
    at = now() if args.at is None else parse_at(args.at, name="--at")
    shared = given(at=at, action=args.action, run=pulse_run())
    return [
        given(metric=metric, id=_id(args, metric), **outcome, **shared)
        for metric, outcome in measured.items()
    ]


def _measured(words: list[str], unavailable: str | None) -> dict[str, Json]:
    if unavailable is None:
        measured: dict[str, Json] = {}
        for metric, value in map(parse_reading, words):
            if metric in measured:
                raise Refusal(f"{metric} is given twice; report one value for each metric at a time.")
            measured[metric] = {"value": value}
        return measured
    if not unavailable.strip() or any("=" in word for word in words):
        raise Refusal('--unavailable needs a reason and no values: `pulse report NAME --unavailable "why"`.')
    return {metric: {"unavailable": mask(unavailable, known_secrets())} for metric in words}


def _id(args: argparse.Namespace, metric: str) -> str | None:
    if args.id:
        return f"{args.id}:{metric}" if len(args.readings) > 1 else str(args.id)
    # A stated time identifies the reading. A fresh id would make a repeated backfill count twice.
    return None if args.at else new_id()
