"""Send readings of a goal's metrics.

  pulse report subscribers=6490 open_rate=0.41
  pulse report signups=41 --label channel=reddit
  pulse report subscribers --unavailable "the login expired"

If Pulse is down, the report is kept and a later command sends it.
"""

from __future__ import annotations

import argparse
import json

from pulse.api import Client
from pulse.errors import Refusal
from pulse.labels import parse_label
from pulse.masking import mask
from pulse.metric_lines import parse_at, parse_name, parse_reading, partition
from pulse.readings import Measured, as_readings
from pulse.report_sender import ReportSender
from pulse.settings import known_secrets, pulse_run


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("readings", nargs="+", metavar="NAME=VALUE", help="with --unavailable, just NAME")
    parser.add_argument("--unavailable", metavar="REASON", help="why the metrics could not be measured")
    parser.add_argument("--at", metavar="WHEN", help="the date or time measured (default: now)")
    parser.add_argument("--action", help="what the readings are attributed to")
    parser.add_argument(
        "--label", action="append", default=[], metavar="KEY=VALUE", help="the part measured; may be repeated"
    )
    parser.add_argument("--id", help="your own id for the report; Pulse stores an id once")
    parser.add_argument("--json", action="store_true", help="print Pulse's reply as JSON")


def run(args: argparse.Namespace) -> int:
    readings = as_readings(
        [_measured(word, args.unavailable) for word in args.readings],
        at=None if args.at is None else parse_at(args.at, name="--at"),
        labels=[parse_label(each) for each in args.label],
        action=args.action,
        id=args.id,
        run=pulse_run(),
    )
    reply = ReportSender(Client()).send("/v1/readings", readings)
    if args.json:
        nothing_yet = {"stored": 0, "repeated": 0, "warnings": []}
        print(json.dumps({**(reply or nothing_yet), "spooled": reply is None}))
    return 0


def _measured(word: str, unavailable: str | None) -> Measured:
    if unavailable is None:
        metric, value, labels = parse_reading(word)
        return metric, labels, {"value": value}
    if not unavailable.strip() or partition(word, "=")[1]:
        raise Refusal('--unavailable needs a reason and no values: `pulse report NAME --unavailable "why"`.')
    return *parse_name(word), {"unavailable": mask(unavailable, known_secrets())}
